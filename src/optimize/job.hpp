#pragma once

// What the planners know about a document: its draws as parts, and its materials as surfaces.

#include <algorithm>
#include <array>
#include <vector>

#include "geometry/charts.hpp"
#include "gltf/slots.hpp"
#include "image/image.hpp"
#include "muster/optimize.hpp"
#include "scene/reasons.hpp"
#include "scene/survey.hpp"

namespace muster::optimizer {

using geometry::UvMap;
using gltf::AlphaMode;
using gltf::kBaseColour;
using gltf::kSlots;
using gltf::PerSlot;
using scene::Reason;

/// UV sets that muster may rewrite; three.js reads no more.
inline constexpr size_t kUvSets = 4;
template <class T>
using PerSet = std::array<T, kUvSets>;
inline constexpr PerSet<Id> kNonePerSet = {kNone, kNone, kNone, kNone};

enum class Wrap : uint8_t { repeat, mirror, clamp };

struct Filter {
  Id magnify = 9729;
  Id minify = 9987;

  bool is_stated = true;  ///< false leaves it to the viewer; CesiumJS then uses no mip levels, and three.js does

  bool operator==(const Filter& other) const { return magnify == other.magnify && minify == other.minify; }
  static constexpr Id kNearest = 9728;
};

/// One texture of a material.
struct Map {
  size_t slot;
  Id texture;
  Id image = kNone;  ///< kNone if it cannot be atlased
  std::array<Wrap, 2> wrap{};
  Filter filter;
  Json transform;
};

/// The maps that a material reads through one UV set. They are atlased together or not at all.
struct Layer {
  std::vector<Map> maps;
  ivec2 resolution{0};  ///< of the largest map
  /// Width over height, if pages must have the same: viewers derive missing tangents from the UVs as they find them.
  double aspect = 0;
  bool bakes_transform = true;
  Reason obstacle = Reason::none;
};

/// A material, split into what merging can move into vertices or textures, and what it cannot.
struct Surface {
  Json residue;       ///< the material without its layers, alpha cutoff and extras
  Hash features = 0;  ///< surfaces can share a draw if this, `alpha_mode` and `two_sided` are the same
  Hash front = 0;     ///< the same for surfaces whose front faces look the same
  AlphaMode alpha_mode = AlphaMode::opaque;
  bool two_sided = false;
  float cutoff = 0.5F;
  bool folds_base = false;  ///< its base colour can move into vertex colours or a texel
  bool has_tangent_frame = false;
  bool has_volume = false;
  Reason kept = Reason::none;  ///< why the material is used as it is
  uint32_t named_sets = 0;
  PerSlot<vec4> factors{};
  PerSet<Id> layers = kNonePerSet;
  PerSet<UvMap> transforms;
  Ids fixed_images;  ///< those that `residue` names

  Hash identity() const { return mix(front, two_sided); }
};

/// The space in which parts can be merged.
struct Frame {
  Id anchor = kNone;  ///< the nearest ancestor that moves or hides on its own
  Id scenes = kNone;
  Id skin = kNone;
  double scale = 1;  ///< stays on the batch's node, for volume materials

  Id rig = kNone;  ///< set for parts that will share a new skin

  Hash hash() const { return hash_of(anchor, scenes, skin, rig, static_cast<float>(scale)); }
};

/// One draw of the input. Parts have the numbers of the survey's draws.
struct Part {
  Frame frame;
  dmat4 placement{1};  ///< in the anchor's space; instances apply inside it
  Box world_bounds;
  Id geometry = kNone;
  Id material = kNone;
  Id surface = kNone;
  Id joint = kNone;  ///< in a rig, the node that moves it
  Hash layout = 0;   ///< parts can share vertex buffers if this is the same
  Hash tint = 0;     ///< blended parts can share a draw if this is the same
  uint32_t uv_sets = 0;
  uint32_t spare_sets = 0;  ///< lightmap layouts: UV sets past the first that the material does not read
  size_t weight = 0;        ///< triangles, lines or points, over all instances
  size_t bytes = 0;         ///< of one merged copy
  bool can_hide = false;    ///< an ancestor may hide it, or is in the hands of other code
  bool mirrored = false;
  bool flipped = false;  ///< the mirror cannot be baked, and stays on the batch's node
  Reason refusal = Reason::none;

  Id rank = 0;                    ///< its place in the order in which a viewer draws the input
  bool keeps_order = false;       ///< its own faces coincide
  bool is_stacked = false;        ///< its faces coincide with those of another part
  bool needs_load_order = false;  ///< and that part is in another mesh of the output
  double coarsest_step = std::numeric_limits<double>::infinity();  ///< see gltf::Mesh

  bool is_ordered() const { return keeps_order || is_stacked; }
};

class SharedImages;

/// Whose order of draws is kept. A baked character is drawn by our own renderer, a part at a time.
enum class Viewer : uint8_t { three, cesium, crowd };

struct Job {
  gltf::Document& document;
  const Options& options;
  SharedImages* shared;  ///< null for a lone file
  Viewer viewer;
  scene::Survey survey;
  std::vector<image::Info> images;
  std::vector<gltf::ImageUse> image_uses;

  std::vector<Part> parts;
  std::vector<Surface> surfaces;
  std::vector<Layer> layers;
  std::vector<bool> held_nodes;  ///< something needs these as nodes, even once they are empty
  std::vector<Reason> kept_nodes;
  std::vector<Reason> kept_materials;
  std::vector<std::pair<Id, Id>> stacked;  ///< open parts whose faces coincide; the second must be drawn later
  Ids common_roots;                        ///< by set of scenes, where a rig needs one
  double units_per_metre = 1;
  /// If no material does, the first UV set is there for the user's own materials, and is never overwritten.
  bool reads_first_set = false;

  const scene::Draw& draw(Id part) const { return survey.draws[part]; }
  const gltf::Primitive& primitive(Id part) const { return scene::primitive_of(document, draw(part)); }
  const geometry::Topology& topology(Id part) const { return survey.topology_of(parts[part].geometry); }
  const Surface& surface(Id part) const { return surfaces[parts[part].surface]; }
  Stream uvs(Id part, size_t set) const;
  /// How many models of the tileset or library name the image.
  size_t users_of(Id image) const;
  image::Pixels decode(Id image, image::Wanted wanted = image::Wanted::everything) const;

  /// An earlier run has spent what the file may grow by, so a second one adds no copies of geometry or texels.
  bool was_optimized() const { return std::ranges::count(parts, Reason::batched, &Part::refusal) > 0; }
  Ids open_parts() const {
    return ids_where(all_ids(parts.size()), [&](Id part) { return parts[part].refusal == Reason::none; });
  }
  /// The same for parts that could be one draw, if their textures and factors were one material.
  Hash merge_class(Id part) const { return mix(merge_class_but_sides(part), surface(part).two_sided); }
  Hash merge_class_but_sides(Id id) const;
  /// Cuts parts into cells, where culling pays for the draws.
  std::vector<Ids> cells(const Ids& members) const;
};

/// Parts that become one draw.
struct Batch {
  Ids parts;
  Id shape = kNone;  ///< the geometry that they are instances of; kNone if they are merged
  Id cell = 0;
  Id group = 0;                       ///< batches of one cell and class differ in this if they could not share pages
  Reason own_texture = Reason::none;  ///< why a texture was kept out of the atlas
  bool stays = false;                 ///< a lone part that needs no change
  Id stack = kNone;  ///< batches that must be drawn in order share this, and become the primitives of one mesh
  Id round = 0;      ///< above 0 if it was split off a batch, to be drawn later
};

/// By part: whether it leaves its node.
std::vector<bool> batched_parts(const Job& job, const std::vector<Batch>& batches);

std::string uv_attribute(size_t set);

inline Hash hash_factor(const vec4& value) { return hash_of(value.x, value.y, value.z, value.w); }

}  // namespace muster::optimizer
