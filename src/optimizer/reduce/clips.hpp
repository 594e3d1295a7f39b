#pragma once

#include "scene/survey.hpp"

namespace muster::optimizer {

/// Drops the keys and channels that clips can do without, and quantizes the rest. No vertex or node moves by more than
/// `error` in the world. Scales, splines, and whatever moves a camera or a light lose nothing.
void simplify_clips(gltf::Document& document, const scene::Survey& survey, double error);

}  // namespace muster::optimizer
