#include "gltf/write.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "base/error.hpp"
#include "gltf/container.hpp"
#include "gltf/extensions.hpp"
#include "gltf/foreign.hpp"
#include "gltf/layout.hpp"
#include "gltf/links.hpp"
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
  /// Changes a URI wherever an unknown extension has it.
  void rename(std::string from, std::string to) { renamed_.emplace_back(std::move(from), std::move(to)); }

  template <class T>
  void add(std::string_view key, const std::vector<T>& items) {
    if (items.empty()) return;
    body_.append(",\"").append(key).append("\":");
    for (const T& item : items) {
      Json json = to_json(item);
      note_extensions(json);
      body_ += &item == items.data() ? '[' : ',';
      json.write(body_);
    }
    body_ += ']';
  }

  std::string finish(const Document& document, bool packs_views, Serialized& result) {
    std::vector<std::string>& required = result.required_extensions;
    Json root = document.root;
    const Json declared = root.take("extensionsUsed");
    Json wanted = root.take("extensionsRequired");
    if (Json links = links_of(document); !links.is_null()) edit_asset_extras(root).edit(kLinks) = std::move(links);
    note_extensions(root);
    for (const Json& name : declared.items()) {
      if (name.is_string() && !is_known_extension(name.string())) used_.emplace(name.string());
    }
    if (document.has_undeclared_transforms) used_.erase(std::string(kTextureTransform));
    if (std::ranges::any_of(document.accessors, [](const Accessor& each) { return each.packed && !each.fallback; }))
      wanted.edit_items().emplace_back(kDraco);
    if (packs_views) wanted.edit_items().emplace_back(document.meshopt);
    if (needs_quantization(document)) wanted.edit_items().emplace_back(*used_.emplace(kQuantization).first);
    for (const std::string& name : used_) {
      if (std::ranges::count(wanted.items(), Json(name)) > 0) required.push_back(name);
    }
    result.used_extensions.assign(used_.begin(), used_.end());
    if (!used_.empty()) root.edit("extensionsUsed") = Json::array_of(used_);
    if (!required.empty()) root.edit("extensionsRequired") = Json::array_of(required);
    root.edit("asset").edit("version") = root["asset"]["version"].is_string() ? root["asset"]["version"] : Json("2.0");
    std::string json = root.dump();
    json.pop_back();
    return json + body_ + "}";
  }

 private:
  void rename_uris(Json& json) const {
    for (size_t i = 0; i < json.items().size(); ++i) rename_uris(json.edit_items()[i]);
    for (size_t i = 0; i < json.members().size(); ++i) {
      auto& [key, value] = json.edit_members()[i];
      if (key != "extensions" && key != "extras") rename_uris(value);
      for (size_t k = 0; key == "extensions" && k < renamed_.size(); ++k)
        replace_string(value, renamed_[k].first, renamed_[k].second);
    }
  }

  void note_extensions(Json& json) {
    if (!renamed_.empty()) rename_uris(json);
    for_each_extension(json, [&](std::string_view name, const Json&) { used_.emplace(name); });
  }

  std::string body_;
  std::set<std::string> used_;
  std::vector<std::pair<std::string, std::string>> renamed_;
};

/// Names the files that go beside a model.
class SideFiles {
 public:
  SideFiles(const Destination& destination, std::vector<OutputFile>& files)
      : destination_(destination), files_(files) {}

  /// Adds a file under `name`, or if that is taken, under a numbered one. Returns the name that it got.
  Path add(const Path& name, const std::vector<Bytes>& pieces) {
    for (int number = 0;; ++number) {
      Path tried = name;
      if (number > 0) tried.replace_filename(text("{}-{}{}", name.stem().string(), number, name.extension().string()));
      OutputFile file{destination_.path.parent_path() / tried, pieces};
      if (!tried_.insert(tried).second || (destination_.claim && !destination_.claim(file))) continue;
      files_.push_back(std::move(file));
      return tried;
    }
  }

  /// Adds a file that is named after the model, and returns its URI.
  std::string add_own(const std::string& suffix, const std::vector<Bytes>& pieces) {
    return encode_uri(add(destination_.path.stem().string() + suffix, pieces).string());
  }

 private:
  const Destination& destination_;
  std::vector<OutputFile>& files_;
  std::set<Path> tried_;
};

/// Each keeps its place relative to the model, unless that is outside the model's folder.
void place_side_files(const Document& document, SideFiles& side_files, JsonBody& body) {
  for (const SideFile& file : document.side_files) {
    if (file.is_copied) continue;
    const Path named = Path(names_in_uri(file.uri).front()).lexically_normal();
    const Path placed = side_files.add(is_inside(named, ".") ? named : named.filename(), {file.bytes});
    if (placed != named) body.rename(file.uri, encode_uri(placed.generic_string()));
  }
}

/// Images over the same bytes are one to three.js, and stay so.
std::vector<Json> place_images(const Document& document, bool is_text, Layout& layout, SideFiles& side_files) {
  std::vector<Json> images;
  std::map<std::pair<const uint8_t*, size_t>, Json> places;
  for (const Image& image : document.images) {
    Json& json = images.emplace_back(image.rest);
    if (!image.tree_path.empty()) json.edit("uri") = image.uri;
    if (json.has("uri")) {
      if (!image.bytes.empty()) json.take("mimeType");
      continue;
    }
    const image::FileType type = image::file_type(image.bytes.span());
    if (!type.mime.empty() || !json["mimeType"].is_string())
      json.edit("mimeType") = type.mime.empty() ? "application/octet-stream" : type.mime;
    Json& place = places[{image.bytes.data(), image.bytes.size()}];
    const std::optional<Layout::Place> pinned = layout.find_pinned(image.bytes);
    if (pinned && pinned->is_whole) {
      place = pinned->view;
    } else if (place.is_null() && is_text) {
      // Named by content, so that a run that changes nothing else changes no name.
      place = side_files.add_own(text(".{:012x}{}", hash_bytes(image.bytes.span()) >> 16, type.suffix), {image.bytes});
    } else if (place.is_null()) {
      place = layout.add_view(image.bytes);
    }
    json.edit(place.is_string() ? "uri" : "bufferView") = place;
  }
  return images;
}

}  // namespace

size_t Serialized::size() const {
  size_t total = 0;
  for (const OutputFile& file : files) total += file.size();
  return total;
}

Serialized serialize_to(const Document& document, const Destination& destination) {
  const bool is_text = destination.is_text;
  Serialized result;
  SideFiles side_files(destination, result.files);
  JsonBody body;
  if (!destination.path.empty()) place_side_files(document, side_files, body);
  Layout layout = lay_out(document);
  const std::vector<Json> images = place_images(document, is_text, layout, side_files);

  std::vector<Json> buffers;
  if (layout.size > 0) buffers.push_back(Json::object({{"byteLength", layout.size}}));
  if (layout.size > 0 && is_text) buffers[0].edit("uri") = side_files.add_own(".bin", layout.pieces);
  if (layout.unpacked_size > 0) {
    buffers.push_back(Json::object({{"byteLength", layout.unpacked_size}}));
    edit_extension(buffers[1], document.meshopt).edit("fallback") = true;
  }

  for (const Kind kind : kKinds) {
    with_collection(document, kind, [&](const auto& items) {
      if constexpr (requires { to_json(items[0]); }) body.add(name_of(kind), items);
    });
  }
  body.add("images", images);
  body.add("accessors", layout.accessors);
  body.add("bufferViews", layout.views);
  body.add("buffers", buffers);
  std::string json = body.finish(document, layout.unpacked_size > 0, result);
  result.files.push_back({destination.path, is_text ? std::vector{Bytes::from(json + "\n")}
                                                    : make_glb(std::move(json), std::move(layout.pieces))});
  return result;
}

}  // namespace muster::gltf
