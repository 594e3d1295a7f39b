#pragma once

// Whether cutting triangles at the edges of a repeating texture is cheaper than unrolling it.

#include "geometry/cut.hpp"
#include "optimizer/plan/planned_parts.hpp"

namespace muster::optimizer {

/// How the triangles of a texture set are cut.
struct Cut {
  dvec2 period{0};    ///< in repeats of the texture; 0 along an axis that is not cut
  double margin = 0;  ///< see gltf::Primitive::uv_margins
  double bytes = 0;   ///< that the new triangles take

  explicit operator bool() const { return period != dvec2(0); }
};

/// Lines along each axis that is cut, for a triangle's UVs.
std::vector<geometry::GridLines> grids_of(const dvec2& period, const UvMap& transform, const Stream& uvs,
                                          const std::array<Id, 3>& corners);

/// Ways to cut the parts that read a texture set through one UV set, finest first. `period` is the texture's own.
/// Each leaves a gutter of a pixel when the whole model is 512 wide, so that far mip levels keep the picture.
std::vector<Cut> list_cuts(const PlannedParts& planned, const Ids& parts, size_t set, const dvec2& period,
                           double model_size);

}  // namespace muster::optimizer
