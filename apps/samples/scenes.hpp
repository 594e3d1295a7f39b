#pragma once

#include "samples/builder.hpp"

namespace muster::samples {

struct TownPlan {
  int houses = 144;
  int facades = 100;  ///< distinct textures; the other houses are plain
  int facade_size = 128;
  int trees = 300;
  bool glass = true;
  int vehicles = 0;  ///< each drives on its own, on wheels that turn
};

/// Two-sided houses with a mesh and material each, trees that share a mesh, and glass shelters. Lots are 10 m.
Builder town(uint32_t seed, const TownPlan& plan);

/// As BIM tools export: a mesh and material for every element, with its placement baked into the vertices.
Builder works(uint32_t seed, int elements);

enum class TileKind : uint8_t {
  glb,           ///< 3D Tiles 1.1, with node names
  named_b3dm,    ///< with node names and no batch table
  batched_b3dm,  ///< with a batch table and CESIUM_RTC
};

/// Writes a grid of towns at the North Pole, where the Earth's axes are east, north and up.
void write_tileset(const Path& folder, uint32_t seed, int tiles, TileKind kind, const TownPlan& plan);

}  // namespace muster::samples
