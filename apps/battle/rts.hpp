#pragma once

// A late moment of an eight-player match, with the counts of the published scene.

#include "muster/crowd.hpp"
#include "samples/builder.hpp"

namespace muster::battle {

inline constexpr size_t kRtsTypes = 24;
inline constexpr size_t kRtsUnits = 1392;

/// Each player has three type_params, and no two types share a mesh.
samples::Builder rts_soldier(size_t type);

/// Spawns 54 units at middle distance and 1,338 far, with 382 rings and 1,700 bars, all in the scenario's view.
void deploy_rts(crowd::Pool& pool, uint32_t seed);

}  // namespace muster::battle
