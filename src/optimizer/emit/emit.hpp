#pragma once

#include "optimizer/metadata/object_table.hpp"

namespace muster::optimizer {

struct Emitted {
  Identities identities;
  size_t repacked_lightmaps = 0;
};

/// Applies a plan to the document that it was made for, which the plan no longer describes afterwards. What is left
/// unused stays until the document is compacted.
Emitted emit(gltf::Document& document, const Plan& plan, const Atlas& atlas);

}  // namespace muster::optimizer
