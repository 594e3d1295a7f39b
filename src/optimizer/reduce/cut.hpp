#pragma once

#include "optimizer/plan/plan.hpp"

namespace muster::optimizer {

/// Makes the cuts that a plan counts on, and moves each piece's UVs back to one repeat of its texture. Any triangle
/// that shares an edge is split to match. Returns false if there are none; else the plan and its analysis are outdated.
bool cut_triangles(gltf::Document& document, const Plan& plan);

}  // namespace muster::optimizer
