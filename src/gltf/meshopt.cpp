#include "gltf/meshopt.hpp"

#include <meshoptimizer.h>

#include <cmath>

#include "gltf/extensions.hpp"
#include "gltf/meshopt_download.hpp"

namespace muster::gltf {
namespace {

constexpr double kLargestMantissa = (1 << 23) - 1;

double exponential_step(ByteSpan bytes) {
  int finest = INT8_MAX;
  for (size_t i = 0; i < bytes.size(); i += 4) {
    const auto word = load<int32_t>(&bytes[i]);
    if ((word & 0xffffff) != 0) finest = std::min(finest, word >> 24);
  }
  return finest == INT8_MAX ? 0 : std::ldexp(1.0, finest);
}

/// Returns the step that the filter left floats on.
double apply_filter(std::string_view filter, const Buffer& data, size_t count, size_t stride) {
  if (filter == "EXPONENTIAL") {
    const double step = exponential_step({data.data(), data.size()});
    meshopt_decodeFilterExp(data.data(), count, stride);
    return step;
  }
  if (filter == "OCTAHEDRAL" && stride <= 8) {
    meshopt_decodeFilterOct(data.data(), count, stride);
  } else if (filter == "QUATERNION" && stride == 8) {
    meshopt_decodeFilterQuat(data.data(), count, stride);
  } else if (filter == "COLOR" && stride <= 8) {
    meshopt_decodeFilterColor(data.data(), count, stride);
  } else if (filter != "NONE") {
    fail("meshopt filter {} cannot have a stride of {}", filter, stride);
  }
  return 0;
}

std::vector<uint8_t> encode_attributes(ByteSpan bytes, size_t stride) {
  const size_t count = bytes.size() / stride;
  std::vector<uint8_t> packed(meshopt_encodeVertexBufferBound(count, stride));
  constexpr int kLevel = 2;
  constexpr int kVersion = 0;  // the only one that EXT_meshopt_compression allows
  packed.resize(
      meshopt_encodeVertexBufferLevel(packed.data(), packed.size(), bytes.data(), count, stride, kLevel, kVersion));
  return packed;
}

/// A value that is not on the exponent's grid takes the coarsest that it is on.
std::vector<uint8_t> as_exponential(ByteSpan bytes, int exponent) {
  std::vector<uint8_t> filtered(bytes.size());
  const double scale = std::ldexp(1.0, -exponent);
  for (size_t i = 0; i < bytes.size(); i += 4) {
    double mantissa = load<float>(&bytes[i]) * scale;
    int own = exponent;
    for (; mantissa != static_cast<int32_t>(mantissa); --own) mantissa *= 2;
    store(&filtered[i], (static_cast<uint32_t>(static_cast<int32_t>(mantissa)) & 0xffffff) | static_cast<uint32_t>(own)
                                                                                                 << 24);
  }
  return filtered;
}

/// Of vectors of four normalized integers.
template <class T>
std::vector<uint8_t> refiltered(ByteSpan bytes, int bits, void (*filter)(void*, size_t, size_t, int, const float*)) {
  std::vector<float> values(bytes.size() / sizeof(T));
  for (size_t i = 0; i < values.size(); ++i)
    values[i] = static_cast<float>(load<T>(&bytes[i * sizeof(T)])) / std::numeric_limits<T>::max();
  std::vector<uint8_t> filtered(bytes.size());
  filter(filtered.data(), values.size() / 4, 4 * sizeof(T), bits, values.data());
  return filtered;
}

std::vector<uint8_t> encode_indices(ByteSpan bytes, size_t stride, bool triangles) {
  std::vector<uint32_t> indices(bytes.size() / stride);
  for (size_t i = 0; i < indices.size(); ++i)
    indices[i] = stride == 2 ? load<uint16_t>(&bytes[2 * i]) : load<uint32_t>(&bytes[4 * i]);
  const auto bound = triangles ? meshopt_encodeIndexBufferBound : meshopt_encodeIndexSequenceBound;
  std::vector<uint8_t> packed(bound(indices.size(), stride == 2 ? UINT16_MAX : UINT32_MAX));
  packed.resize(triangles ? meshopt_encodeIndexBuffer(packed.data(), packed.size(), indices.data(), indices.size())
                          : meshopt_encodeIndexSequence(packed.data(), packed.size(), indices.data(), indices.size()));
  return packed;
}

}  // namespace

const Json& meshopt_extension(const Json& owner) {
  const Json& older = extension(owner, kMeshopt);
  return older.is_null() ? extension(owner, kMeshoptKhr) : older;
}

void decode_meshopt(ByteSpan packed, const Json& packing, Allowance& allowance, View& view) {
  const size_t count = packing["count"].id(0);
  const size_t stride = packing["byteStride"].id(0);
  const std::string_view mode = packing["mode"].string();
  const bool is_index = stride == 2 || stride == 4;
  const bool is_attributes = mode == "ATTRIBUTES" && stride > 0 && stride % 4 == 0 && stride <= 256;
  const bool is_triangles = mode == "TRIANGLES" && is_index && count % 3 == 0;
  if (!is_attributes && !is_triangles && !(mode == "INDICES" && is_index)) {
    fail("meshopt mode \"{}\" cannot hold {} elements of {} bytes", mode, count, stride);
  }
  allowance.spend(count * stride);
  const Buffer data(count * stride);
  int (*decode)(void*, size_t, size_t, const unsigned char*, size_t) = meshopt_decodeIndexSequence;
  if (is_attributes) decode = meshopt_decodeVertexBuffer;
  if (is_triangles) decode = meshopt_decodeIndexBuffer;
  if (decode(data.data(), count, stride, packed.data(), packed.size()) != 0) {
    throw Error("the meshopt data is damaged", "export the model again");
  }
  if (is_attributes) view.step = apply_filter(packing["filter"].string("NONE"), data, count, stride);
  view.bytes = data.share();
}

std::optional<int> filter_exponent(const Accessor& accessor) {
  const Stream& stream = accessor.stream;
  if (accessor.step <= 0 || stream.format.component != Component::f32 || stream.format.columns > 1) return std::nullopt;
  const int exponent = std::ilogb(accessor.step);
  if (std::abs(exponent) > 100) return std::nullopt;
  const double limit = std::ldexp(kLargestMantissa, exponent);
  for (size_t i = 0; i < stream.count; ++i) {
    for (size_t k = 0; k < stream.format.width; ++k) {
      if (!(std::abs(load<float>(stream.at(i) + 4 * k)) < limit)) return std::nullopt;
    }
  }
  return exponent;
}

Accessor snapped(const Accessor& accessor, int exponent) {
  const Stream& stream = accessor.stream;
  const double step = std::ldexp(1.0, exponent);
  std::vector<float> values;
  values.reserve(size_t{stream.count} * stream.format.width);
  for (size_t i = 0; i < stream.count; ++i) {
    for (size_t k = 0; k < stream.format.width; ++k) {
      values.push_back(static_cast<float>(std::nearbyint(load<float>(stream.at(i) + 4 * k) / step) * step));
    }
  }
  Accessor result = accessor;
  result.bytes = Bytes::from(std::move(values));
  result.stream = Accessor::over(result.bytes, stream.format, stream.count).stream;
  return result;
}

Bytes encode_meshopt(ByteSpan bytes, size_t stride, const MeshoptSettings& settings, Json& packing) {
  const MeshoptMode mode = settings.mode;
  packing = Json::object({{"byteStride", stride},
                          {"count", bytes.size() / stride},
                          {"mode", mode == MeshoptMode::triangles ? "TRIANGLES"
                                   : mode == MeshoptMode::indices ? "INDICES"
                                                                  : "ATTRIBUTES"}});
  if (mode >= MeshoptMode::triangles) return Bytes::from(encode_indices(bytes, stride, mode == MeshoptMode::triangles));
  std::vector<uint8_t> filtered;
  if (settings.exponent) {
    packing.edit("filter") = "EXPONENTIAL";
    filtered = as_exponential(bytes, *settings.exponent);
  } else if (mode == MeshoptMode::directions) {
    packing.edit("filter") = "OCTAHEDRAL";
    filtered = refiltered<int8_t>(bytes, settings.bits, meshopt_encodeFilterOct);
  } else if (mode == MeshoptMode::rotations) {
    packing.edit("filter") = "QUATERNION";
    filtered = refiltered<int16_t>(bytes, settings.bits, meshopt_encodeFilterQuat);
  }
  const ByteSpan source = filtered.empty() ? bytes : filtered;
  return Bytes::from(settings.is_for_download ? encode_for_download(source, stride)
                                              : encode_attributes(source, stride));
}

}  // namespace muster::gltf
