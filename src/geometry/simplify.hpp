#pragma once

// Edge collapse by meshoptimizer. Its quadrics (Garland and Heckbert 1997) give a mean error and no bound, so each
// result is measured, and made again with the vertices locked where it went too far.

#include "base/grouping.hpp"
#include "base/math.hpp"

namespace muster::geometry {

/// A value that is interpolated across triangles.
struct VertexValues {
  std::vector<vec4> values;
  int width = 0;
  float tolerance = 0;  ///< on top of what moving along the surface by the error changes it by
  /// For normals and colours: how much a change counts, against a distance. Detail narrower than the error may go.
  /// UVs have 0, and keep their seams.
  float weight = 0;
};

struct DetailedMesh {
  std::vector<vec3> positions;
  std::vector<VertexValues> attributes;
  std::vector<bool> is_locked;
  std::vector<std::vector<vec3>> poses;  ///< other positions that the vertices take
};

/// A patch is simplified on one thread, and alone made again. Within one, triangles keep their order.
inline constexpr size_t kMostTrianglesInAPatch = 32768;

/// Fewer triangles over the same vertices, with their borders whole. The two surfaces stay within `error` of each
/// other, in every pose.
Ids simplified(const DetailedMesh& mesh, const Ids& indices, double error);

/// Drops triangles that have two corners in one place, and if `drops_repeats`, all but the last of those that have the
/// same vertices.
Ids without_needless_triangles(const std::vector<vec3>& positions, const Ids& indices, bool drops_repeats);

}  // namespace muster::geometry
