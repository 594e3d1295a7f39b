#include "optimize/explain.hpp"

#include <algorithm>

#include "optimize/object_table.hpp"
#include "optimize/report_sum.hpp"

namespace muster::optimizer {
namespace {

/// What can tell two batches apart, most fundamental first. A key of 0 is the plain case.
using Traits = std::array<std::pair<Hash, Reason>, 20>;

Traits traits_of(const Job& job, const Batch& batch) {
  const Id first = batch.parts.front();
  const Part& part = job.parts[first];
  const Surface& surface = job.surface(first);
  const auto unless_none = [](Id id) { return id == kNone ? 0 : Hash{id} + 1; };
  const bool is_instanced = batch.shape != kNone;
  const bool blends = surface.alpha_mode == AlphaMode::blend;
  const Reason own_texture = batch.own_texture == Reason::none ? Reason::texture_slots : batch.own_texture;
  Hash own_layers = 0;
  for (const Id layer : surface.layers) {
    if (batch.own_texture != Reason::none && layer != kNone && job.layers[layer].maps.front().slot == kBaseColour)
      own_layers = mix(1, layer);
  }
  const Reason kept = part.frame.anchor == kNone ? Reason::none : job.kept_nodes[part.frame.anchor];
  return {{
      {part.frame.scenes, Reason::scene},
      {unless_none(part.frame.anchor), kept != Reason::none ? kept : Reason::moves},
      {unless_none(part.frame.skin), Reason::skin},
      {3 - job.topology(first).corners, Reason::primitive_mode},
      {surface.kept == Reason::none ? 0 : surface.features, surface.kept},
      {blends ? hash_of(part.tint) : 0, Reason::blending},
      {surface.alpha_mode == AlphaMode::mask ? 1 : 0, Reason::alpha_mode},
      {is_instanced ? hash_of(batch.shape, surface.identity()) : 0, Reason::instanced},
      {surface.two_sided ? 1 : 0, Reason::sides},
      {surface.features, blends             ? Reason::blending
                         : job.options.fold ? Reason::material
                                            : Reason::switched_off},
      {part.layout, Reason::attributes},
      {(is_instanced ? part.mirrored : part.flipped) ? 1 : 0, Reason::mirrored},
      {part.frame.scale == 1 ? 0 : hash_of(part.frame.scale), Reason::volume},
      {unless_none(part.frame.rig), Reason::joints},
      {static_cast<Hash>(batch.own_texture), own_texture},
      {own_layers, own_texture},
      {batch.cell, Reason::cell},
      {batch.round, Reason::coincident},
      {batch.group, own_texture},
      {first, Reason::page},
  }};
}

}  // namespace

std::vector<DrawReason> explain(const Job& job, const std::vector<Batch>& batches) {
  std::vector<DrawReason> reasons(scene::kReasonCount);
  const auto count = [&](Reason reason, Id part) {
    DrawReason& entry = reasons[static_cast<size_t>(reason)];
    ++entry.draws;
    if (entry.examples.size() == kExamples) return;
    const std::string name(display_name(job, job.draw(part).node));
    if (!name.empty() && std::ranges::count(entry.examples, name) == 0) entry.examples.push_back(name);
  };
  for (Id part = 0; part < job.parts.size(); ++part) {
    if (job.parts[part].refusal != Reason::none) count(job.parts[part].refusal, part);
  }

  // In sorted order, each batch is charged to the first trait in which it differs from the one before.
  std::vector<Traits> sorted;
  sorted.reserve(batches.size());
  for (const Batch& batch : batches) sorted.push_back(traits_of(job, batch));
  std::ranges::sort(sorted);
  const auto same_key = [](const auto& a, const auto& b) { return a.first == b.first; };
  for (size_t i = 0; i < sorted.size(); ++i) {
    const Reason reason =
        i == 0 ? Reason::first : std::ranges::mismatch(sorted[i], sorted[i - 1], same_key).in1->second;
    count(reason, static_cast<Id>(sorted[i].back().first));
  }

  for (size_t i = 0; i < reasons.size(); ++i) {
    const scene::ReasonText words = scene::describe(static_cast<Reason>(i));
    reasons[i].id = words.id;
    reasons[i].cause = words.cause;
    reasons[i].remedy = words.remedy;
  }
  std::erase_if(reasons, [](const DrawReason& reason) { return reason.draws == 0; });
  std::ranges::stable_sort(reasons, std::greater(), &DrawReason::draws);
  return reasons;
}

}  // namespace muster::optimizer
