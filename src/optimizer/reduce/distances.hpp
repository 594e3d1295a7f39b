#pragma once

#include "muster/optimize.hpp"
#include "scene/survey.hpp"

namespace muster::optimizer {

/// With each percentage and automatic distance as a length.
Options with_lengths(Options options, const gltf::Document& document, const scene::Survey& survey);

}  // namespace muster::optimizer
