#pragma once

#include "optimizer/plan/plan.hpp"

namespace muster::optimizer {

/// A batch's one material, and what its parts' vertices must carry for it.
struct BatchMaterial {
  Id material = kNone;
  bool keeps_uvs = true;    ///< the parts all had this material already
  std::vector<vec4> tints;  ///< by member, if they go into vertex colours
};

/// Adds the atlas to the document, and makes the materials of batches.
class MaterialMaker {
 public:
  MaterialMaker(gltf::Document& document, const Plan& plan, const Atlas& atlas);
  BatchMaterial add(const Batch& batch);

 private:
  BatchMaterial add_shared(const Batch& batch);
  Id texture_for(Id image, const Filter& filter);
  Json body_for(Id part) const;

  gltf::Document& document_;
  const PlannedParts& planned_;
  const PagePlan& pages_;
  IndexedVector<Page, PerSlot<Id>> page_textures_;
  Numbering bodies_;
  Ids materials_;
};

}  // namespace muster::optimizer
