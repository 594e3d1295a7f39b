#pragma once

// Assigns the textures and factors of each group to atlas pages. A palette is a page of factors alone.

#include "geometry/pack.hpp"
#include "optimize/groups.hpp"

namespace muster::optimizer {

/// A rectangle of a page: a layer's window, or a flat patch for a surface that has no layer there.
struct Cell {
  Id layer;
  Id surface;           ///< gives the factors
  bool tinted = false;  ///< the patch holds the base colour, which then needs no vertex colours
};

/// One layout, shared by an image for each slot of `profile`.
struct Page {
  Profile profile;
  bool keeps_alpha = false;  ///< of the base colour
  double aspect = 0;
  std::vector<Cell> cells;
  std::vector<geometry::PackItem> items;  ///< by cell
  geometry::Packing packing;
  PerSlot<vec4> factors{};  ///< stay on the material; texels hold each cell's share of them

  bool has_textures() const;
  /// The sides of a page that holds `extent`.
  ivec2 size_for(ivec2 extent) const;
  /// What a cell's texels are multiplied by.
  vec4 share(const Job& job, const Cell& cell, size_t slot) const;
};

/// Where a part's UV sets point; kNone where it keeps its own textures.
struct Seat {
  PerSet<Id> page = kNonePerSet;
  PerSet<Id> cell = kNonePerSet;
};

struct PagePlan {
  std::vector<Page> pages;
  std::vector<Seat> seats;  ///< by part
};

/// Groups that follow each other share a page while they fit, so pages follow the cells.
PagePlan plan_pages(const Job& job, const std::vector<Group>& groups, const Windows& windows);

}  // namespace muster::optimizer
