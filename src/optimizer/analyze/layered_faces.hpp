#pragma once

#include "optimizer/analyze/stacks.hpp"
#include "scene/faces.hpp"

namespace muster::optimizer {

/// Stacks are found at sample points, so this adds to each face those of its part that touch it or share its plane.
std::vector<LayeredFace> spread_layers(const Input& input, const std::vector<std::pair<scene::Face, double>>& steps);

}  // namespace muster::optimizer
