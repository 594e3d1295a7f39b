#pragma once

// Builds one primitive out of many: the only place where vertices are copied, and each only once.

#include <optional>
#include <string>

#include "optimizer/analyze/surfaces.hpp"

namespace muster::optimizer {

struct MergeSource {
  Id geometry;
  const geometry::Topology* topology;  ///< the geometry's own, or a reordering of it
  dmat4 matrix{1};
  vec4 tint{1};
  PerSet<UvMap> uv_maps{};
  Id feature = 0;
  Id joint = kNone;
};

struct MergeSpec {
  std::vector<MergeSource> members;
  uint32_t uv_sets = 0;  ///< a bit for each that is written
  bool tinted = false;
  bool has_alpha = false;
  bool exact_alpha = false;       ///< it is tested against a cutoff
  std::string feature_attribute;  ///< empty for none
  Id largest_feature = 0;
  bool repacks_lightmap = false;
  /// Viewers take a skin's bounds from its vertices at rest. So this box gets a vertex at each corner, which no index
  /// names, and which follows joint 0.
  Aabb skin_bounds;
};

struct MergedVertices {
  std::vector<std::pair<std::string, gltf::Accessor>> attributes;
  gltf::Accessor indices;
  Mode mode = Mode::triangles;
};

/// Members must have the same layout.
MergedVertices merge_vertices(const Input& input, const MergeSpec& spec);

/// The smallest format that holds feature ids up to `largest`.
Format id_format(double largest);

}  // namespace muster::optimizer
