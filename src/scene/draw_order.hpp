#pragma once

// The order in which a viewer draws a scene. Where faces coincide, the last one drawn shows.

#include "scene/survey.hpp"

namespace muster::scene {

enum class Pass : uint8_t { opaque, transmissive, blended };
Pass pass_of(const Json& material);

struct DrawOrder {
  Ids ranks;  ///< by draw

  // What a draw's place depends on in three.js. Each is empty for other viewers.
  Ids leaders;                  ///< by draw: the one for which its material is made
  Ids loaders;                  ///< by draw: the one of its mesh that waits longest for an image; kNone if none waits
  std::vector<Ids> requesters;  ///< by material: the draws that first ask for its images
};

/// CesiumJS follows the node tree. three.js sorts `by_material`, in the order in which its loader makes them: as the
/// tree first uses them, except that a mesh with textures waits for its images.
DrawOrder draw_order(const gltf::Document& document, const Survey& survey, bool by_material);

}  // namespace muster::scene
