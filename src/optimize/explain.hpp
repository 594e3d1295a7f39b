#pragma once

#include "optimize/job.hpp"

namespace muster::optimizer {

/// Gives every draw that the plan leaves exactly one reason. Must run while the nodes are as they were.
std::vector<DrawReason> explain(const Job& job, const std::vector<Batch>& batches);

}  // namespace muster::optimizer
