#pragma once

// Bounds on where clips can take nodes. They hold between keys, and for clips that play together.

#include "scene/survey.hpp"

namespace muster::scene {

class MotionBounds {
 public:
  MotionBounds(const gltf::Document& document, const Survey& survey);

  /// The most that the node's world transform ever stretches a length.
  double largest_scale(Id node) const { return scales_[node]; }

  /// The farthest that the node gets from its parent's origin, in that one's units.
  double largest_offset(Id node) const {
    return range_of_[node] == kNone ? glm::length(dvec3(document_.nodes[node].matrix()[3]))
                                    : radius_of(ranges_[range_of_[node]].translations);
  }

  /// A box in the world that always holds each of these boxes, which are in their nodes' spaces.
  Aabb swept(const std::vector<std::pair<Id, Aabb>>& boxes) const;

 private:
  /// The values that a node's own transform takes.
  struct Range {
    Aabb translations;
    Aabb scales;
    std::vector<const Json*> rotations;  ///< samplers
    dquat rest_rotation;
  };

  Aabb turned(const Aabb& box, const Range& range) const;

  const gltf::Document& document_;
  const Survey& survey_;
  std::vector<Range> ranges_;
  Ids range_of_;  ///< by node; kNone if no clip moves it
  Ids depths_;
  std::vector<double> scales_;
};

}  // namespace muster::scene
