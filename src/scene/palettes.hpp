#pragma once

#include "scene/survey.hpp"

namespace muster::scene {

/// By image: whether faces take their whole colour from a few of its texels. An error in one then tints a face, so a
/// lossy codec must not touch it.
std::vector<bool> find_palettes(const gltf::Document& document, const Survey& survey, bool allows_loss = false);

}  // namespace muster::scene
