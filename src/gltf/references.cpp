#include "gltf/references.hpp"

#include <charconv>

#include "base/error.hpp"
#include "gltf/extensions.hpp"

namespace muster::gltf {
namespace {

/// An index at `path` in the JSON of an `owner` points into `target`. A `*` matches any item, or any part of a key.
/// The root as a target marks a JSON pointer. Paths of meshes start at the primitive.
struct Rule {
  Kind owner;
  std::string_view path;
  Kind target;
};

constexpr auto kRules = std::to_array<Rule>({
    {Kind::root, "scene", Kind::scene},
    {Kind::root, "extensions/EXT_structural_metadata/propertyTables/*/properties/*/values", Kind::view},
    {Kind::root, "extensions/EXT_structural_metadata/propertyTables/*/properties/*/*Offsets", Kind::view},
    {Kind::root, "extensions/EXT_structural_metadata/propertyTextures/*/properties/*/index", Kind::texture},
    {Kind::scene, "nodes/*", Kind::node},
    {Kind::animation, "channels/*/target/node", Kind::node},
    {Kind::animation, "channels/*/target/extensions/KHR_animation_pointer/pointer", Kind::root},
    {Kind::animation, "samplers/*/input", Kind::accessor},
    {Kind::animation, "samplers/*/output", Kind::accessor},
    {Kind::node, "extensions/EXT_mesh_gpu_instancing/attributes/*", Kind::accessor},
    {Kind::skin, "inverseBindMatrices", Kind::accessor},
    {Kind::skin, "skeleton", Kind::node},
    {Kind::skin, "joints/*", Kind::node},
    {Kind::mesh, "extensions/KHR_draco_mesh_compression/bufferView", Kind::view},
    {Kind::mesh, "extensions/KHR_materials_variants/mappings/*/material", Kind::material},
    {Kind::mesh, "extensions/EXT_mesh_features/featureIds/*/texture/index", Kind::texture},
    {Kind::material, "*Texture/index", Kind::texture},
    {Kind::material, "pbrMetallicRoughness/*Texture/index", Kind::texture},
    {Kind::material, "extensions/KHR_materials_*/*Texture/index", Kind::texture},
    {Kind::texture, "source", Kind::image},
    {Kind::texture, "sampler", Kind::sampler},
    {Kind::texture, "extensions/EXT_texture_webp/source", Kind::image},
    {Kind::texture, "extensions/EXT_texture_avif/source", Kind::image},
    {Kind::texture, "extensions/KHR_texture_basisu/source", Kind::image},
    {Kind::texture, "extensions/MSFT_texture_dds/source", Kind::image},
});

bool matches(std::string_view pattern, std::string_view key) {
  if (pattern.starts_with('*')) return key.ends_with(pattern.substr(1));
  if (pattern.ends_with('*')) return key.starts_with(pattern.substr(0, pattern.size() - 1));
  return pattern == key;
}

const Json::Array& items_of(const Json& json) { return json.items(); }
Json::Array& items_of(Json& json) { return json.edit_items(); }
const Json::Object& members_of(const Json& json) { return json.members(); }
Json::Object& members_of(Json& json) { return json.edit_members(); }

template <class AnyJson, class Leaf>
void walk(AnyJson& json, std::string_view path, const Leaf& leaf) {
  if (path.empty()) {
    leaf(json);
    return;
  }
  const size_t slash = path.find('/');
  const std::string_view head = path.substr(0, slash);
  const std::string_view tail = slash == std::string_view::npos ? "" : path.substr(slash + 1);
  if (json.is_array() && head == "*") {
    size_t index = 0;
    for (auto& item : items_of(json)) {
      within("", index++, [&] {
        if (item.is_null()) fail("expected a value, found null");
        walk(item, tail, leaf);
      });
    }
  } else if (json.is_object()) {
    for (auto& member : members_of(json)) {
      if (!matches(head, member.first) || member.second.is_null()) continue;
      within(member.first, [&] { walk(member.second, tail, leaf); });
    }
  }
}

/// Reads a const document, and rewrites a mutable one.
template <class AnyDocument, class Visit>
class Visitor {
 public:
  Visitor(AnyDocument& document, Kind kind, const Visit& visit) : document_(document), kind_(kind), visit_(visit) {}

  void run(Id owner) const {
    if (kind_ == Kind::root) json(document_.root);
    with_collection(document_, kind_, [&](auto& items) { within(name_of(kind_), owner, [&] { item(items[owner]); }); });
  }

 private:
  static constexpr bool kRewrites = !std::is_const_v<AnyDocument>;
  template <class T>
  using Ref = std::conditional_t<kRewrites, T&, const T&>;

  void id(Kind target, Ref<Id> value) const {
    if constexpr (kRewrites) {
      value = visit_(target, value);
    } else {
      visit_(target, value);
    }
  }

  void field(std::string_view key, Kind target, Ref<Id> value) const {
    if (value != kNone) within(key, [&] { id(target, value); });
  }

  void leaf(Kind target, Ref<Json> value) const {
    if (target != Kind::root) {
      std::remove_reference_t<Ref<Id>> index = value.id();
      id(target, index);
      if constexpr (kRewrites) value = index;
    } else if (auto pointer = parse_pointer(value.string())) {
      id(pointer->kind, pointer->id);
      if constexpr (kRewrites) value = text("/{}/{}{}", name_of(pointer->kind), pointer->id, pointer->tail);
    }
  }

  void json(Ref<Json> owner) const {
    if (owner.is_null()) return;
    for (const Rule& rule : kRules) {
      if (rule.owner == kind_) walk(owner, rule.path, [&](Ref<Json> value) { leaf(rule.target, value); });
    }
  }

  void attributes(Ref<Attributes> list) const {
    for (auto& attribute : list) field(attribute.name, Kind::accessor, attribute.accessor);
  }

  void primitive(Ref<Primitive> owner) const {
    within("attributes", [&] { attributes(owner.attributes); });
    for (size_t i = 0; i < owner.targets.size(); ++i) within("targets", i, [&] { attributes(owner.targets[i]); });
    field("indices", Kind::accessor, owner.indices);
    field("material", Kind::material, owner.material);
    json(owner.rest);
  }

  void item(Ref<Json> owner) const { json(owner); }
  void item(Ref<Image> /*owner*/) const {}
  void item(Ref<Accessor> /*owner*/) const {}
  void item(Ref<View> /*owner*/) const {}

  void item(Ref<Node> node) const {
    field("mesh", Kind::mesh, node.mesh);
    field("skin", Kind::skin, node.skin);
    field("camera", Kind::camera, node.camera);
    for (size_t i = 0; i < node.children.size(); ++i) within("children", i, [&] { id(Kind::node, node.children[i]); });
    json(node.rest);
  }

  void item(Ref<Mesh> mesh) const {
    for (size_t i = 0; i < mesh.primitives.size(); ++i) within("primitives", i, [&] { primitive(mesh.primitives[i]); });
  }

  void item(Ref<Material> material) const {
    if constexpr (kRewrites) {
      Json body = *material.body;
      json(body);
      if (body != *material.body) material.body = std::make_shared<const Json>(std::move(body));
    } else {
      json(*material.body);
    }
  }

  AnyDocument& document_;
  Kind kind_;
  const Visit& visit_;
};

}  // namespace

void for_each_reference(const Document& document, Kind kind, Id owner, const std::function<void(Kind, Id)>& visit) {
  Visitor(document, kind, visit).run(owner);
}

void rewrite_references(Document& document, Kind kind, Id owner, const std::function<Id(Kind, Id)>& renumber) {
  Visitor(document, kind, renumber).run(owner);
}

std::optional<Pointer> parse_pointer(std::string_view pointer) {
  if (!pointer.starts_with('/')) return std::nullopt;
  const size_t slash = pointer.find('/', 1);
  if (slash == std::string_view::npos) return std::nullopt;
  for (const Kind kind : kKinds) {
    if (kind == Kind::root || name_of(kind) != pointer.substr(1, slash - 1)) continue;
    Id id = 0;
    const auto [end, code] = std::from_chars(pointer.data() + slash + 1, pointer.data() + pointer.size(), id);
    if (code == std::errc()) return Pointer{kind, id, pointer.substr(static_cast<size_t>(end - pointer.data()))};
  }
  return std::nullopt;
}

std::optional<Pointer> channel_target(const Json& channel) {
  const Json& target = channel["target"];
  if (target.has("node")) return Pointer{Kind::node, target["node"].id(), target["path"].string()};
  auto pointer = parse_pointer(extension(target, kAnimationPointer)["pointer"].string());
  if (pointer && !pointer->tail.empty()) pointer->tail.remove_prefix(1);
  return pointer;
}

}  // namespace muster::gltf
