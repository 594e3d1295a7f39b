#include <draco/compression/expert_encode.h>
#include <draco/mesh/mesh.h>

#include <algorithm>
#include <cmath>

#include "base/parallel.hpp"
#include "gltf/draco.hpp"
#include "gltf/extensions.hpp"
#include "gltf/foreign.hpp"

namespace muster::gltf {
namespace {

// At this speed Draco uses no predictor that overflows on finely quantized data.
constexpr int kSpeed = 5;
// Draco allocates a table of 2^bits counters. Past this, floats are stored exactly instead.
constexpr int kMostBits = 22;

constexpr size_t kHeaderBytes = 32;

struct Packed {
  Bytes payload;
  Json attributes;
  uint32_t vertices = 0;
  uint32_t indices = 0;
};

draco::GeometryAttribute::Type attribute_type(std::string_view name) {
  using Type = draco::GeometryAttribute;
  if (name == "POSITION") return Type::POSITION;
  if (name == "NORMAL") return Type::NORMAL;
  if (name.starts_with("TEXCOORD_")) return Type::TEX_COORD;
  return name.starts_with("COLOR_") ? Type::COLOR : Type::GENERIC;
}

draco::DataType data_type(Component component) {
  switch (component) {
    case Component::i8: return draco::DT_INT8;
    case Component::u8: return draco::DT_UINT8;
    case Component::i16: return draco::DT_INT16;
    case Component::u16: return draco::DT_UINT16;
    case Component::u32: return draco::DT_UINT32;
    case Component::f32: break;
  }
  return draco::DT_FLOAT32;
}

int bits_for(double range, double step) {
  if (range <= step) return 8;
  const double bits = std::ceil(std::log2(range / step + 1) - 1e-6);
  return bits <= kMostBits ? std::max(static_cast<int>(bits), 8) : 0;
}

/// 0 stores the floats exactly, as ids and other custom attributes need.
int quantization_bits(std::string_view name, const Accessor& accessor) {
  const Stream& stream = accessor.stream;
  if (stream.format.component != Component::f32 || name.starts_with('_') || name.starts_with("WEIGHTS_")) return 0;
  Bounds<vec4> bounds;
  for (size_t i = 0; i < stream.count; ++i) {
    const vec4 value = stream.get<4>(i);
    if (value * 0.0F != vec4(0)) return 0;  // NaN has no place on a grid
    bounds.add(value);
  }
  const double range = name == "NORMAL" ? 2.0 : largest(bounds.size());
  if (!std::isfinite(range)) return 0;
  return bits_for(range, accessor.step > 0 ? accessor.step : 0x1p-10);
}

bool fits_draco(const Stream& stream) {
  for (size_t i = 0; stream.format.component == Component::u32 && i < stream.count; ++i) {
    for (size_t k = 0; k < stream.format.width; ++k) {
      if (load<uint32_t>(stream.at(i) + 4 * k) >> kMostBits != 0) return false;
    }
  }
  return stream.format.columns == 1;
}

bool can_pack(const Document& document, const Primitive& primitive) {
  const Stream positions = document.stream(primitive, "POSITION");
  const bool fits = std::ranges::all_of(primitive.attributes, [&](const Attribute& attribute) {
    return fits_draco(document.stream(attribute.accessor));
  });
  const bool counts_vertices =
      std::ranges::any_of(extension(primitive.rest, kMeshFeatures)["featureIds"].items(),
                          [](const Json& set) { return !set.has("attribute") && !set.has("texture"); });
  const bool is_foreign = std::ranges::any_of(primitive.rest["extensions"].members(), [](const Json::Member& member) {
    return member.first == kDraco || !is_known_extension(member.first);
  });
  return primitive.mode == Mode::triangles && positions.count > 0 && primitive.targets.empty() && fits &&
         !counts_vertices && !is_foreign;
}

/// Draco's better codec reorders triangles, which shows where they blend or coincide, and drops unused vertices.
bool keeps_order(const Document& document, const Primitive& primitive) {
  return primitive.keeps_order || document.material_body(primitive.material)["alphaMode"] == Json("BLEND") ||
         has_bounding_vertices(document, primitive);
}

/// The primitives of a mesh whose faces coincide share one grid for their positions.
struct Grid {
  Bounds<vec3> bounds;
  int bits = 0;
};

std::optional<Grid> shared_grid(const Document& document, const Mesh& mesh) {
  if (mesh.primitives.size() < 2 || std::ranges::none_of(mesh.primitives, &Primitive::keeps_order)) return std::nullopt;
  Grid grid;
  double step = std::numeric_limits<double>::max();
  for (const Primitive& primitive : mesh.primitives) {
    const Stream positions = document.stream(primitive, "POSITION");
    for (size_t i = 0; i < positions.count; ++i) grid.bounds.add(positions.get<3>(i));
    if (positions) step = std::min(step, document.accessors[find_attribute(primitive.attributes, "POSITION")].step);
  }
  grid.bits = bits_for(largest(grid.bounds.size()), step);
  return grid;
}

Packed pack(const Document& document, const Primitive& primitive, const std::optional<Grid>& grid) {
  const uint32_t vertices = document.stream(primitive, "POSITION").count;
  const Stream indices = document.stream(primitive.indices);
  draco::Mesh mesh;
  mesh.set_num_points(vertices);
  for (uint32_t i = 0; i + 2 < (indices ? indices.count : vertices); i += 3) {
    const auto corner = [&](uint32_t k) { return draco::PointIndex(indices ? indices.index(i + k) : i + k); };
    mesh.AddFace({corner(0), corner(1), corner(2)});
  }

  Packed packed;
  std::vector<int> bits;
  for (const auto& [name, id] : primitive.attributes) {
    const Stream stream = document.stream(id);
    draco::GeometryAttribute description;
    description.Init(attribute_type(name), nullptr, stream.format.width, data_type(stream.format.component),
                     stream.format.normalized, static_cast<int64_t>(stream.format.size()), 0);
    draco::PointAttribute& attribute = *mesh.attribute(mesh.AddAttribute(description, true, vertices));
    for (uint32_t i = 0; i < vertices; ++i) attribute.SetAttributeValue(draco::AttributeValueIndex(i), stream.at(i));
    packed.attributes.edit(name) = attribute.unique_id();
    bits.push_back(quantization_bits(name, document.accessors[id]));
  }

  // With equal positions joined, a surface stays connected across its hard edges and UV seams, and predicts better.
  if (!keeps_order(document, primitive)) mesh.DeduplicateAttributeValues();
  draco::ExpertEncoder encoder(mesh);
  encoder.SetSpeedOptions(kSpeed, kSpeed);
  encoder.SetTrackEncodedProperties(true);
  encoder.options().SetGlobalBool("compress_connectivity", true);
  encoder.SetEncodingMethod(keeps_order(document, primitive) ? draco::MESH_SEQUENTIAL_ENCODING
                                                             : draco::MESH_EDGEBREAKER_ENCODING);
  for (size_t i = 0; i < bits.size(); ++i) {
    if (bits[i] == 0) continue;
    if (!grid || primitive.attributes[i].name != "POSITION") {
      encoder.SetAttributeQuantization(static_cast<int>(i), bits[i]);
    } else if (grid->bits > 0) {
      encoder.SetAttributeExplicitQuantization(static_cast<int>(i), grid->bits, 3, &grid->bounds.low.x,
                                               largest(grid->bounds.size()));
    }
  }
  draco::EncoderBuffer output;
  // Draco refuses a mesh of nothing but degenerate triangles; it then stays uncompressed.
  if (mesh.num_faces() == 0 || !encoder.EncodeToBuffer(&output).ok()) return {};
  // The decoder refuses a sequential mesh with under three bytes for each face, even if its indices are compressed.
  if (keeps_order(document, primitive))
    output.buffer()->resize(std::max(output.size(), size_t{3} * mesh.num_faces() + kHeaderBytes));
  packed.payload = Bytes::from(std::move(*output.buffer()));
  packed.vertices = static_cast<uint32_t>(encoder.num_encoded_points());
  packed.indices = static_cast<uint32_t>(3 * encoder.num_encoded_faces());
  return packed;
}

Hash content_key(const Document& document, const Primitive& primitive) {
  const auto place = [&](Id accessor) {
    const Stream stream = document.stream(accessor);
    return hash_of(reinterpret_cast<uintptr_t>(stream.data), stream.count, stream.stride, stream.format.hash());
  };
  Hash key = hash_of(place(primitive.indices), keeps_order(document, primitive));
  for (const auto& [name, accessor] : primitive.attributes) key = hash_of(key, name, place(accessor));
  return key;
}

/// A description of packed data. Only its bounds are worked out from `source`, whose vertex count may differ.
Id describe(Document& document, Id source, uint32_t count) {
  Accessor accessor = source == kNone ? Accessor() : document.accessors[source];
  accessor.packed = true;
  accessor.fallback.reset();
  accessor.rest.edit("count") = count;
  return append(document.accessors, std::move(accessor));
}

}  // namespace

void encode_draco(Document& document) {
  std::vector<Primitive*> primitives;
  std::vector<std::optional<Grid>> grids;
  const Marks frozen = find_frozen(document);
  for (size_t id = 0; id < document.meshes.size(); ++id) {
    Mesh& mesh = document.meshes[id];
    const auto is_frozen = [&](const Attribute& attribute) { return frozen[Kind::accessor][attribute.accessor]; };
    // three.js decodes on workers, which finish in any order.
    if (!mesh.wants_draco || mesh.needs_load_order || frozen[Kind::mesh][id]) continue;
    for (Primitive& primitive : mesh.primitives) {
      const bool is_free = std::ranges::none_of(primitive.attributes, is_frozen) &&
                           (primitive.indices == kNone || !frozen[Kind::accessor][primitive.indices]);
      if (is_free && can_pack(document, primitive)) primitives.push_back(&primitive);
    }
    grids.resize(primitives.size(), shared_grid(document, mesh));
  }
  const std::vector<Ids> groups = group_by(all_ids(primitives.size()), [&](Id i) {
    return mix(content_key(document, *primitives[i]), grids[i] ? i : kNone);
  });
  std::vector<Packed> results(groups.size());
  parallel_for(groups.size(), 1, [&](size_t i) {
    results[i] = pack(document, *primitives[groups[i].front()], grids[groups[i].front()]);
  });

  for (size_t i = 0; i < groups.size(); ++i) {
    const Packed& packed = results[i];
    if (packed.payload.empty()) continue;
    const Id view = append(document.views, View{.bytes = packed.payload});
    for (const Id member : groups[i]) {
      Primitive& primitive = *primitives[member];
      for (Attribute& attribute : primitive.attributes)
        attribute.accessor = describe(document, attribute.accessor, packed.vertices);
      primitive.indices = describe(document, kNone, packed.indices);
      document.accessors[primitive.indices].stream.format = index_format(packed.vertices);
      edit_extension(primitive.rest, kDraco) = Json::object({{"bufferView", view}, {"attributes", packed.attributes}});
    }
    document.require_extension(kDraco);
  }
}

}  // namespace muster::gltf
