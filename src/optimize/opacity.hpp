#pragma once

#include "optimize/job.hpp"

namespace muster::optimizer {

/// The open parts whose material is BLEND or MASK although nothing in them can be seen through.
Ids plan_opaque(const Job& job);

/// Gives those parts opaque copies of their materials.
void apply_opaque(Job& job, const Ids& parts);

}  // namespace muster::optimizer
