#pragma once

#include "scene/survey.hpp"

namespace muster::scene {

/// What a percentage is of: the diagonal of the model's box, but at most three times that of the box around most of its
/// vertices, so that a sky or a ground plane does not count.
double model_size(const gltf::Document& document, const Survey& survey);

}  // namespace muster::scene
