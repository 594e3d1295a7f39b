#pragma once

// verify places nodes and vertices with its own plain code, so that it cannot share a fault with the optimizer.

#include <vector>

#include "gltf/document.hpp"

namespace muster::check {

struct Pose {
  std::vector<dmat4> worlds;                 ///< by node
  std::vector<std::vector<float>> weights;   ///< by node; empty where the defaults hold
  std::vector<std::vector<dmat4>> palettes;  ///< by skin
};

/// The node graph of a document, ready to be posed.
class Rig {
 public:
  explicit Rig(const gltf::Document& document);

  /// The rest pose if `clip` is kNone.
  Pose pose(Id clip = kNone, double time = 0) const;
  /// Every key time of a clip, in order.
  std::vector<float> key_times(Id clip) const;

  Id parent(Id node) const { return parents_[node]; }
  Id root(Id node) const { return roots_[node]; }
  /// Whether any clip moves the node or an ancestor.
  bool moves(Id node) const { return moves_[node]; }

 private:
  const gltf::Document& document_;
  Ids order_;
  Ids parents_;
  Ids roots_;
  std::vector<bool> moves_;
};

/// Whether a channel moves or morphs a node, rather than changing a material, light or camera.
bool poses_a_node(const Json& channel);

}  // namespace muster::check
