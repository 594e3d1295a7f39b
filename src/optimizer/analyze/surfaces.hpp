#pragma once

#include "geometry/charts.hpp"
#include "optimizer/analyze/materials.hpp"

namespace muster::optimizer {

using geometry::UvMap;
using gltf::kBaseColour;
using gltf::kSlots;
using gltf::PerSlot;

/// UV sets that muster may rewrite; three.js reads no more.
inline constexpr size_t kUvSets = 4;
template <class T>
using PerSet = std::array<T, kUvSets>;

inline Hash hash_factor(const vec4& value) { return hash_of(value.x, value.y, value.z, value.w); }

enum class Wrap : uint8_t { repeat, mirror, clamp };

struct Filter {
  Id magnify = kBilinear;
  Id minify = kTrilinear;

  bool is_stated = true;  ///< false leaves it to the viewer; CesiumJS then uses no mip levels, and three.js does

  bool operator==(const Filter& other) const { return magnify == other.magnify && minify == other.minify; }
};

/// One texture of a material, with its sampler.
struct TextureRef {
  size_t slot;
  Id texture;
  Id image = kNone;  ///< kNone if it cannot be atlased
  std::array<Wrap, 2> wrap{};
  Filter filter;
  Json transform;
};

/// The maps that a material reads through one UV set. They are atlased together or not at all.
struct TextureSet {
  std::vector<TextureRef> maps;
  ivec2 resolution{0};  ///< of the largest map
  /// Width over height, if pages must have the same: viewers derive missing tangents from the UVs as they find them.
  double aspect = 0;
  bool bakes_transform = true;
  Reason obstacle = Reason::none;
};

using TextureSetId = Index<TextureSet>;

/// A material, split into what merging can move into vertices or textures, and what it cannot.
struct Surface {
  Json settings;      ///< the material without its texture sets, alpha cutoff and extras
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
  PerSet<TextureSetId> texture_sets;
  PerSet<UvMap> transforms;
  Ids fixed_images;  ///< those that `settings` names
};
using SurfaceId = Index<Surface>;

struct Surfaces {
  IndexedVector<Surface> all;
  IndexedVector<TextureSet> texture_sets;
  std::vector<SurfaceId> of_part;  ///< none for a part that the hierarchy refuses
  /// Whether any material reads TEXCOORD_0. UVs that none reads are there for the user's own materials, and must
  /// survive.
  bool reads_first_set = false;

  const Surface& of(Id part) const { return all[of_part[part]]; }
};

Surfaces analyze_surfaces(const Input& input, const Hierarchy& hierarchy, const Materials& materials);

}  // namespace muster::optimizer
