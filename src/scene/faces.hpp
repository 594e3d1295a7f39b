#pragma once

// Triangles of a survey in the world, and how two lie on each other.

#include "geometry/overlap.hpp"
#include "scene/survey.hpp"

namespace muster::scene {

struct Face {
  Id draw;
  Id copy;
  Id triangle;
};

/// Faces that all cover one point, which is on the first.
struct Stack {
  std::vector<Face> faces;
  dvec3 point;
  double tie = 0;  ///< faces nearer each other than this have one depth
};

/// How two faces of a stack lie on each other.
struct Contact {
  double apart;
  double grid;     ///< the coarser of the steps that compression has left them on
  bool is_exact;   ///< they have the same corners
  bool is_square;  ///< each is square to an axis of its own mesh, and of the world
  bool is_speck;   ///< in a file that is compressed already, one is too small to be worth a finer grid
  bool is_meant;   ///< false if it is only rounding that decides which is on top
};
Contact contact_of(const gltf::Document& document, const Survey& survey, const Stack& stack, const Face& a,
                   const Face& b);

/// Where a draw's copy is compared: in the world, or if it is skinned, as it is stored.
dmat4 placement_of(const gltf::Document& document, const Survey& survey, Id draw, Id copy);

geometry::Triangle triangle_of(const gltf::Document& document, const Survey& survey, const Face& face);

inline geometry::MeshView view_of(const Survey& survey, Id geometry) {
  return {&survey.topology_of(geometry), survey.geometries[geometry].positions};
}

}  // namespace muster::scene
