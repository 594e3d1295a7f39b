#pragma once

#include "optimize/batching.hpp"

namespace muster::optimizer {

/// A batch's one material, and what its parts' vertices must carry for it.
struct Finish {
  Id material = kNone;
  bool keeps_uvs = true;    ///< the parts all had this material already
  std::vector<vec4> tints;  ///< by member, if they go into vertex colours
};

/// Adds the painted pages to the document, and makes the materials of batches.
class MaterialMaker {
 public:
  MaterialMaker(Job& job, const MergePlan& plan);
  Finish finish(const Batch& batch);

 private:
  Finish shared_finish(const Batch& batch);
  Id texture_for(Id image, const Filter& filter);
  Json body_for(Id part) const;

  Job& job_;
  const MergePlan& plan_;
  std::vector<PerSlot<Id>> page_textures_;
  Numbering bodies_;
  Ids materials_;
};

}  // namespace muster::optimizer
