#include "optimizer/plan/plan.hpp"

#include <cassert>

#include "base/error.hpp"
#include "optimizer/cost.hpp"
#include "optimizer/options.hpp"
#include "optimizer/plan/back_faces.hpp"
#include "optimizer/plan/draw_order.hpp"
#include "optimizer/plan/instancing.hpp"
#include "optimizer/plan/large_parts.hpp"
#include "optimizer/plan/merging.hpp"
#include "optimizer/plan/reasons.hpp"
#include "optimizer/plan/rigid_skins.hpp"

namespace muster::optimizer {
namespace {

/// The bytes that atlases may add, once geometry has had its share.
double atlas_allowance(const Input& input, const Prices& prices, double geometry_bytes) {
  if (recodes_images(input.options)) return std::numeric_limits<double>::infinity();
  double room = prices.most_bytes - geometry_bytes;
  for (const gltf::Image& image : input.document.images) room -= static_cast<double>(image.bytes.size());
  // Someone who raises the texture budget has asked for a larger file.
  return std::max(room, 0.0) +
         std::max(input.options.texture_budget - Options().texture_budget, 0.0) * std::max(prices.most_bytes, 8e6);
}

[[noreturn]] void fail_to_reach(uint64_t most, const Plan& plan) {
  std::string obstacles;
  const DrawReason* worst = nullptr;
  for (const DrawReason& reason : plan.reasons) {
    if (reason.id == "first") continue;
    obstacles += text("{}{} {} ({})", worst == nullptr ? ": " : ", ", reason.draws, reason.id, reason.cause);
    if (worst == nullptr) worst = &reason;
  }
  throw CheckFailure(
      text("--max-draws {} cannot be met; at any price, {} draws remain{}", most, plan.draws(), obstacles),
      worst == nullptr ? "" : worst->remedy);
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

uint64_t Plan::draws() const {
  uint64_t sum = 0;
  for (const DrawReason& reason : reasons) sum += reason.draws;
  return sum;
}

uint64_t Plan::draws_for_sale() const {
  uint64_t sum = 0;
  for (const DrawReason& reason : reasons) sum += reason.for_sale;
  return sum;
}

Plan choose_plan(const Analysis& analysis, double thrift, bool may_cut) {
  const Options& options = analysis.input.options;
  Prices prices = usual_prices(analysis, thrift);
  prices.cuts_triangles = prices.cuts_triangles && may_cut;
  std::optional<Plan> plan = make_plan(analysis, prices);
  const double urgency = static_cast<double>(plan->draws_for_sale()) / cost::kFewDraws;
  if (urgency > 1 && prices.draw_bytes < thrift * cost::kDearestDraw) {
    prices.draw_bytes = std::min(urgency * prices.draw_bytes, thrift * cost::kDearestDraw);
    plan.emplace(make_plan(analysis, prices));
  }
  for (int steps = 0; options.max_draws && plan->draws() > *options.max_draws; ++steps) {
    // The triangles stay the same unless nothing else will do.
    if (steps > kMostRaises && may_cut && !std::exchange(prices.cuts_triangles, true)) steps = 0;
    if (steps > kMostRaises) fail_to_reach(*options.max_draws, *plan);
    plan.emplace(make_plan(analysis, raised(prices, steps, options)));
  }
  return std::move(*plan);
}

Plan make_plan(const Analysis& analysis, const Prices& prices, size_t first_attempt) {
  const Options& options = analysis.input.options;
  Plan plan{PlannedParts(analysis, prices)};
  PlannedParts& planned = plan.parts;
  if (options.rigid_to_skin && options.merge) form_rigid_skins(planned);
  const std::vector<Overlap> overlaps = hold_stacks(planned);
  plan.repeats = find_repeats(planned);
  BackFaceRemover back_faces(planned, plan.repeats);
  back_faces.convert_to_join();

  InstancePlan instances = plan_instances(planned, plan.repeats);
  for (const auto& [part, reason, asking_price] : instances.refused) {
    planned[part].refusal = reason;
    planned[part].asking_price = asking_price;
  }
  const Ids to_merge = set_large_parts_apart(planned, instances.to_merge);
  MergePlan merges =
      plan_merges(planned, to_merge, atlas_allowance(analysis.input, prices, instances.bytes), first_attempt);
  plan.atlas = std::move(merges.atlas);
  plan.attempt = merges.attempt;
  plan.batches = std::move(merges.batches);
  extend(plan.batches, std::move(instances.batches));
  order_batches(planned, plan.repeats, overlaps, plan.batches);

  // The steps after this split no batch, so they must not be blamed for a draw.
  plan.reasons = explain(planned, plan.batches, plan.atlas);
  undo_needless_skins(planned, plan.batches);
  back_faces.convert_batches(plan.batches);
  plan.single_sided = back_faces.triangles();
  plan.spared_a_lone_shell = back_faces.spared_a_lone_shell();
  assert(places_each_part_once(plan));
  return plan;
}

}  // namespace muster::optimizer
