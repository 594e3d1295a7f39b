#pragma once

#include "optimizer/plan/planned_parts.hpp"
#include "optimizer/plan/repeats.hpp"

namespace muster::optimizer {

/// The largest cosine between two axes of an instance; more is a shear, which an instance cannot hold.
inline constexpr double kMostShear = 1e-5;

struct Refusal {
  Id part;
  Reason reason;
  double asking_price = 0;  ///< see PartPlan
};

struct InstancePlan {
  std::vector<Batch> batches;
  Ids to_merge;
  std::vector<Refusal> refused;
  double bytes = 0;  ///< an estimate of the output's geometry, as it will be stored
};

/// Decides for each open part whether to instance it, merge it, or leave it because a copy costs too many bytes.
InstancePlan plan_instances(const PlannedParts& planned, const std::vector<Repeat>& repeats);

}  // namespace muster::optimizer
