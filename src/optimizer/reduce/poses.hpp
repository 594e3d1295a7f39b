#pragma once

#include "gltf/pose.hpp"

namespace muster::optimizer {

/// Poses to try a mesh in.
class TrialPoses {
 public:
  explicit TrialPoses(const gltf::Document& document);

  /// Where each pose takes these vertices of a node's primitive, in the primitive's own units: each morph target alone,
  /// moments of the clips, and bends of every joint, for clips that come later.
  std::vector<std::vector<vec3>> of(Id node, const gltf::Primitive& primitive, const Ids& vertices, double scale) const;

 private:
  const gltf::Document& document_;
  std::vector<gltf::Pose> poses_;
};

}  // namespace muster::optimizer
