#pragma once

#include "optimize/job.hpp"

namespace muster::optimizer {

/// Gives each open part its surface, and finds the layers that surfaces share.
void find_surfaces(Job& job);

/// A copy of a material with `edit` applied to its body. Materials with one name and body share the copy.
class MaterialVariants {
 public:
  MaterialVariants(gltf::Document& document, void (*edit)(Json& body)) : document_(document), edit_(edit) {}
  Id of(Id material);

 private:
  gltf::Document& document_;
  void (*edit_)(Json& body);
  Numbering sources_;
  Ids copies_;
  Numbering source_bodies_;
  std::vector<gltf::Material> bodies_;
};

}  // namespace muster::optimizer
