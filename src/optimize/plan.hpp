#pragma once

// The read-only half of optimizing: what would be done, and why the rest would not.

#include <functional>

#include "optimize/batching.hpp"
#include "optimize/repeats.hpp"

namespace muster::optimizer {

/// Told the name of each pass as it ends.
using Lap = std::function<void(const char* pass)>;

/// Surveys the document. Of the document, only materials change: copies are added, and textures deduplicated.
Job prepare(gltf::Document& document, const Options& options, SharedImages* shared, Viewer viewer, const Lap& lap);

struct Plan {
  std::vector<Repeat> repeats;
  MergePlan merges;
  std::vector<Batch> batches;  ///< merged and instanced; every part is in one, or has a refusal
  std::vector<DrawReason> reasons;
  uint64_t single_sided = 0;
  bool spared_a_lone_shell = false;
};

/// Records refusals on the job's parts. Without `paint`, no atlas is made and the plan cannot be applied.
Plan make_plan(Job& job, bool paint, const Lap& lap);

}  // namespace muster::optimizer
