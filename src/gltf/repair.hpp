#pragma once

#include "gltf/document.hpp"

namespace muster::gltf {

/// Mends the faults that exporters commonly write and viewers overlook, where the meaning is not in doubt. Indices need
/// not have been checked.
void repair_references(Document& document);

}  // namespace muster::gltf
