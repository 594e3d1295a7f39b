#pragma once

// The direction in which an outline moves each vertex. Vertices in one place share it, or hard edges would crack.
// A body swells along its normals. A sheet, such as a cape, only spreads at its border: swollen, it would stand in
// front of itself when seen from the side.

#include "base/grouping.hpp"
#include "base/math.hpp"
#include "muster/character.hpp"

namespace muster::render {

class Outward {
 public:
  explicit Outward(const BakedPart& part);

  /// Of no set length; 0 for a vertex that stays.
  std::vector<vec3> in_frame(size_t frame) const;

 private:
  vec3 corner(size_t frame, size_t index) const;
  vec3 area_of(size_t frame, size_t first_index) const;

  const BakedPart& part_;
  Ids first_there_;             ///< by vertex
  Ids welded_;                  ///< the finest LOD's indices, through `first_there_`
  std::vector<bool> is_sheet_;  ///< by triangle
  Ids borders_;                 ///< the indices that start an edge on a sheet's border
};

}  // namespace muster::render
