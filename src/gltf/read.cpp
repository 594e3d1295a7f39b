#include "gltf/read.hpp"

#include <algorithm>
#include <map>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "gltf/allowance.hpp"
#include "gltf/container.hpp"
#include "gltf/draco.hpp"
#include "gltf/extensions.hpp"
#include "gltf/foreign.hpp"
#include "gltf/links.hpp"
#include "gltf/meshopt.hpp"
#include "gltf/repair.hpp"
#include "gltf/validate.hpp"
#include "image/ktx2/ktx2.hpp"

namespace muster::gltf {
namespace {

Parsed parse_checked(const Container& container) {
  Parsed parsed = parse(container.json, container.readable);
  const Json& root = parsed.document.root;
  const Json& version = root["asset"]["version"];
  if (root.has("geometricError")) fail("this is a tileset, not a model");
  if (!root.has("asset") && !root.has("shaders")) fail("this JSON is not glTF: it has no \"asset\"");
  if (!(version.is_string() ? version.string().starts_with('2') : version.is_number() && version.number() == 2)) {
    throw Error("this is not glTF 2.0", "convert it, for example with gltf-pipeline").inside("asset.version");
  }
  for (const Kind kind : kKinds) {
    if (kind != Kind::root && root.has(name_of(kind))) throw Error("expected an array").inside(name_of(kind));
  }
  return parsed;
}

Bytes slice_of(const Bytes& bytes, size_t offset, size_t length, std::string_view whole) {
  if (offset > bytes.size() || length > bytes.size() - offset) {
    fail("bytes {} to {} are past the end of its {}, which has {}", offset, offset + length, whole, bytes.size());
  }
  return bytes.slice(offset, length);
}

void add_scene_of_roots(Document& document) {
  Ids roots = all_ids(document.nodes.size());
  for (const Node& node : document.nodes) {
    for (const Id child : node.children) roots[child] = kNone;
  }
  std::erase(roots, kNone);
  document.root.edit("scene") = append(document.scenes, Json::object({{"nodes", Json::array_of(roots)}}));
}

bool has_undeclared_transforms(const Document& document) {
  bool is_used = false;
  for (size_t i = 0; !document.textures.empty() && i < document.materials.size(); ++i) {
    for_each_extension(*document.materials[i].body,
                       [&](std::string_view name, const Json&) { is_used = is_used || name == kTextureTransform; });
  }
  return is_used && !document.declares_extension(kTextureTransform);
}

size_t to_size(const Json& number) { return static_cast<size_t>(std::max<int64_t>(number.integer(), 0)); }

/// Attaches bytes to a parsed asset: buffers, then views, then accessors and images.
class Loader {
 public:
  Loader(Parsed& parsed, const Location& location, UnusedItems& unused)
      : parsed_(parsed), document_(parsed.document), location_(location), unused_(unused) {}

  void load_buffers(const Bytes& binary) {
    for (size_t i = 0; i < parsed_.buffers.size(); ++i) {
      within("buffers", i, [&] {
        const Json& buffer = parsed_.buffers[i];
        const bool is_fallback = meshopt_extension(buffer)["fallback"].boolean();
        buffers_.push_back(buffer.has("uri") && !is_fallback ? load_uri(buffer["uri"]) : i == 0 ? binary : Bytes());
      });
    }
  }

  void load_external_images() {
    for (size_t i = 0; i < document_.images.size(); ++i) {
      load_item(Kind::image, i, [&] {
        Image& image = document_.images[i];
        const Json& uri = image.rest["uri"];
        if (uri.is_null() || is_remote_uri(uri.string())) return;
        image.bytes = load_uri(uri);
        if (image.bytes.empty()) throw Error("the image is empty", "save it again");
        if (is_data_uri(uri.string())) {
          // three.js takes equal URIs for one image, and so do we.
          image.bytes = data_images_.try_emplace(hash_of(uri.string()), image.bytes).first->second;
          const std::string_view type = uri.string().substr(5, uri.string().find_first_of(";,") - 5);
          if (!image.rest.has("mimeType") && type.starts_with("image/"))
            image.rest.edit("mimeType") = std::string(type);
        } else {
          image.uri = image.rest["uri"].string();
        }
        image.rest.take("uri");
      });
    }
  }

  /// A "uri" must lead to a file. Any other string counts as one only if it does.
  void load_side_files() {
    if (location_.folder.empty() && location_.unwritten.empty()) return;
    Numbering seen;
    for_each_foreign_extension(document_, [&](Kind, Id, std::string_view name, const Json& body) {
      for_each_string(body, [&](std::string_view key, std::string_view uri) {
        if (uri.empty() || is_data_uri(uri) || is_remote_uri(uri) || seen.find(hash_of(uri)) != kNone) return;
        if (key != "uri" && extension_of(uri).size() < 2) return;
        if ((key != "uri" || location_.skips_lost_side_files) && !names_a_file(location_, uri)) return;
        seen.add(hash_of(uri));
        document_.side_files.push_back({std::string(uri), within(name, [&] { return load_uri(uri); })});
      });
    });
  }

  // An asset holds its schema or names it, never both; the object table needs to add a class.
  void inline_schema() {
    const Json& uri = extension(document_.root, kMetadata)["schemaUri"];
    if (!uri.is_string() || is_remote_uri(uri.string())) return;
    Json& metadata = edit_extension(document_.root, kMetadata);
    within("extensions.EXT_structural_metadata.schemaUri", [&] {
      const Bytes schema = load_uri(metadata.take("schemaUri"));
      metadata.edit("schema") = Json::parse(open_container(schema).json);
    });
  }

  void attach_views(Allowance& allowance) {
    for (const View& view : document_.views) {
      if (extension(view.rest, kMeshopt).is_object() && document_.meshopt.empty()) document_.meshopt = kMeshopt;
      if (extension(view.rest, kMeshoptKhr).is_object()) document_.meshopt = kMeshoptKhr;
    }
    parallel_for(document_.views.size(), document_.meshopt.empty() ? SIZE_MAX : 1, [&](size_t i) {
      within("bufferViews", i, [&] { attach_view(document_.views[i], parsed_.views[i], allowance); });
    });
  }

  void attach_images() {
    for (size_t i = 0; i < document_.images.size(); ++i) {
      load_item(Kind::image, i, [&] {
        Image& image = document_.images[i];
        const Id id = image.rest.take("bufferView").id();
        if (image.bytes.empty() && image.rest.has("uri")) return;
        if (image.bytes.empty()) image.bytes = view(id).bytes;
        if (image.bytes.empty()) throw Error("the image is empty", "export the model again");
        if (image::codec_of(image.bytes.span()) == image::Codec::ktx2) image::ktx2::check_layout(image.bytes.span());
      });
    }
  }

  /// Draco fills the accessors that have no view, so those come after it.
  void attach_accessors(bool with_views, Allowance& allowance) {
    for (size_t i = 0; i < parsed_.accessors.size(); ++i) {
      Accessor& accessor = document_.accessors[i];
      if (accessor.packed || (parsed_.accessors[i].view != kNone) != with_views) continue;
      load_item(Kind::accessor, i, [&] {
        attach_accessor(accessor, parsed_.accessors[i], allowance);
        if (!with_views) keep_stated_bounds(accessor, parsed_.accessors[i]);
        if (!accessor.rest.has("sparse")) return;
        within("sparse", [&] { apply_sparse(accessor, accessor.rest.take("sparse"), allowance); });
      });
    }
  }

 private:
  template <class Load>
  void load_item(Kind kind, size_t id, const Load& load) {
    unused_.tolerate(kind, id, [&] { within(name_of(kind), id, load); });
  }

  /// An unknown extension may supply the data of an accessor that has no view.
  void keep_stated_bounds(Accessor& accessor, const AccessorLocation& location) const {
    if (location.min.empty() || location.max.empty() ||
        std::ranges::all_of(document_.foreign.owners.values, &Ids::empty))
      return;
    accessor.rest.edit("min") = Json::parse(location.min);
    accessor.rest.edit("max") = Json::parse(location.max);
  }

  Bytes load_uri(const Json& uri) {
    return within("uri", [&] {
      if (is_data_uri(uri.string())) return decode_data_uri(uri.string());
      if (const auto found = location_.unwritten.find(uri.string()); found != location_.unwritten.end())
        return found->second;
      const Path path = resolve_uri(location_, uri.string());
      const auto [file, is_new] = files_.try_emplace(path);
      if (is_new) {
        document_.source_files.emplace_back(path);
        file->second = read_file(path);
        refuse_failed_download(as_text(file->second.span()), text("\"{}\"", uri.string()));

        document_.source_bytes += file->second.size();
      }
      return file->second;
    });
  }

  Bytes slice_of_buffer(Id id, size_t offset, size_t length) const {
    if (id >= buffers_.size()) fail("it names no buffer that exists");
    const Json& declared = parsed_.buffers[id];
    const size_t size = buffers_[id].size();
    // A buffer that overstates its length does no harm until a view reaches past the end.
    if (offset + length > size && to_size(declared["byteLength"]) > size) {
      const std::string_view uri = declared["uri"].string();
      const std::string name = uri.empty() || is_data_uri(uri) ? text("buffers[{}]", id) : text("\"{}\"", uri);
      if (uri.empty() && size == 0) throw Error(name + " has no data and no URI", "export the model again");
      throw Error(
          text("{} is cut short: it should hold {} bytes and has {}", name, to_size(declared["byteLength"]), size),
          "export or download it again");
    }
    return slice_of(buffers_[id], offset, length, "buffer");
  }

  const View& view(Id id) const {
    if (id >= document_.views.size()) throw Error("it names no buffer view that exists").inside("bufferView");
    return document_.views[id];
  }

  void attach_view(View& view, const ViewLocation& location, Allowance& allowance) const {
    if (const Json& packing = meshopt_extension(view.rest); packing.is_object()) {
      const Bytes packed =
          slice_of_buffer(packing["buffer"].id(), to_size(packing["byteOffset"]), to_size(packing["byteLength"]));
      decode_meshopt(packed.span(), packing, allowance, view);
      take_extension(view.rest, kMeshopt);
      take_extension(view.rest, kMeshoptKhr);
      return;
    }
    for (const auto& [name, body] : view.rest["extensions"].members()) {
      if (!document_.requires_extension(name)) continue;
      throw Error(text("the data needs {}, which muster cannot decode", name), "export without it");
    }
    view.bytes = slice_of_buffer(location.buffer, location.offset, location.length);
  }

  void attach_accessor(Accessor& accessor, const AccessorLocation& location, Allowance& allowance) const {
    Stream& stream = accessor.stream;
    const size_t size = stream.format.size();
    if (location.view == kNone || stream.count == 0) {
      static constexpr std::array<uint8_t, 64> kZeros{};
      allowance.spend(size * stream.count);
      stream.data = kZeros.data();
      accessor.sparse = true;
      return;
    }
    const View& source = view(location.view);
    if (source.stride > 0 && source.stride < size)
      fail("its view's stride of {} is less than an element", source.stride);
    stream.stride = source.stride > 0 ? source.stride : static_cast<uint32_t>(size);
    accessor.bytes =
        slice_of(source.bytes, location.offset, size_t{stream.stride} * (stream.count - 1) + size, "buffer view");
    stream.data = accessor.bytes.data();
    accessor.step = source.step;
  }

  void apply_sparse(Accessor& accessor, const Json& sparse, Allowance& allowance) const {
    const Stream base = accessor.stream;
    const size_t size = base.format.size();
    const Id count = sparse["count"].id(0);
    const Id code = sparse["indices"]["componentType"].id();
    if (code != 5121 && code != 5123 && code != 5125) fail("the indices are not unsigned integers");
    const Format index_format{static_cast<Component>(code)};
    const auto part = [&](std::string_view key, size_t element) {
      return within(key, [&] {
        return slice_of(view(sparse[key]["bufferView"].id()).bytes, to_size(sparse[key]["byteOffset"]), element * count,
                        "buffer view");
      });
    };
    const Accessor indices = Accessor::over(part("indices", index_format.size()), index_format, count);
    const Bytes values = part("values", size);
    if (base.stride > 0) allowance.spend(size * base.count);
    const Buffer dense(size * base.count);
    for (size_t i = 0; i < base.count; ++i) std::memcpy(dense.data() + i * size, base.at(i), size);
    for (size_t i = 0; i < count; ++i) {
      const size_t index = indices.stream.index(i);
      if (index >= base.count) fail("index {} is past the accessor's {} elements", index, base.count);
      std::memcpy(dense.data() + index * size, values.data() + i * size, size);
    }
    accessor.bytes = dense.share();
    accessor.stream = {dense.data(), base.count, static_cast<uint32_t>(size), base.format};
    accessor.sparse = true;
  }

  Parsed& parsed_;
  Document& document_;
  const Location& location_;
  UnusedItems& unused_;
  std::vector<Bytes> buffers_;
  std::map<Path, Bytes> files_;
  std::map<Hash, Bytes> data_images_;
};

}  // namespace

Parsed read_json(const Bytes& file) { return parse_checked(open_container(file)); }

Document read(const Bytes& file, const Location& location) {
  const Container container = open_container(file);
  Parsed parsed = parse_checked(container);
  Document& document = parsed.document;
  document.source_bytes = file.size();
  repair_references(document);
  document.foreign = find_foreign(document, parsed.buffers);
  document.has_undeclared_transforms = has_undeclared_transforms(document);
  UnusedItems unused(document);
  check_references(document, unused);
  unused.clear_broken(document);

  Loader loader(parsed, location, unused);
  loader.load_buffers(container.binary);
  loader.load_external_images();
  loader.load_side_files();
  loader.inline_schema();
  Allowance allowance(document.source_bytes);
  loader.attach_views(allowance);
  loader.attach_images();
  file_images_by_content(document);
  loader.attach_accessors(true, allowance);
  decode_draco(document, allowance);
  loader.attach_accessors(false, allowance);
  unused.clear_broken(document);
  check_contents(document, unused);
  unused.clear_broken(document);
  read_links(document);
  if (document.scenes.empty() && !document.nodes.empty()) add_scene_of_roots(document);
  return std::move(document);
}

Document read(const Path& path, const Path& root) {
  return in_file(path.string(), [&] { return read(read_file(path), Location::of_file(path, root)); });
}

}  // namespace muster::gltf
