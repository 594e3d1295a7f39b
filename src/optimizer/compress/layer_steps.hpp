#pragma once

#include "geometry/box_tree.hpp"
#include "optimizer/analyze/stacks.hpp"

namespace muster::optimizer {

/// The steps that keep layered faces in their order, by place, so that only their own vertices pay for them.
class LayerSteps {
 public:
  /// `error` is the most that other vertices are rounded by.
  LayerSteps(std::span<const LayeredFace> faces, double error);

  /// Along the axes of a mesh, in the world's units: the coarsest steps for one of its vertices. `least` stands for
  /// exact.
  dvec3 at(const dmat4& placement, const dvec3& vertex, double least) const;

 private:
  std::vector<LayeredFace> faces_;
  double reach_;
  geometry::BoxTree tree_;
};

}  // namespace muster::optimizer
