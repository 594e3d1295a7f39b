#include "gltf/write.hpp"

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "gltf/container.hpp"
#include "gltf/extensions.hpp"
#include "gltf/layout.hpp"
#include "gltf/uri.hpp"
#include "image/image.hpp"

namespace muster::gltf {
namespace {

void set_id(Json& json, std::string_view key, Id id) {
  if (id != kNone) json.edit(key) = id;
}

Json named(const std::string& name, const Json& rest) {
  Json json = Json::object();
  if (!name.empty()) json.edit("name") = name;
  extend(json.edit_members(), rest.members());
  return json;
}

Json to_json(const dvec3& vector) { return Json::array({vector.x, vector.y, vector.z}); }

Json to_json(const Json& json) { return json; }

Json to_json(const Material& material) { return named(material.name, *material.body); }

Json to_json(const Node& node) {
  Json json = named(node.name, node.rest);
  set_id(json, "mesh", node.mesh);
  set_id(json, "skin", node.skin);
  set_id(json, "camera", node.camera);
  if (!node.children.empty()) json.edit("children") = Json::array_of(node.children);
  if (const Trs* trs = std::get_if<Trs>(&node.transform)) {
    const dquat& turn = trs->rotation;
    if (trs->translation != dvec3(0)) json.edit("translation") = to_json(trs->translation);
    if (turn != Trs().rotation) json.edit("rotation") = Json::array({turn.x, turn.y, turn.z, turn.w});
    if (trs->scale != dvec3(1)) json.edit("scale") = to_json(trs->scale);
  } else if (node.matrix() != dmat4(1)) {
    json.edit("matrix") = Json::array_of(std::bit_cast<std::array<double, 16>>(node.matrix()));
  }
  return json;
}

Json to_json(const Attributes& attributes) {
  Json json = Json::object();
  for (const auto& [name, accessor] : attributes) json.edit(name) = accessor;
  return json;
}

Json to_json(const Mesh& mesh) {
  Json json = named(mesh.name, mesh.rest);
  Json::Array& primitives = json.edit("primitives").edit_items();
  for (const Primitive& primitive : mesh.primitives) {
    Json& item = primitives.emplace_back(primitive.rest);
    item.edit("attributes") = to_json(primitive.attributes);
    set_id(item, "indices", primitive.indices);
    set_id(item, "material", primitive.material);
    if (primitive.mode != Mode::triangles) item.edit("mode") = static_cast<int>(primitive.mode);
    for (const Attributes& target : primitive.targets) item.edit("targets").edit_items().push_back(to_json(target));
  }
  return json;
}

bool is_quantized(std::string_view name, Format format, bool is_target) {
  if (format.component == Component::f32) return false;
  if (name == "POSITION" || name == "NORMAL" || name == "TANGENT") return true;
  const bool is_signed = format.component == Component::i8 || format.component == Component::i16;
  return name.starts_with("TEXCOORD_") && (!format.normalized || (is_signed && !is_target));
}

bool needs_quantization(const Document& document) {
  const auto any = [&](const Attributes& attributes, bool is_target) {
    return std::ranges::any_of(attributes, [&](const Attribute& attribute) {
      return is_quantized(attribute.name, document.stream(attribute.accessor).format, is_target);
    });
  };
  for (const Mesh& mesh : document.meshes) {
    for (const Primitive& primitive : mesh.primitives) {
      if (any(primitive.attributes, false)) return true;
      if (std::ranges::any_of(primitive.targets, [&](const Attributes& target) { return any(target, true); }))
        return true;
    }
  }
  return false;
}

/// Writes the collections one item at a time, and notes the extensions that they use.
class JsonBody {
 public:
  template <class T>
  void add(std::string_view key, const std::vector<T>& items) {
    if (items.empty()) return;
    body_.append(",\"").append(key).append("\":");
    for (const T& item : items) {
      const Json json = to_json(item);
      note_extensions(json);
      body_ += &item == items.data() ? '[' : ',';
      json.write(body_);
    }
    body_ += ']';
  }

  std::string finish(const Document& document, bool packs_views, std::vector<std::string>& required) {
    Json root = document.root;
    const Json declared = root.take("extensionsUsed");
    Json wanted = root.take("extensionsRequired");
    note_extensions(root);
    for (const Json& name : declared.items()) {
      if (name.is_string() && !is_known_extension(name.string())) used_.emplace(name.string());
    }
    if (packs_views) wanted.edit_items().emplace_back(document.meshopt);
    if (needs_quantization(document)) wanted.edit_items().emplace_back(*used_.emplace(kQuantization).first);
    for (const std::string& name : used_) {
      if (std::ranges::count(wanted.items(), Json(name)) > 0) required.push_back(name);
    }
    if (!used_.empty()) root.edit("extensionsUsed") = Json::array_of(used_);
    if (!required.empty()) root.edit("extensionsRequired") = Json::array_of(required);
    root.edit("asset").edit("version") = root["asset"]["version"].is_string() ? root["asset"]["version"] : Json("2.0");
    std::string json = root.dump();
    json.pop_back();
    return json + body_ + "}";
  }

 private:
  void note_extensions(const Json& json) {
    for_each_extension(json, [&](std::string_view name, const Json&) { used_.emplace(name); });
  }

  std::string body_;
  std::set<std::string> used_;
};

Path beside(const Path& model, std::string_view suffix) {
  return model.parent_path() / (model.stem().string() + std::string(suffix));
}

Json place_image(const Image& image, const Path& text_model, Layout& layout, Serialized& result) {
  Json json = image.rest;
  if (!image.tree_path.empty()) json.edit("uri") = image.uri;
  if (json.has("uri")) {
    if (!image.bytes.empty()) json.take("mimeType");
    return json;
  }
  if (const std::string_view type = image::mime_type(image::codec_of(image.bytes.span())); !type.empty()) {
    json.edit("mimeType") = type;
  }
  const std::string type(json["mimeType"].is_string() ? json["mimeType"].string() : "application/octet-stream");
  json.edit("mimeType") = type;
  if (text_model.empty()) {
    json.edit("bufferView") = layout.add_view(image.bytes);
    return json;
  }
  // Named by content, so that a new image never replaces one that another model beside this one names.
  const bool is_common = type == "image/png" || type == "image/webp" || type == "image/ktx2" || type == "image/avif";
  const Path path = beside(text_model, text(".{:012x}.{}", hash_bytes(image.bytes.span()) >> 16,
                                            is_common              ? type.substr(6)
                                            : type == "image/jpeg" ? "jpg"
                                                                   : "bin"));
  json.edit("uri") = encode_uri(path.filename().string());
  result.files.push_back({path, {image.bytes}});
  return json;
}

}  // namespace

size_t Serialized::size() const {
  size_t total = 0;
  for (const OutputFile& file : files) total += file.size();
  return total;
}

Serialized serialize(const Document& document, const Path& path) {
  const bool is_text = extension_of(path) == ".gltf";
  Serialized result;
  Layout layout = lay_out(document);
  std::vector<Json> images;
  images.reserve(document.images.size());
  for (const Image& image : document.images) {
    images.push_back(place_image(image, is_text ? path : Path(), layout, result));
  }

  std::vector<Json> buffers;
  if (layout.size > 0) buffers.push_back(Json::object({{"byteLength", layout.size}}));
  if (layout.size > 0 && is_text) {
    result.files.push_back({beside(path, ".bin"), layout.pieces});
    buffers[0].edit("uri") = encode_uri(result.files.back().path.filename().string());
  }
  if (layout.unpacked_size > 0) {
    buffers.push_back(Json::object({{"byteLength", layout.unpacked_size}}));
    edit_extension(buffers[1], document.meshopt).edit("fallback") = true;
  }

  JsonBody body;
  for (const Kind kind : kKinds) {
    with_collection(document, kind, [&](const auto& items) {
      if constexpr (requires { to_json(items[0]); }) body.add(name_of(kind), items);
    });
  }
  body.add("images", images);
  body.add("accessors", layout.accessors);
  body.add("bufferViews", layout.views);
  body.add("buffers", buffers);
  std::string json = body.finish(document, layout.unpacked_size > 0, result.required_extensions);
  result.files.push_back(
      {path, is_text ? std::vector{Bytes::from(json + "\n")} : make_glb(std::move(json), std::move(layout.pieces))});
  return result;
}

}  // namespace muster::gltf
