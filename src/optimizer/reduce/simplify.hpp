#pragma once

#include "optimizer/analyze/analysis.hpp"

namespace muster::optimizer {

/// Simplifies each primitive on its own, so that no object takes from another, and each shape once for all its copies.
///  `document` is the analysis' own, which this outdates.
void simplify_meshes(gltf::Document& document, const Analysis& analysis, double error);

}  // namespace muster::optimizer
