#pragma once

#include "optimizer/atlas/paint.hpp"
#include "optimizer/plan/repeats.hpp"

namespace muster::optimizer {

/// What will be done to a document, as data.
struct Plan {
  PlannedParts parts;
  std::vector<Repeat> repeats;
  std::vector<Batch> batches;  ///< merged and instanced; every part is in one, or has a refusal
  AtlasPlan atlas;
  size_t attempt = 0;  ///< see MergePlan
  std::vector<DrawReason> reasons;
  uint64_t single_sided = 0;
  bool spared_a_lone_shell = false;

  /// By part: whether it leaves its node.
  std::vector<bool> batched_parts() const;
  uint64_t draws() const;
  /// Those that a higher price might save.
  uint64_t draws_for_sale() const;
};

/// The plan for the usual prices. If that leaves many draws for sale, they are raised; under `max_draws`, as far as it
/// takes, and CheckFailure is thrown if that is not enough. With `may_cut`, it may count on cuts, and then holds
/// only as a list of those.
Plan choose_plan(const Analysis& analysis, double thrift = 1, bool may_cut = false);

/// Edits nothing, and decodes no image.
Plan make_plan(const Analysis& analysis, const Prices& prices, size_t first_attempt = 0);

}  // namespace muster::optimizer
