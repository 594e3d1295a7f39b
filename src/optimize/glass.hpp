#pragma once

#include "optimize/job.hpp"

namespace muster::optimizer {

/// Viewers sort blended draws, not the triangles in one. Sets each blended part's tint so that parts share a draw only
/// where their order cannot show, and refuses panes that are layered with a clearly different tint.
void separate_glass(Job& job);

}  // namespace muster::optimizer
