#pragma once

// Gives every merged or instanced object a row that holds what its node held. See docs/object-table.md.

#include "optimize/job.hpp"

namespace muster::optimizer {

inline constexpr std::string_view kFeatureLabel = "muster_object";

struct Identities {
  Ids row;                                           ///< by part; kNone for a part that stays on its node
  Ids table;                                         ///< likewise
  std::vector<std::pair<Id, size_t>> object_counts;  ///< for each new table, its rows that are drawn
};

/// Must run while the nodes are as they were.
Identities identify(Job& job, const std::vector<Batch>& batches);

/// The node's own name, or else that of its nearest named ancestor; empty if there is none.
std::string_view display_name(const Job& job, Id node);

}  // namespace muster::optimizer
