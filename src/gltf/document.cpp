#include "gltf/document.hpp"

#include <algorithm>
#include <charconv>

namespace muster::gltf {

std::string_view name_of(Kind kind) {
  static constexpr PerKind<std::string_view> kNames{{"", "scenes", "animations", "nodes", "cameras", "skins", "meshes",
                                                     "materials", "textures", "samplers", "images", "accessors",
                                                     "bufferViews"}};
  return kNames[kind];
}

Accessor Accessor::over(Bytes bytes, Format format, size_t count, size_t stride) {
  Accessor accessor;
  accessor.stream = {bytes.data(), static_cast<uint32_t>(count),
                     static_cast<uint32_t>(stride > 0 ? stride : format.size()), format};
  accessor.bytes = std::move(bytes);
  return accessor;
}

std::string_view type_of(Format format) {
  static constexpr std::array<std::string_view, 4> kVectors = {"SCALAR", "VEC2", "VEC3", "VEC4"};
  static constexpr std::array<std::string_view, 4> kMatrices = {"", "MAT2", "MAT3", "MAT4"};
  return (format.columns == 1 ? kVectors : kMatrices)[format.width - 1];
}

Accessor index_accessor(const Ids& indices, size_t vertices) {
  const Format format = index_format(vertices);
  Bytes bytes = format.component == Component::u32 ? Bytes::from(indices)
                                                   : Bytes::from(std::vector<uint16_t>(indices.begin(), indices.end()));
  return Accessor::over(std::move(bytes), format, indices.size());
}

Accessor gathered(Accessor source, const Ids& vertices) {
  const Stream from = source.stream;
  const size_t size = from.format.size();
  const size_t stride = round_up(size, 4);
  const Buffer buffer = Buffer::zeroed(stride * vertices.size());
  for (size_t i = 0; i < vertices.size(); ++i) std::memcpy(buffer.data() + i * stride, from.at(vertices[i]), size);
  source.bytes = buffer.share();
  source.stream = Accessor::over(source.bytes, from.format, vertices.size(), stride).stream;
  return source;
}

Id find_attribute(const Attributes& attributes, std::string_view name) {
  const auto found = std::ranges::find(attributes, name, &Attribute::name);
  return found == attributes.end() ? kNone : found->accessor;
}

Id set_number(std::string_view name, std::string_view prefix) {
  Id number = kNone;
  if (name.starts_with(prefix)) std::from_chars(name.data() + prefix.size(), name.data() + name.size(), number);
  return number;
}

dmat4 Node::matrix() const {
  const Trs* trs = std::get_if<Trs>(&transform);
  return trs != nullptr ? trs->matrix() : std::get<dmat4>(transform);
}

Material Material::from(Json body, std::string name) {
  body.edit_members();
  return {std::move(name), std::make_shared<const Json>(std::move(body))};
}

size_t Document::count(Kind kind) const {
  size_t size = 1;
  with_collection(*this, kind, [&](const auto& items) { size = items.size(); });
  return size;
}

const Json& Document::material_body(Id material) const {
  static const Json empty = Json::object();
  return material == kNone ? empty : *materials[material].body;
}

bool Document::declares_extension(std::string_view name) const {
  return std::ranges::count(root["extensionsUsed"].items(), Json(name)) > 0;
}

bool Document::requires_extension(std::string_view name) const {
  return std::ranges::count(root["extensionsRequired"].items(), Json(name)) > 0;
}

void Document::require_extension(std::string_view name) {
  if (!requires_extension(name)) root.edit("extensionsRequired").edit_items().emplace_back(name);
}

bool has_bounding_vertices(const Document& document, const Primitive& primitive) {
  const Stream indices = document.stream(primitive.indices);
  const Stream joints = document.stream(primitive, "JOINTS_0");
  for (size_t i = 0; joints && i < indices.count; ++i) {
    if (indices.index(i) + 1 == joints.count) return false;
  }
  return joints && indices;
}

Json take_extension(Json& owner, std::string_view name) {
  Json* extensions = owner.find("extensions");
  if (extensions == nullptr) return {};
  Json taken = extensions->take(name);
  owner.drop_if_empty("extensions");
  return taken;
}

}  // namespace muster::gltf
