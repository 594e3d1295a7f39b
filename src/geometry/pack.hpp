#pragma once

// Rectangle packing, for atlas pages and lightmap layouts.

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "base/grouping.hpp"
#include "base/math.hpp"

namespace muster::geometry {

struct PackItem {
  ivec2 size{0};
  vec3 colour{0};  ///< each channel in [0, 1]
};

/// Room that no item covers, and an item that touches it.
struct Void {
  ivec2 at;
  ivec2 size;
  Id neighbour;
};

struct Packing {
  ivec2 size{0};
  std::vector<ivec2> places;  ///< by item
  std::vector<Void> voids;
};

/// Fills a bin from the bottom, always at the lowest gap. Items can be added in several rounds.
class Skyline {
 public:
  explicit Skyline(ivec2 limit);

  /// Places as many of `items` as fit. Gives each its number among all that were ever placed, or kNone. `by_colour`
  /// gives up a little room to put like colours side by side.
  Ids place(std::span<const PackItem> items, bool by_colour = false);

  /// Of what has been placed.
  ivec2 extent() const { return packing_.size; }
  /// The result on a page of `size`, which must hold the extent.
  Packing finish(ivec2 size) const;

 private:
  struct Ledge {
    int x;
    int width;
    int y;
    Id item;  ///< the one below
  };
  struct Gap {
    size_t first;
    size_t end;
    ivec2 at;
    int width;
  };

  Gap lowest_gap() const;
  bool fits(const Gap& gap, ivec2 size) const { return size.x <= gap.width && gap.at.y + size.y <= limit_.y; }
  size_t best_match(const Gap& gap, std::span<const PackItem> items, const Ids& waiting) const;
  void cover(const Gap& gap, ivec2 size, Id item);
  bool give_up(const Gap& gap);

  ivec2 limit_;
  std::vector<Ledge> ledges_;
  std::vector<vec3> colours_;
  Packing packing_;
};

/// The smallest of a few tried pages that holds every item within `limit`. A page's sides are `page_for(extent)`.
std::optional<Packing> pack(std::span<const PackItem> items, ivec2 limit, bool by_colour,
                            const std::function<ivec2(ivec2)>& page_for);

}  // namespace muster::geometry
