#pragma once

// Faces of different looks in one place, where the order of drawing decides what shows.
//
// Faces that merely cross in a plane, as the undersides of a tree and a house do, fight for depth in any order, and are
// left out. What counts is one triangle twice, a decal, which lies on other parts with a quarter of its area or more,
// and a triangle that lies on another of its own primitive.

#include "scene/faces.hpp"

namespace muster::scene {

/// `gap` also finds faces that are this far apart, which a codec could bring together. Of the draws that share a
/// geometry and a material, the stacks within one are given for the first only, and `twins` leads to that by draw.
struct Coincidences {
  std::vector<Stack> stacks;
  Ids twins;
  std::vector<Stack> crossings;  ///< on request: where wide faces of parts that are no decals lie within the gap
};
Coincidences find_coincidences(const gltf::Document& document, const Survey& survey, double gap,
                               bool wants_crossings = false);

}  // namespace muster::scene
