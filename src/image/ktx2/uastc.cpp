#include "image/ktx2/uastc.hpp"

#include <zstd.h>
#include <bit>

#include "base/parallel.hpp"
#include "image/ktx2/uastc_fit.hpp"

namespace muster::image::ktx2 {
namespace {

constexpr size_t kStripBlocks = 4096;
// Higher levels find no more in such data.
constexpr int kZstdLevel = 3;

/// The squared error, over a block's channels, that one bit is worth.
float price_of_a_bit(int quality) {
  const auto shortfall = static_cast<float>(std::max(kFullQuality - quality, 0));
  return quality > kFullQuality ? 0 : 0.1F + shortfall * shortfall / 1024;
}

int distance(const Block& a, const Block& b) {
  const auto first = std::bit_cast<std::array<uint8_t, 64>>(a);
  const auto second = std::bit_cast<std::array<uint8_t, 64>>(b);
  int sum = 0;
  for (size_t i = 0; i < first.size(); ++i) sum += (first[i] - second[i]) * (first[i] - second[i]);
  return sum;
}

void encode_strip(const Pixels& pixels, const Strip& strip, const Settings& settings, PackedBlock* packed) {
  // About what zstd saves on a block that repeats its neighbour.
  constexpr float kRepeatBits = 64;
  const float price = price_of_a_bit(settings.quality);
  const Grid grid(pixels);
  std::vector<Block> fresh;
  std::vector<size_t> sources(grid.columns);
  std::vector<PackedBlock> fitted(grid.columns);
  for (size_t y = strip.first_row; y < strip.end_row; ++y) {
    fresh.clear();
    for (size_t x = 0; x < grid.columns; ++x) {
      Block block = read_block(pixels, x, y);
      for (Texel& texel : block) texel[3] |= settings.has_alpha ? 0 : UINT8_MAX;
      // A flat block stays exact, since a whole face may read it.
      const float room = is_solid(block) ? 0 : price * kRepeatBits;
      if (x == 0 || static_cast<float>(distance(block, fresh.back())) > room) fresh.push_back(block);
      sources[x] = fresh.size() - 1;
    }
    fit_uastc(fresh, price, fitted.data());
    for (size_t x = 0; const size_t source : sources) packed[y * grid.columns + x++] = fitted[source];
  }
}

}  // namespace

void decode_uastc(const Container& file, const Pixels& into) {
  const Grid grid(into);
  const size_t size = grid.size() * sizeof(PackedBlock);
  Bytes blocks = file.levels.front();
  if (file.has_zstd) {
    const Buffer inflated(size);
    if (ZSTD_decompress(inflated.data(), size, blocks.data(), blocks.size()) != size)
      fail_damaged("its zstd data does not inflate to the image's size");
    blocks = inflated.share();
  }
  const uint8_t* const data = part_of(blocks.span(), 0, size).data();
  parallel_for(grid.rows, 8, [&](size_t y) {
    for (size_t x = 0; x < grid.columns; ++x) {
      write_block(unpack(load<PackedBlock>(data + (y * grid.columns + x) * sizeof(PackedBlock))), x, y, into);
    }
  });
}

void encode_uastc(std::span<const Pixels> levels, const Settings& settings, Container& file) {
  std::vector<Strip> strips;
  std::vector<std::vector<PackedBlock>> blocks;
  double block_count = 0;
  for (size_t level = 0; level < levels.size(); ++level) {
    add_strips(level, Grid(levels[level]), kStripBlocks, strips);
    block_count += static_cast<double>(blocks.emplace_back(Grid(levels[level]).size()).size());
  }
  parallel_for(strips.size(), 1, [&](size_t i) {
    const Strip& strip = strips[i];
    encode_strip(levels[strip.image], strip, settings, blocks[strip.image].data());
    settings.advance(static_cast<double>(Grid(levels[strip.image]).columns * (strip.end_row - strip.first_row)) /
                     block_count);
  });
  // A level is one frame, since a reader may stop after the first.
  file.levels.resize(levels.size());
  parallel_for(levels.size(), 1, [&](size_t level) {
    const size_t size = blocks[level].size() * sizeof(PackedBlock);
    const Buffer frame(ZSTD_compressBound(size));
    const size_t written = ZSTD_compress(frame.data(), frame.size(), blocks[level].data(), size, kZstdLevel);
    if (ZSTD_isError(written) != 0) throw std::bad_alloc();
    file.levels[level] = frame.share().slice(0, written);
  });
}

}  // namespace muster::image::ktx2
