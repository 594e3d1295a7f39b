#pragma once

// What a document draws, and where.

#include <vector>

#include "geometry/topology.hpp"
#include "gltf/document.hpp"

namespace muster::scene {

struct PlacedNode {
  dmat4 world{1};
  Id parent = kNone;
  Id scenes = kNone;  ///< into Survey::scene_sets; kNone for a node in no scene
};

/// Vertices and indices, shared by every primitive that names the same accessors.
struct Geometry {
  Id mesh;  ///< with `slot`, the first primitive that has it
  Id slot;
  Id topology = kNone;
  Stream positions;
  Aabb bounds;  ///< of the vertices in use
};

/// One primitive of one node.
struct Draw {
  Id node;
  Id slot;
  Id geometry;
  Id first_instance = 0;
  Id instance_count = 0;  ///< 0 unless the node is instanced

  size_t copies() const { return std::max<size_t>(instance_count, 1); }
};

struct Survey {
  std::vector<PlacedNode> nodes;
  Ids order;  ///< the nodes in any scene, parents first
  std::vector<Ids> scene_sets;
  std::vector<Draw> draws;
  std::vector<Geometry> geometries;
  std::vector<geometry::Topology> topologies;
  std::vector<dmat4> instances;

  const geometry::Topology& topology_of(Id geometry) const { return topologies[geometries[geometry].topology]; }
  /// `base` times the transform of one of the draw's copies.
  dmat4 place(const dmat4& base, const Draw& draw, size_t copy) const {
    return draw.instance_count > 0 ? base * instances[draw.first_instance + copy] : base;
  }
};

/// Covers every scene, and counts a node once however many scenes show it.
Survey survey(const gltf::Document& document);

inline const gltf::Primitive& primitive_of(const gltf::Document& document, const Draw& draw) {
  return document.meshes[document.nodes[draw.node].mesh].primitives[draw.slot];
}

inline const gltf::Primitive& primitive_of(const gltf::Document& document, const Geometry& geometry) {
  return document.meshes[geometry.mesh].primitives[geometry.slot];
}

/// A skinned primitive follows its joints, and ignores its node's transform.
bool is_skinned(const gltf::Document& document, const Draw& draw);

}  // namespace muster::scene
