#pragma once

#include "gltf/allowance.hpp"
#include "gltf/document.hpp"

namespace muster::gltf {

/// Fills the accessors of every Draco primitive, and records their steps. The payload stays on the primitive, so one
/// that no pass touches is written again byte for byte.
void decode_draco(Document& document, Allowance& allowance);

/// Drops every payload, so that the decoded data is written.
void unpack_draco(Document& document);

/// Compresses the triangle lists of the meshes that want it. An accessor is quantized no coarser than its step, or
/// where it has none, than 1/1,024. Primitives whose vertex order matters are left as they are. The
/// accessors of the result only describe it, so this is the last step before `compact` and writing.
void encode_draco(Document& document);

}  // namespace muster::gltf
