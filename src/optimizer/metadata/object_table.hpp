#pragma once

// Gives every merged or instanced object a row that holds what its node held. See docs/object-table.md.

#include "optimizer/plan/plan.hpp"

namespace muster::optimizer {

struct Identities {
  Ids row;                                           ///< by part; kNone for a part that stays on its node
  Ids table;                                         ///< likewise
  std::vector<std::pair<Id, size_t>> object_counts;  ///< for each new table, its rows that are drawn
};

/// Reads the nodes that the plan was made for.
Identities add_object_tables(gltf::Document& document, const Plan& plan);

}  // namespace muster::optimizer
