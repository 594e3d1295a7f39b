#include <draco/attributes/attribute_octahedron_transform.h>
#include <draco/attributes/attribute_quantization_transform.h>
#include <draco/compression/decode.h>

#include <cmath>

#include "base/parallel.hpp"
#include "gltf/draco.hpp"
#include "gltf/extensions.hpp"

namespace muster::gltf {
namespace {

struct Job {
  Id mesh;
  size_t slot;
  /// The decoded accessors: first the indices, then one per attribute. Those not in the payload are not `packed`.
  std::vector<Accessor> decoded;
};

[[noreturn]] void fail_damaged(std::string_view why) {
  throw Error(text("the Draco data is damaged: {}", why), "export the model again");
}

/// Undoes quantization here rather than in the decoder, since only this way tells the step.
std::unique_ptr<draco::PointAttribute> dequantize(const draco::PointAttribute& source, double& step) {
  draco::AttributeQuantizationTransform grid;
  draco::AttributeOctahedronTransform octahedron;
  const bool on_grid = grid.InitFromAttribute(source);
  if (!on_grid && !octahedron.InitFromAttribute(source)) return nullptr;
  const int bits = on_grid ? grid.quantization_bits() : octahedron.quantization_bits();
  step = (on_grid ? grid.range() : 2.0) / (std::ldexp(1.0, bits) - 1);
  auto floats = std::make_unique<draco::PointAttribute>();
  floats->Init(source.attribute_type(), static_cast<int8_t>(on_grid ? source.num_components() : 3), draco::DT_FLOAT32,
               false, source.size());
  const bool done = on_grid ? grid.InverseTransformAttribute(source, floats.get())
                            : octahedron.InverseTransformAttribute(source, floats.get());
  if (!done) fail_damaged("an attribute cannot be dequantized");
  return floats;
}

Accessor decode_attribute(const draco::Mesh& mesh, Id unique_id, const Accessor& declared, Allowance& allowance) {
  const draco::PointAttribute* source = mesh.GetAttributeByUniqueId(unique_id);
  if (source == nullptr) fail_damaged("an attribute is missing");
  double step = 0;
  const auto floats = dequantize(*source, step);
  const draco::PointAttribute& values = floats ? *floats : *source;
  const Format format = declared.stream.format;
  allowance.spend(format.size() * mesh.num_points());
  const Buffer buffer = Buffer::zeroed(format.size() * mesh.num_points());
  with_type(format.component, [&]<class T>(T) {
    std::array<T, 4> element{};
    for (uint32_t i = 0; i < mesh.num_points(); ++i) {
      values.ConvertValue(source->mapped_index(draco::PointIndex(i)), static_cast<int8_t>(format.width),
                          element.data());
      std::memcpy(buffer.data() + i * format.size(), element.data(), format.width * sizeof(T));
    }
  });
  Accessor accessor = Accessor::over(buffer.share(), format, mesh.num_points());
  accessor.step = format.component == Component::f32 ? step : 0;
  accessor.bounded = declared.bounded;
  accessor.packed = true;
  accessor.rest = declared.rest;
  accessor.rest.take("sparse");
  return accessor;
}

Accessor decode_indices(const draco::Mesh& mesh, Allowance& allowance) {
  const size_t count = size_t{3} * mesh.num_faces();
  const Format format{mesh.num_points() <= UINT16_MAX ? Component::u16 : Component::u32};
  allowance.spend(format.size() * count);
  const Buffer buffer(format.size() * count);
  for (size_t i = 0; i < count; ++i) {
    const uint32_t index = mesh.face(draco::FaceIndex(static_cast<uint32_t>(i / 3)))[i % 3].value();
    std::memcpy(buffer.data() + i * format.size(), &index, format.size());
  }
  Accessor accessor = Accessor::over(buffer.share(), format, count);
  accessor.packed = true;
  return accessor;
}

std::vector<Accessor> decode_primitive(const Document& document, const Primitive& primitive, Allowance& allowance) {
  const Json& packing = extension(primitive.rest, kDraco);
  if (!packing.has("bufferView")) fail_damaged("it names no buffer view");
  const std::string_view payload = as_text(document.views[packing["bufferView"].id()].bytes.span());
  draco::DecoderBuffer input;
  input.Init(payload.data(), payload.size());
  draco::Decoder decoder;
  using Type = draco::GeometryAttribute;
  for (const auto type : {Type::POSITION, Type::NORMAL, Type::COLOR, Type::TEX_COORD, Type::GENERIC}) {
    decoder.SetSkipAttributeTransform(type);
  }
  const auto result = decoder.DecodeMeshFromBuffer(&input);
  if (!result.ok()) fail_damaged(result.status().error_msg_string());
  const draco::Mesh& mesh = *result.value();

  std::vector<Accessor> decoded{decode_indices(mesh, allowance)};
  for (const auto& [name, accessor] : primitive.attributes) {
    const Id unique_id = packing["attributes"][name].id();
    decoded.push_back(unique_id == kNone ? Accessor()
                                         : decode_attribute(mesh, unique_id, document.accessors[accessor], allowance));
  }
  return decoded;
}

void replace_keeping_fallback(Accessor& accessor, Accessor decoded) {
  if (!accessor.bytes.empty()) decoded.fallback = std::make_shared<const Accessor>(accessor);
  accessor = std::move(decoded);
}

Hash payload_key(const Primitive& primitive) {
  Hash key = mix(extension(primitive.rest, kDraco).hash(), primitive.indices);
  for (const auto& [name, accessor] : primitive.attributes) key = mix(mix(key, name), accessor);
  return key;
}

/// Draco rounds each component alone. Outside it, weights must add up to 1, and a tangent have that length.
void renormalize(Document& document, Id id, bool is_weights) {
  if (id == kNone) return;
  Accessor& accessor = document.accessors[id];
  const Stream source = accessor.stream;
  if (source.format.component != Component::f32 || source.format.width != 4) return;
  const Buffer buffer(sizeof(vec4) * source.count);
  bool is_off = false;
  for (size_t i = 0; i < source.count; ++i) {
    const vec4 value = source.get<4>(i);
    const float size = is_weights ? glm::dot(value, vec4(1)) : glm::length(vec3(value));
    is_off = is_off || std::abs(size - 1) > (is_weights ? 2e-7F : 5e-4F);
    store(buffer.data() + i * sizeof(vec4), !(size > 0)  ? value
                                            : is_weights ? value / size
                                                         : vec4(vec3(value) / size, value.w < 0 ? -1 : 1));
  }
  if (!is_off) return;
  Json rest = std::move(accessor.rest);
  rest.take("min");
  rest.take("max");
  accessor = Accessor::over(buffer.share(), source.format, source.count);
  accessor.rest = std::move(rest);
}

}  // namespace

void decode_draco(Document& document, Allowance& allowance) {
  std::vector<Job> jobs;
  std::vector<std::pair<Primitive*, Id>> users;
  Numbering payloads;
  for (Id mesh = 0; mesh < document.meshes.size(); ++mesh) {
    for (size_t slot = 0; slot < document.meshes[mesh].primitives.size(); ++slot) {
      Primitive& primitive = document.meshes[mesh].primitives[slot];
      if (extension(primitive.rest, kDraco).is_null()) continue;
      const auto [job, is_new] = payloads.add(payload_key(primitive));
      if (is_new) jobs.push_back({mesh, slot, {}});
      users.emplace_back(&primitive, job);
    }
  }
  parallel_for(jobs.size(), 1, [&](size_t i) {
    Job& job = jobs[i];
    within("meshes", job.mesh, [&] {
      within("primitives", job.slot, [&] {
        job.decoded = decode_primitive(document, document.meshes[job.mesh].primitives[job.slot], allowance);
      });
    });
  });

  // An accessor without data may describe several payloads; all but the first get one of their own.
  std::vector<Ids> placed(jobs.size());
  for (auto& [primitive, job] : users) {
    for (size_t k = 0; k <= primitive->attributes.size(); ++k) {
      Id& id = k == 0 ? primitive->indices : primitive->attributes[k - 1].accessor;
      if (placed[job].size() == k) {
        const Accessor& decoded = jobs[job].decoded[k];
        if (decoded.packed && (id == kNone || document.accessors[id].packed))
          id = append(document.accessors, Accessor());
        if (decoded.packed) replace_keeping_fallback(document.accessors[id], decoded);
        placed[job].push_back(id);
      }
      id = placed[job][k];
    }
    primitive->mode = Mode::triangles;
  }
}

void unpack_draco(Document& document) {
  for (Mesh& mesh : document.meshes) {
    for (Primitive& primitive : mesh.primitives) {
      if (take_extension(primitive.rest, kDraco).is_null() && !mesh.wants_draco) continue;
      if (find_attribute(primitive.attributes, "WEIGHTS_1") == kNone)
        renormalize(document, find_attribute(primitive.attributes, "WEIGHTS_0"), true);
      renormalize(document, find_attribute(primitive.attributes, "TANGENT"), false);
    }
  }
  for (Accessor& accessor : document.accessors) {
    accessor.packed = false;
    accessor.fallback.reset();
  }
}

}  // namespace muster::gltf
