#pragma once

#include "muster/report.hpp"
#include "scene/survey.hpp"

namespace muster::scene {

/// Leaves `bytes` at 0.
Counts count(const gltf::Document& document, const Survey& survey);

/// The exact box around every drawn vertex, in the rest pose; skinned ones are taken as they are stored.
Aabb world_bounds(const gltf::Document& document, const Survey& survey);

}  // namespace muster::scene
