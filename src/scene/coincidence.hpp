#pragma once

// Faces of different looks in one place, where the order of drawing decides what shows.
//
// Faces that merely cross in a plane, as the undersides of a tree and a house do, fight for depth in any order, and are
// left out. What counts is one triangle twice, a decal, which lies on other parts with a quarter of its area or more,
// and a triangle that lies on another of its own primitive.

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

/// `gap` also finds faces that are this far apart, which a codec could bring together. Of the draws that share a
/// geometry and a material, the stacks within one are given for the first only, and `twins` leads to that by draw.
struct Coincidences {
  std::vector<Stack> stacks;
  Ids twins;
};
Coincidences find_coincidences(const gltf::Document& document, const Survey& survey, double gap);

/// How two faces of a stack lie on each other.
struct Contact {
  double apart;
  double grid;     ///< the coarser of the steps that compression has left them on
  bool is_exact;   ///< they have the same corners
  bool is_square;  ///< each is square to an axis of its own mesh, and of the world
  bool is_meant;   ///< false if it is only rounding that decides which is on top
};
Contact contact_of(const gltf::Document& document, const Survey& survey, const Stack& stack, const Face& a,
                   const Face& b);

/// Where a draw's copy is compared: in the world, or if it is skinned, as it is stored.
dmat4 placement_of(const gltf::Document& document, const Survey& survey, Id draw, Id copy);

geometry::Triangle triangle_of(const gltf::Document& document, const Survey& survey, const Face& face);

}  // namespace muster::scene
