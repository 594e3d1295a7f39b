#pragma once

// Parts that move separately can still be one draw, as a skin with a joint for each.

#include "optimize/job.hpp"
#include "scene/motion.hpp"

namespace muster::optimizer {

/// What the uniforms of small GPUs hold.
inline constexpr size_t kMostJoints = 64;

/// Puts parts that differ only in the node that moves them into shared frames, in their rest pose.
void form_rigs(Job& job);

/// The most draws that form_rigs could have saved.
size_t draws_rigs_could_save(const Job& job, const std::vector<Batch>& batches);

struct RigSkin {
  Id skin = kNone;
  Ids joints;  ///< by part of the batch; joint 0 stands still
  Box bounds;  ///< of the moving parts, in every clip
};
/// Adds the skin of a batch in such a frame.
RigSkin add_rig_skin(Job& job, const scene::MotionBounds& motion, const Batch& batch);

/// The joints of a skin need a common root. This puts the nodes that add_rig_skin made above the scenes' roots.
void add_common_roots(Job& job);

}  // namespace muster::optimizer
