#pragma once

// Which texels of each layer are in use, and which layers are worth a place in an atlas.

#include "optimize/job.hpp"

namespace muster::optimizer {

/// Texels are copied in blocks of this size, which keeps a texture's first three mip levels as they were.
inline constexpr int kBlock = 8;

/// The texels that a layer's parts read, with a gutter. A repeating texture is unrolled across it.
struct Window {
  ivec2 origin{0};
  ivec2 size{0};
  bool tiles = false;
  size_t draws_saved = 0;  ///< 0 if the layer meets no other in any bin

  double area() const { return static_cast<double>(size.x) * size.y; }
};

struct Windows {
  std::vector<Window> layers;
  /// By part: the whole tiles that bring its UVs back to the window.
  std::vector<PerSet<vec2>> shifts;
};

/// A bin is a set of parts that only their materials keep from being one draw.
Windows find_windows(const Job& job, const std::vector<Ids>& bins);

/// The largest page for layers of this aspect.
ivec2 page_limit(const Job& job, double aspect);

/// By layer: Reason::none to atlas it, or why not. A draw may cost `price` times its usual worth, and all layers
/// together may add `texel_limit` texels.
std::vector<Reason> choose_atlased(const Job& job, const Windows& windows, double price, double texel_limit);

}  // namespace muster::optimizer
