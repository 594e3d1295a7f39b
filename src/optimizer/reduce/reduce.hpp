#pragma once

// The lossy steps that come before planning. The stages after them are exact.

#include "optimizer/analyze/analysis.hpp"
#include "scene/allowances.hpp"

namespace muster::optimizer {

struct Reduced {
  Analysis analysis;  ///< of the document as it now is
  scene::Allowances allowances;
};

/// Simplifies clips and meshes as the options ask, and analyzes the result. Keeps `input` up to date.
Reduced reduce_and_analyze(gltf::Document& document, Input& input);

}  // namespace muster::optimizer
