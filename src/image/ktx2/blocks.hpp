#pragma once

// Images as blocks of 4 x 4 texels.

#include <algorithm>
#include <array>
#include <vector>

#include "image/image.hpp"

namespace muster::image::ktx2 {

using Texel = std::array<uint8_t, 4>;
/// Row by row.
using Block = std::array<Texel, 16>;

inline bool is_solid(const Block& block) { return std::memcmp(block.data(), &block[1], 15 * sizeof(Texel)) == 0; }

struct Grid {
  Grid(int width, int height)
      : columns((static_cast<size_t>(width) + 3) / 4), rows((static_cast<size_t>(height) + 3) / 4) {}
  explicit Grid(const Pixels& pixels) : Grid(pixels.width, pixels.height) {}

  size_t size() const { return columns * rows; }

  size_t columns;
  size_t rows;
};

/// Past the image's edge, its last texels repeat.
inline Block read_block(const Pixels& pixels, size_t column, size_t row) {
  Block block;
  const auto left = static_cast<int>(4 * column);
  for (size_t y = 0; y < 4; ++y) {
    const int line = std::min(static_cast<int>(4 * row + y), pixels.height - 1);
    if (left + 4 <= pixels.width) {
      std::memcpy(&block[4 * y], pixels.at(left, line), 16);
      continue;
    }
    for (size_t x = 0; x < 4; ++x)
      block[4 * y + x] = load<Texel>(pixels.at(std::min(left + static_cast<int>(x), pixels.width - 1), line));
  }
  return block;
}

inline void write_block(const Block& block, size_t column, size_t row, const Pixels& pixels) {
  const auto left = static_cast<int>(4 * column);
  const auto top = static_cast<int>(4 * row);
  const auto size = 4 * static_cast<size_t>(std::min(4, pixels.width - left));
  for (int y = top; y < std::min(top + 4, pixels.height); ++y)
    std::memcpy(pixels.at(left, y), &block[4 * static_cast<size_t>(y - top)], size);
}

/// Rows of blocks that one thread takes. Their bounds follow from the image alone, so the result does too.
struct Strip {
  size_t image;
  size_t first_row;
  size_t end_row;
};

inline void add_strips(size_t image, const Grid& grid, size_t blocks_each, std::vector<Strip>& strips) {
  const size_t rows = round_up(blocks_each / grid.columns + 1, 2);
  for (size_t row = 0; row < grid.rows; row += rows) strips.push_back({image, row, std::min(row + rows, grid.rows)});
}

}  // namespace muster::image::ktx2
