#pragma once

// Parts that move separately can still be one draw, as a skin with a joint for each.

#include "optimizer/plan/planned_parts.hpp"

namespace muster::optimizer {

/// What the uniforms of small GPUs hold.
inline constexpr size_t kMostJoints = 64;

/// Gives parts that differ only in the node that moves them a space in common, in their rest pose, where that pays.
void form_rigid_skins(PlannedParts& planned);

/// Textures may have split a skin into batches. One that has a single mover goes back under that node.
void undo_needless_skins(PlannedParts& planned, const std::vector<Batch>& batches);

/// The most draws that form_rigid_skins could have saved.
size_t draws_skins_could_save(const PlannedParts& planned, const std::vector<Batch>& batches);

}  // namespace muster::optimizer
