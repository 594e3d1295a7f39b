#pragma once

#include "optimizer/analyze/parts.hpp"

namespace muster::optimizer {

/// glTF is in metres, but CAD and BIM exports often hold millimetres. Gives 1000 for a model that cannot be in
/// metres, and otherwise 1.
double guess_units_per_metre(const Input& input, const Hierarchy& hierarchy);

}  // namespace muster::optimizer
