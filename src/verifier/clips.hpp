#pragma once

#include "verifier/matching.hpp"

namespace muster::verifier {

/// Returns whether the clips correspond one to one.
bool compare_clip_lists(const gltf::Document& before, const gltf::Document& after, Verdict& verdict);

struct Motion {
  Findings findings;
  uint64_t poses = 0;
  std::optional<std::pair<Pose, Pose>> first_parting;  ///< the first pose in which partners are apart
};

/// Follows the witnesses through every clip.
Motion compare_poses(const Sides& sides, const std::vector<Witness>& witnesses);

/// Of cameras, lights and markers, each as a node of BEFORE and one of AFTER.
void compare_fixture_motion(const Sides& sides, const std::vector<std::pair<Id, Id>>& nodes, Findings& findings);

}  // namespace muster::verifier
