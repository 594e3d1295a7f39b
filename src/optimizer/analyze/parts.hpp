#pragma once

#include "optimizer/analyze/input.hpp"

namespace muster::optimizer {

/// The coordinate space in which parts can be merged.
struct Space {
  Id anchor = kNone;  ///< the nearest ancestor that moves or hides on its own
  Id scenes = kNone;
  Id skin = kNone;
  double scale = 1;       ///< stays on the batch's node, for volume materials
  Id rigid_skin = kNone;  ///< set for parts that will share a new skin

  bool operator==(const Space&) const = default;
  bool is_skinned() const { return skin != kNone || rigid_skin != kNone; }
};

struct Placement {
  Space space;
  dmat4 matrix{1};  ///< in that space; instances apply inside it
  bool is_mirrored = false;
  bool keeps_mirror = false;  ///< the mirror cannot be baked, and stays on the batch's node
  Id joint = kNone;           ///< in a rigid skin, the node that moves the part
};

/// What the node tree and the primitive say of a part.
struct Part {
  Placement placement;
  Aabb world_bounds;
  size_t weight = 0;              ///< triangles, lines or points, over all instances
  bool can_hide = false;          ///< an ancestor may hide it, or is in the hands of other code
  Reason refusal = Reason::none;  ///< why it must stay on its node
};

struct Hierarchy {
  std::vector<Part> parts;
  std::vector<bool> held_nodes;  ///< something needs these as nodes, even once they are empty
  std::vector<Reason> kept_nodes;

  Ids open_parts() const {
    return ids_where(all_ids(parts.size()), [&](Id part) { return parts[part].refusal == Reason::none; });
  }
};

Hierarchy analyze_hierarchy(const Input& input);

}  // namespace muster::optimizer
