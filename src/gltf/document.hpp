#pragma once

// A glTF asset. Only what passes edit is typed; the rest stays JSON, so nothing unknown is lost. Ids are stable:
// passes append and detach, and `compact` drops and renumbers once, before writing.

#include <algorithm>
#include <array>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/bytes.hpp"
#include "base/file.hpp"
#include "base/grouping.hpp"
#include "base/json.hpp"
#include "base/math.hpp"
#include "base/stream.hpp"
#include "image/resize.hpp"

namespace muster::gltf {

/// The collections. Apart from animation pointers and the node graph, each refers only to later ones.
enum class Kind : uint8_t {
  root,
  scene,
  animation,
  node,
  camera,
  skin,
  mesh,
  material,
  texture,
  sampler,
  image,
  accessor,
  view
};
inline constexpr std::array kKinds = {Kind::root,  Kind::scene,    Kind::animation, Kind::node,    Kind::camera,
                                      Kind::skin,  Kind::mesh,     Kind::material,  Kind::texture, Kind::sampler,
                                      Kind::image, Kind::accessor, Kind::view};

/// The collection's key in a glTF file.
std::string_view name_of(Kind kind);

template <class T>
struct PerKind {
  std::array<T, kKinds.size()> values{};

  T& operator[](Kind kind) { return values[static_cast<size_t>(kind)]; }
  const T& operator[](Kind kind) const { return values[static_cast<size_t>(kind)]; }
};

/// Accessors and images own their bytes, so a view stays in the document only if an extension names it.
struct View {
  Bytes bytes;
  uint32_t stride = 0;
  double step = 0;  ///< of the meshopt filter that it was stored with
  Json rest;
};

struct Accessor {
  Bytes bytes;  ///< keeps `stream` alive
  Stream stream;
  double step = 0;                ///< the grid that compression left floats on; 0 if they are exact
  bool has_finer_values = false;  ///< some are on halves, quarters and so on of `step`, and must stay so
  bool bounded = false;           ///< written with min and max
  bool has_own_view = false;      ///< written to a buffer view of its own
  bool sparse = false;            ///< written sparse, if that is smaller
  bool is_direction = false;  ///< holds unit vectors that may be stored a step off, in the form that compresses best
  uint8_t filter_bits = 0;    ///< if set, meshopt may store its directions, or else its quaternions, in this many bits
  bool packed = false;        ///< stored inside a Draco payload
  std::shared_ptr<const Accessor> fallback;  ///< of a packed one: what viewers without Draco read
  Json rest;

  static Accessor over(Bytes bytes, Format format, size_t count, size_t stride = 0);
  /// A step so fine that codecs store the floats exactly.
  static constexpr double kExactStep = 1e-35;

  /// The distance between neighbouring values, from either the format or compression.
  double precision() const { return step > 0 ? step : stream.format.step(); }
};

/// In 16 bits where they fit; an index never holds its type's largest value.
inline Format index_format(size_t vertices) { return {vertices <= UINT16_MAX ? Component::u16 : Component::u32}; }
Accessor index_accessor(const Ids& indices, size_t vertices);

/// The elements of `source` at `vertices`, in that order. Each starts at a multiple of 4 bytes.
Accessor gathered(Accessor source, const Ids& vertices);

/// The "type" of an accessor with this format.
std::string_view type_of(Format format);

struct Attribute {
  std::string name;
  Id accessor = kNone;
};
using Attributes = std::vector<Attribute>;

Id find_attribute(const Attributes& attributes, std::string_view name);
inline std::string uv_attribute(size_t set) { return "TEXCOORD_" + std::to_string(set); }
/// The number that ends a name such as "TEXCOORD_2"; kNone if it has another prefix.
Id set_number(std::string_view name, std::string_view prefix);
/// Feature ids and batch ids, which must stay whole numbers.
inline bool is_id_attribute(std::string_view name) { return name.starts_with("_FEATURE_ID_") || name == "_BATCHID"; }

struct Primitive {
  Attributes attributes;
  Id indices = kNone;
  Id material = kNone;
  Mode mode = Mode::triangles;
  std::vector<Attributes> targets;
  Json rest;
  bool keeps_order = false;  ///< its triangles coincide, so no codec may reorder them
  /// By UV set, if it was cut where its texture repeats: how many repeats wide its gutter in an atlas must be.
  std::array<float, 4> uv_margins{};
};

struct Mesh {
  std::string name;
  std::vector<Primitive> primitives;
  Json rest;
  bool wants_draco = false;  ///< for encode_draco
  /// Its faces coincide with those of another mesh, so three.js must finish loading it in its turn.
  bool needs_load_order = false;
  /// The coarsest grid, in the world, on which its layered faces stay in their order; 0 if there is none.
  double coarsest_step = std::numeric_limits<double>::infinity();
};

/// A row of a property table.
struct TableRow {
  Id table;
  Id row;
};

struct Node {
  std::string name;
  Id mesh = kNone;
  Id skin = kNone;
  Id camera = kNone;
  bool removed = false;
  Ids children;
  std::variant<Trs, dmat4> transform;
  Json rest;
  std::optional<TableRow> row;  ///< of an object table, if one describes this node too
  bool is_helper = false;       ///< muster made it, to hold its parent's mesh or the whole scene

  dmat4 matrix() const;
};

/// Exporters write thousands of materials that differ only in name; those share one body.
struct Material {
  std::string name;
  std::shared_ptr<const Json> body;

  static Material from(Json body, std::string name = {});
};

/// No bytes means that `rest` holds a remote URI, which is passed through.
struct Image {
  Bytes bytes;
  Json rest;
  std::string uri;          ///< of the file that it was read from
  std::string tree_path;    ///< if set, the image stays that file of its tileset or library, and is written as `uri`
  bool is_recoded = false;  ///< in this run, so that file is new
  bool is_atlas = false;    ///< made in this run, in its final encoding
  bool is_palette = false;  ///< see scene::find_palettes; merging hides the signs of it
  std::optional<image::Resize> resize;  ///< still to be done
};

/// What extensions that muster does not know tie down. Each list is sorted.
struct Foreign {
  PerKind<Ids> owners;
  PerKind<Ids> pinned;   ///< these keep their number and content
  PerKind<Ids> targets;  ///< the pinned items that may be pointed at; what uses them goes on doing so
  bool names_buffers = false;
  bool has_single_root = false;  ///< node 0 must stay the only root

  bool is_target(Kind kind, Id id) const { return std::ranges::binary_search(targets[kind], id); }
};

/// A file that an extension names.
struct SideFile {
  std::string uri;
  Bytes bytes;
  bool is_copied = false;  ///< it stays a file of its tileset or library, under the same URI
};

struct Document {
  Json root;  ///< everything at the top level but the collections
  std::vector<Json> scenes;
  std::vector<Json> animations;
  std::vector<Node> nodes;
  std::vector<Json> cameras;
  std::vector<Json> skins;
  std::vector<Mesh> meshes;
  std::vector<Material> materials;
  std::vector<Json> textures;
  std::vector<Json> samplers;
  std::vector<Image> images;
  std::vector<Accessor> accessors;
  std::vector<View> views;

  Foreign foreign;
  std::string meshopt;  ///< the extension that compresses the buffer views, if any
  /// Rows of two object tables that describe one node, the later first. Set if the file links its objects at all.
  std::optional<std::vector<std::array<TableRow, 2>>> same_rows;
  bool is_for_download = false;  ///< views are stored to be small after gzip or brotli, and not before

  /// KHR_texture_transform is used and not declared. three.js then ignores it, and other viewers do not.
  bool has_undeclared_transforms = false;

  std::vector<SideFile> side_files;
  std::vector<FileStamp> source_files;  ///< external files that were read
  size_t source_bytes = 0;

  size_t count(Kind kind) const;
  /// Empty for kNone.
  Stream stream(Id accessor) const { return accessor == kNone ? Stream{} : accessors[accessor].stream; }
  Stream stream(const Primitive& primitive, std::string_view attribute) const {
    return stream(find_attribute(primitive.attributes, attribute));
  }
  /// Empty for kNone, the default material.
  const Json& material_body(Id material) const;

  bool declares_extension(std::string_view name) const;
  bool requires_extension(std::string_view name) const;
  void require_extension(std::string_view name);
};

/// Whether a skinned primitive ends in a vertex that no index names. Such vertices are there to widen its bounds.
bool has_bounding_vertices(const Document& document, const Primitive& primitive);

/// Calls `body` with the vector that holds `kind`; the root has none.
template <class AnyDocument, class Body>
void with_collection(AnyDocument& document, Kind kind, const Body& body) {
  switch (kind) {
    case Kind::root: break;
    case Kind::scene: body(document.scenes); break;
    case Kind::animation: body(document.animations); break;
    case Kind::node: body(document.nodes); break;
    case Kind::camera: body(document.cameras); break;
    case Kind::skin: body(document.skins); break;
    case Kind::mesh: body(document.meshes); break;
    case Kind::material: body(document.materials); break;
    case Kind::texture: body(document.textures); break;
    case Kind::sampler: body(document.samplers); break;
    case Kind::image: body(document.images); break;
    case Kind::accessor: body(document.accessors); break;
    case Kind::view: body(document.views); break;
  }
}

/// The extension `name` on an object; null if it has none.
inline const Json& extension(const Json& owner, std::string_view name) { return owner["extensions"][name]; }
inline Json& edit_extension(Json& owner, std::string_view name) { return owner.edit("extensions").edit(name); }
Json take_extension(Json& owner, std::string_view name);

}  // namespace muster::gltf
