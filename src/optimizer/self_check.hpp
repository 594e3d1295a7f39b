#pragma once

#include "optimizer/metadata/object_table.hpp"

namespace muster::optimizer {

/// What no optimization may change.
struct Invariants {
  uint64_t draws = 0;  ///< may only fall
  uint64_t triangles = 0;
  Aabb bounds;
  double tolerance = 0;
};

Invariants measure_invariants(const Analysis& analysis);

/// Surveys the result afresh, and throws CheckFailure unless it has the same triangles and bounds, no more draws, and
/// a feature id in use for every object of `identities`. Returns its counts.
Counts check_result(const gltf::Document& result, const Invariants& before, const Identities& identities);

}  // namespace muster::optimizer
