#pragma once

#include "optimizer/plan/planned_parts.hpp"
#include "scene/motion.hpp"

namespace muster::optimizer {

struct RigidSkin {
  Id skin = kNone;
  Ids joints;   ///< by part of the batch; joint 0 stands still
  Aabb bounds;  ///< of the moving parts, in every clip
};

/// Adds the skins of batches whose parts move separately.
class SkinMaker {
 public:
  SkinMaker(gltf::Document& document, const PlannedParts& planned) : document_(document), planned_(planned) {}

  RigidSkin add(const Batch& batch);
  /// The joints of a skin need a common root. This puts the nodes that `add` made for that above the scenes' roots.
  void insert_common_roots() const;

 private:
  Id common_root(Id scenes);

  gltf::Document& document_;
  const PlannedParts& planned_;
  std::optional<scene::MotionBounds> motion_;
  Ids common_roots_;  ///< by set of scenes
};

}  // namespace muster::optimizer
