#pragma once

// Animation, morphing and skinning on the CPU, for verify and bake alike.

#include <vector>

#include "gltf/document.hpp"

namespace muster::gltf {

struct Pose {
  std::vector<dmat4> worlds;                 ///< by node
  std::vector<std::vector<float>> weights;   ///< by node; empty where the defaults hold
  std::vector<std::vector<dmat4>> palettes;  ///< by skin
};

/// The node graph of a document, ready to be posed.
class Rig {
 public:
  explicit Rig(const Document& document);

  /// The rest pose if `clip` is kNone.
  Pose pose(Id clip = kNone, double time = 0) const;
  /// The rest pose, but with each node at the largest scale that a clip gives it.
  Pose grown_pose() const;
  /// Every key time of a clip, in order.
  std::vector<float> key_times(Id clip) const;

  Id parent(Id node) const { return parents_[node]; }
  Id root(Id node) const { return roots_[node]; }
  /// Whether any clip moves the node or an ancestor.
  bool moves(Id node) const { return moves_[node]; }

 private:
  Pose rest_locals() const;
  Pose resolved(Pose pose) const;

  const Document& document_;
  Ids order_;
  Ids parents_;
  Ids roots_;
  std::vector<bool> moves_;
};

/// Poses the vertices of a primitive: morphs first, then the skin or the node's transform.
class Deformer {
 public:
  Deformer() = default;
  Deformer(const Document& document, const Primitive& primitive);

  enum Attribute : uint8_t { kPosition, kNormal, kTangent };

  bool has_morphs() const { return !morphs_.empty(); }
  bool has_skin(const Node& node) const { return node.skin != kNone && !influences_.empty(); }

  /// The attribute with the node's morph weights applied.
  dvec3 morphed(Attribute attribute, Id vertex, Id node, const Pose& pose) const;
  /// What takes the morphed vertex to the world. `instance` is the transform of a copy of the node.
  dmat4 matrix(Id vertex, Id node, const dmat4& instance, const Pose& pose) const;

  /// The one joint that a vertex follows; kNone if it has more or none.
  Id sole_joint(Id vertex) const;

 private:
  const Document* document_ = nullptr;
  std::array<Stream, 3> base_{};
  std::vector<std::array<Stream, 3>> morphs_;
  std::vector<std::pair<Stream, Stream>> influences_;  ///< joints and weights
};

/// The value of an animation sampler at a time.
std::vector<float> sample(const Document& document, const Json& sampler, double time, bool is_rotation);

/// Whether a channel moves or morphs a node, rather than changing a material, light or camera.
bool poses_a_node(const Json& channel);

}  // namespace muster::gltf
