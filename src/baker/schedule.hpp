#pragma once

#include "baker/figure.hpp"
#include "muster/bake.hpp"

namespace muster::baker {

/// Which moment of which clip each frame shows.
struct Schedule {
  std::vector<BakedClip> clips;
  std::vector<std::pair<Id, double>> frames;  ///< the clip, or kNone for the rest pose, and the seconds
};

/// Refuses, before any work is done, a bake that would be past the limits.
Schedule plan_frames(const gltf::Document& document, const Figure& figure, const BakeOptions& options);

}  // namespace muster::baker
