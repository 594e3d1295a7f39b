#pragma once

// What the lister and the renderer both work out from a view and a pool.

#include <algorithm>
#include <limits>

#include "crowd/rules.hpp"
#include "muster/crowd.hpp"

namespace muster::crowd {

inline constexpr size_t kMostUnits = size_t{1} << 30;
inline constexpr float kNever = std::numeric_limits<float>::infinity();

// The public structures must agree with the fields that the kernel and the shaders read.
static_assert(std::bit_cast<uint32_t>(Orientation{1, 1, 1}) ==
              (1U << kHeadingBits.shift | 1U << kPitchBits.shift | 1U << kRollBits.shift));
static_assert(std::bit_cast<uint32_t>(Playback{1, 1, 1}) ==
              (1U << kPhaseBits.shift | 1U << kClipBits.shift | 1U << kScaleBits.shift));

/// A pool's capacity in whole blocks.
size_t slots_for(size_t capacity);

inline bool reaches(const Frustum& frustum, const Point& centre, float radius) {
  return std::ranges::all_of(frustum, [&](const Plane& plane) {
    return reaches(std::bit_cast<vec4>(plane), std::bit_cast<vec3>(centre), radius);
  });
}

/// The distance at which each LOD of a type gives way to the next.
inline vec4 switch_distances(const Type& type, const View& view) {
  vec4 distances(kNever);
  for (size_t next = 1; next < std::min(type.levels, kLevels); ++next)
    distances[static_cast<int>(next) - 1] = type.errors[next] * view.focal_pixels / view.pixel_error;
  return distances;
}

inline LodThresholds thresholds_at(const vec4& distances) {
  constexpr float kHysteresis = 0.1F;
  return {distances * distances * (1 - kHysteresis) * (1 - kHysteresis),
          distances * distances * (1 + kHysteresis) * (1 + kHysteresis)};
}

inline bool is_refused(uint8_t flags, const Type& type) {
  return (flags & (kOwnSkeleton | kOwnMaterial)) != 0 || !type.is_baked;
}

inline Refusal refusal_of(uint8_t flags) {
  return (flags & kOwnSkeleton) != 0   ? Refusal::own_skeleton
         : (flags & kOwnMaterial) != 0 ? Refusal::own_material
                                       : Refusal::not_baked;
}

}  // namespace muster::crowd
