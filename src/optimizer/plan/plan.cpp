#include "optimizer/plan/plan.hpp"

#include <cassert>

#include "optimizer/cost.hpp"
#include "optimizer/plan/back_faces.hpp"
#include "optimizer/plan/draw_order.hpp"
#include "optimizer/plan/instancing.hpp"
#include "optimizer/plan/merging.hpp"
#include "optimizer/plan/reasons.hpp"
#include "optimizer/plan/rigid_skins.hpp"

namespace muster::optimizer {
namespace {

/// The bytes that atlases may add, once geometry has had its share.
double atlas_allowance(const Input& input, double geometry_bytes) {
  if (input.options.texture_format == TextureFormat::png) return std::numeric_limits<double>::infinity();
  double room = cost::byte_limit(static_cast<double>(input.document.source_bytes)) - geometry_bytes;
  for (const gltf::Image& image : input.document.images) room -= static_cast<double>(image.bytes.size());
  // Someone who raises the texture budget has asked for a larger file.
  return std::max(room, 1e6) * std::max(input.options.texture_budget - 1, 1.0);
}

[[maybe_unused]] bool places_each_part_once(const Plan& plan) {
  std::vector<int> counts(plan.parts.size());
  for (Id part = 0; part < counts.size(); ++part) counts[part] = plan.parts[part].refusal == Reason::none ? 0 : 1;
  for (const Batch& batch : plan.batches) {
    for (const Id part : batch.parts) ++counts[part];
  }
  return std::ranges::count(counts, 1) == std::ssize(counts);
}

}  // namespace

std::vector<bool> Plan::batched_parts() const {
  std::vector<bool> is_batched(parts.size());
  for (const Batch& batch : batches) {
    for (const Id part : batch.parts) is_batched[part] = !batch.stays;
  }
  return is_batched;
}

Plan make_plan(const Analysis& analysis, size_t first_attempt) {
  const Options& options = analysis.input.options;
  Plan plan{PlannedParts(analysis)};
  PlannedParts& planned = plan.parts;
  const std::vector<Overlap> overlaps = hold_stacks(planned);
  if (options.rigid_to_skin && options.merge) form_rigid_skins(planned);
  plan.repeats = find_repeats(planned);
  BackFaceRemover back_faces(planned, plan.repeats);
  back_faces.convert_to_join();

  InstancePlan instances = plan_instances(planned, plan.repeats);
  for (const auto& [part, reason] : instances.refused) planned[part].refusal = reason;
  MergePlan merges =
      plan_merges(planned, instances.to_merge, atlas_allowance(analysis.input, instances.bytes), first_attempt);
  plan.atlas = std::move(merges.atlas);
  plan.attempt = merges.attempt;
  plan.batches = std::move(merges.batches);
  extend(plan.batches, std::move(instances.batches));
  order_batches(planned, overlaps, plan.batches);

  // Dropping the backs of a whole batch splits nothing, so it must not be blamed for a draw.
  plan.reasons = explain(planned, plan.batches, plan.atlas.pages);
  back_faces.convert_batches(plan.batches);
  plan.single_sided = back_faces.triangles();
  plan.spared_a_lone_shell = back_faces.spared_a_lone_shell();
  assert(places_each_part_once(plan));
  return plan;
}

}  // namespace muster::optimizer
