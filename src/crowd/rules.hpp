#pragma once

// At which level a unit is drawn. The vector kernel culls, and packs the units whose level these rules would leave as
// it is.

#include <algorithm>

#include "muster/crowd.hpp"

namespace muster::crowd {

inline constexpr size_t kMostUnits = size_t{1} << 30;

/// A pool's capacity in whole blocks.
size_t slots_for(size_t capacity);

/// A unit must be this much past a level's distance to change level.
inline constexpr float kHysteresis = 0.1F;

/// The squared distances, at a scale of 1, past which a unit may and must be coarser than each level.
struct Switches {
  std::array<float, kLevels> may;
  std::array<float, kLevels> must;
};

inline float distance_to(const Plane& plane, const Point& point) {
  return plane.normal.x * point.x + plane.normal.y * point.y + plane.normal.z * point.z + plane.offset;
}

inline uint8_t next_level(const Switches& switches, float squared_distance, float squared_scale, int last_level) {
  int finest = 0;
  int coarsest = 0;
  for (size_t level = 0; level + 1 < kLevels; ++level) {
    finest += squared_distance > switches.must[level] * squared_scale ? 1 : 0;
    coarsest += squared_distance > switches.may[level] * squared_scale ? 1 : 0;
  }
  return static_cast<uint8_t>(std::clamp(last_level, finest, coarsest));
}

/// What a view remembers of a unit; all zero for one that it did not list last time.
struct Memory {
  uint8_t level : 2;
  uint8_t was_finer : 1;  ///< than `level`, before it began to dissolve
  uint8_t dissolve : 4;
  uint8_t is_known : 1;
};

}  // namespace muster::crowd
