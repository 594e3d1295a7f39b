#pragma once

#include "gltf/allowance.hpp"
#include "gltf/document.hpp"

namespace muster::gltf {

/// Either of the two meshopt extensions on a buffer or view; null if it has neither.
const Json& meshopt_extension(const Json& owner);

/// Fills `view` with the data that `packing`, a view's extension object, describes.
void decode_meshopt(ByteSpan packed, const Json& packing, Allowance& allowance, View& view);

enum class MeshoptMode : uint8_t { attributes, directions, rotations, triangles, indices };

/// The exponent of the grid that the exponential filter can hold this accessor on, no coarser than its step.
/// Nothing if the accessor must be stored exactly.
std::optional<int> filter_exponent(const Accessor& accessor);

/// The accessor with its floats rounded to multiples of 2^exponent.
Accessor snapped(const Accessor& accessor, int exponent);

struct MeshoptSettings {
  MeshoptMode mode;
  std::optional<int> exponent;   ///< the floats must be snapped to it
  int bits = 0;                  ///< of directions and rotations
  bool is_for_download = false;  ///< see Document
};

/// Compresses a view, and describes it in `packing`.
Bytes encode_meshopt(ByteSpan bytes, size_t stride, const MeshoptSettings& settings, Json& packing);

}  // namespace muster::gltf
