#pragma once

// BasisLZ, the lossless coding of ETC1S.

#include "image/ktx2/container.hpp"
#include "image/ktx2/etc1s.hpp"

namespace muster::image::ktx2 {

/// Where a block gets its endpoint: from a neighbour, or as a step from the last block's.
enum Prediction : uint8_t { kLeft, kAbove, kAboveLeft, kDelta };

inline Prediction prediction_of(const Slice& slice, size_t x, size_t y) {
  const Indices* block = &slice.blocks[y * slice.grid.columns + x];
  const auto repeats = [&](size_t back) { return (block - back)->endpoint == block->endpoint; };
  if (x > 0 && repeats(1)) return kLeft;
  if (y > 0 && repeats(slice.grid.columns)) return kAbove;
  return x > 0 && y > 0 && repeats(slice.grid.columns + 1) ? kAboveLeft : kDelta;
}

/// A symbol holds the predictions of 2 x 2 blocks. This one repeats the last.
inline constexpr uint32_t kRepeatPredictions = 256;
inline constexpr uint32_t kShortestRun = 3;
/// The last symbol for the length of a run of selectors says that a number follows.
inline constexpr uint32_t kLongRun = 63;
inline constexpr size_t kHistorySize = 64;
/// A Huffman table has under 16,384 symbols, and that for selectors also holds the history.
inline constexpr size_t kLargestCodebook = 16000;

/// Which of three tables codes the step from a channel's last value.
constexpr size_t colour_table_after(int value) { return value <= 9 ? 0 : value <= 21 ? 1 : 2; }

/// The selectors that were used lately, by an approximate move to front.
class History {
 public:
  explicit History(size_t size) : entries_(size), next_(size / 2) {}

  std::span<const uint16_t> entries() const { return entries_; }
  /// Returns its place.
  size_t add(uint16_t selector) {
    const size_t place = next_++;
    entries_[place] = selector;
    if (next_ == entries_.size()) next_ = entries_.size() / 2;
    return place;
  }
  /// Moves it halfway to the front.
  void use(size_t place) { std::swap(entries_[place / 2], entries_[place]); }

 private:
  std::vector<uint16_t> entries_;
  size_t next_;
};

/// The start of a file's global data. An `ImageEntry` for each mip level follows, and then the three sections.
struct GlobalHeader {
  uint16_t endpoint_count;
  uint16_t selector_count;
  uint32_t endpoints_size;
  uint32_t selectors_size;
  uint32_t tables_size;
  uint32_t extended_size;
};

struct ImageEntry {
  struct Range {
    uint32_t offset;
    uint32_t size;
  };
  uint32_t flags;
  std::array<Range, 2> slices;  ///< colour and alpha, within the level
};

void decode_etc1s(const Container& file, const Pixels& into);
/// Fills the file's global data and levels.
void write_basislz(const Etc1sImage& image, Container& file);

}  // namespace muster::image::ktx2
