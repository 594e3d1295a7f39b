#pragma once

#include <bit>

#include "verifier/facets.hpp"

namespace muster::verifier {

/// A spatial hash of facets, by their centres.
class FacetGrid {
 public:
  /// What a visitor does with a facet.
  enum class Step : uint8_t { next, stop, take };

  /// Holds `members`, for searches as far as `reach`.
  FacetGrid(const Facets& facets, const Ids& members, double reach, double cell_size)
      : reach_(reach),
        scale_(1 / std::max(cell_size, 2.001 * reach)),
        heads_(std::bit_ceil(2 * members.size() + 1), kNone),
        next_(facets.size()) {
    for (size_t i = members.size(); i-- > 0;)
      next_[members[i]] = std::exchange(head(cell_of(facets[members[i]].centre())), members[i]);
  }

  /// Visits the facets near `centre` until one is taken out of the grid, or the visitor stops.
  template <class Visit>
  void search(const dvec3& centre, const Visit& visit) {
    const Cell home = cell_of(centre);
    if (search_in(home, visit)) return;
    const Cell low = cell_of(centre - reach_);
    const Cell high = cell_of(centre + reach_);
    for (int corner = 0; corner < 8; ++corner) {
      const Cell cell = low + Cell(corner & 1, corner >> 1 & 1, corner >> 2);
      if (cell != home && glm::min(cell, high) == cell && search_in(cell, visit)) return;
    }
  }

 private:
  using Cell = glm::vec<3, int64_t>;

  // The offset keeps round coordinates off the borders of cells.
  Cell cell_of(const dvec3& point) const {
    const dvec3 scaled = point * scale_ + (0x1p40 + 0.4142);
    return largest(glm::abs(scaled)) < 0x1p60 ? Cell(scaled) : Cell(0);
  }

  Id& head(const Cell& cell) {
    const auto key = static_cast<uint64_t>(cell.x) * 0x9e3779b97f4a7c15U +
                     static_cast<uint64_t>(cell.y) * 0xc2b2ae3d27d4eb4fU +
                     static_cast<uint64_t>(cell.z) * 0x165667b19e3779f9U;
    return heads_[(key >> 32) & (heads_.size() - 1)];
  }

  template <class Visit>
  bool search_in(const Cell& cell, const Visit& visit) {
    for (Id* link = &head(cell); *link != kNone; link = &next_[*link]) {
      const Step step = visit(*link);
      if (step == Step::take) *link = next_[*link];
      if (step != Step::next) return true;
    }
    return false;
  }

  double reach_;
  double scale_;
  Ids heads_;
  Ids next_;
};

}  // namespace muster::verifier
