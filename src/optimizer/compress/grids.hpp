#pragma once

// The grids that positions are stored on, and how nodes and skins undo them.

#include "muster/optimize.hpp"
#include "scene/survey.hpp"

namespace muster::optimizer {

/// Why positions stay floats.
enum class FloatCause : uint8_t { none, draco, kept, volume, coincident, too_wide };
std::string_view describe(FloatCause cause);

struct MeshGrid {
  Ids nodes;
  double scale = 0;  ///< the largest that it is drawn at, in any pose; 0 if it is left alone
  Aabb bounds;
  FloatCause cause = FloatCause::none;
  Trs grid;                  ///< from stored values back to the mesh's space
  bool is_rescaled = false;  ///< its values are in steps of the grid
  bool is_mixed = false;     ///< layered faces in it get a finer step than the rest
};

struct Grids {
  std::vector<MeshGrid> meshes;
  double error;  ///< the most that a vertex moves, in the world
};

Grids plan_grids(const gltf::Document& document, const scene::Survey& survey, const Options& options, double error);

/// Gives each rescaled mesh's grid to its node, to a new child of that, or to its skin.
void undo_grids(gltf::Document& document, const std::vector<MeshGrid>& meshes);

}  // namespace muster::optimizer
