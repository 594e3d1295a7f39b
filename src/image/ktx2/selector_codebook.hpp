#pragma once

// Selectors as vectors: the table that they are searched in, and how it learns from an image.

#include "image/ktx2/etc1s.hpp"

namespace muster::image::ktx2 {

/// What a block would like its selector to be: each texel's brightness on a scale where the levels are `kLevels`. The
/// offsets of every intensity are in about those proportions.
using Target = std::array<int8_t, 16>;
inline constexpr std::array<int, 4> kLevels = {-40, -12, 12, 40};

/// What a selector takes in the codebook, and a block to name a rare one.
inline constexpr float kNewSelectorBits = 45;
inline constexpr float kRareSelectorBits = 15;

/// Selectors side by side, for vector instructions to search.
struct SelectorTable {
  /// As many as the widest search takes at once.
  static constexpr size_t kGroupSize = 32;
  static constexpr float kUnitsInABit = 1024;
  struct alignas(64) Group {
    /// By pair of texels: two bytes, each a quarter of a level's distance above the lowest.
    std::array<std::array<uint16_t, kGroupSize>, 8> pairs;
    std::array<int16_t, kGroupSize> squares;  ///< an eighth of the sum of the levels' squares
    std::array<int16_t, kGroupSize> bits;
  };

  /// `bits` must not fall from one to the next.
  SelectorTable(std::vector<Selector> all, std::vector<float> their_bits);
  /// Gives a place the selector that another table has at `from`. Its bits stay.
  void copy(size_t place, const SelectorTable& other, size_t from) {
    Group& group = groups[place / kGroupSize];
    const Group& source = other.groups[from / kGroupSize];
    for (size_t i = 0; i < 8; ++i) group.pairs[i][place % kGroupSize] = source.pairs[i][from % kGroupSize];
    group.squares[place % kGroupSize] = source.squares[from % kGroupSize];
    selectors[place] = other.selectors[from];
  }

  std::vector<Selector> selectors;
  std::vector<float> bits;
  std::vector<Group> groups;  ///< the last is filled up with the last selector
};

/// What came of encoding one block.
struct Observation {
  Target target;
  float weight;  ///< the bits that a unit of squared distance from the target is worth
  Selector own;  ///< the best of all for its endpoint
  float loss;    ///< what it would give for `own`, in bits, if that cost nothing
  uint16_t selector;
  bool is_recent;  ///< it was named from the history
};
/// By strip.
using Observations = std::vector<std::vector<Observation>>;

struct SelectorCodebook {
  SelectorTable table;
  std::vector<float> history_bits;  ///< by place
};

/// With only the flat selectors.
SelectorCodebook first_selectors();

/// Moves each selector to the middle of the blocks that chose it (Lloyd 1982).
std::vector<Selector> centre_selectors(std::vector<Selector> selectors, const Observations& seen);

/// The selectors that were used, centred and priced by their use. Blocks that were served badly add theirs, up to
/// `size`.
SelectorCodebook learn_selectors(const SelectorCodebook& last, const Observations& seen, size_t size);

/// Gives blocks their own selectors, where those are worth their place in the codebook.
void add_own_selectors(std::vector<Selector>& selectors, Observations& seen);

/// Drops repeated and unused selectors, and sorts the rest, so that each is coded as a small change.
void order_selectors(Etc1sImage& image);

}  // namespace muster::image::ktx2
