#include "optimizer/plan/reasons.hpp"

#include <cassert>

#include "optimizer/plan/batch_key.hpp"
#include "optimizer/report_sum.hpp"

namespace muster::optimizer {
namespace {

BatchKey key_of(const PlannedParts& planned, const Batch& batch, const PagePlan& pages) {
  const Id first = batch.parts.front();
  BatchKey key = batch.shape == kNone ? BatchKey(planned, first) : BatchKey(planned, first, batch.shape);
  key[Trait::texture_obstacle] = static_cast<Hash>(batch.own_texture);
  for (const TextureSetId id : planned.surface(first).texture_sets) {
    if (batch.own_texture != Reason::none && id && planned.texture_set(id).maps.front().slot == kBaseColour)
      key[Trait::own_texture] = mix(1, id);
  }
  key[Trait::cell] = batch.cell;
  key[Trait::round] = batch.round;
  key[Trait::group] = batch.group;
  key[Trait::pages] = pages.material_key(planned, first);
  return key;
}

/// The bytes that it would take to save the batch's draw, if only their price keeps it; else 0.
double asking_price(const PlannedParts& planned, const Batch& batch, Reason reason, const UvRects& uv_rects) {
  double bytes = reason == Reason::instanced ? batch.asking_price : 0;
  if (reason == Reason::moves || reason == Reason::joints || reason == Reason::merge_size) {
    for (const Id part : batch.parts) bytes += planned[part].asking_price;
  }
  if (reason == Reason::texture_tiles || reason == Reason::texture_budget || reason == Reason::texture_slots) {
    for (const TextureSetId id : planned.surface(batch.parts.front()).texture_sets)
      bytes += id ? bytes_to_atlas(planned, id, uv_rects) : 0;
  }
  return bytes;
}

Reason reason_for(Trait trait, const PlannedParts& planned, const Batch& batch) {
  const Surface& surface = planned.surface(batch.parts.front());
  const Id anchor = planned.space(batch.parts.front()).anchor;
  const Reason kept_anchor = anchor == kNone ? Reason::none : planned.analysis.hierarchy.kept_nodes[anchor];
  switch (trait) {
    case Trait::scenes: return Reason::scene;
    case Trait::anchor: return kept_anchor != Reason::none ? kept_anchor : Reason::moves;
    case Trait::skin: return Reason::skin;
    case Trait::mode: return Reason::primitive_mode;
    case Trait::kept_material: return surface.kept;
    case Trait::tint: return Reason::blending;
    case Trait::cutout: return Reason::alpha_mode;
    case Trait::shape: return Reason::instanced;
    case Trait::order:
    case Trait::round: return Reason::coincident;
    case Trait::sides: return Reason::sides;
    case Trait::material:
      if (surface.alpha_mode == AlphaMode::blend) return Reason::blending;
      return planned.input.options.fold ? Reason::material : Reason::switched_off;
    case Trait::layout: return Reason::attributes;
    case Trait::mirror: return Reason::mirrored;
    case Trait::scale: return Reason::volume;
    case Trait::rigid_skin: return Reason::joints;
    case Trait::colour: return Reason::merge_size;
    case Trait::texture_obstacle:
    case Trait::own_texture:
    case Trait::group: return batch.own_texture == Reason::none ? Reason::texture_slots : batch.own_texture;
    case Trait::cell: return Reason::cell;
    case Trait::pages: break;
  }
  return Reason::page;
}

}  // namespace

std::vector<DrawReason> explain(const PlannedParts& planned, const std::vector<Batch>& batches,
                                const AtlasPlan& atlas) {
  std::vector<DrawReason> reasons(scene::kReasonCount);
  const auto count = [&](Reason reason, Id part, double price) {
    assert(reason != Reason::none);
    DrawReason& entry = reasons[static_cast<size_t>(reason)];
    ++entry.draws;
    entry.for_sale += price > 0 ? 1 : 0;
    entry.price_bytes += static_cast<uint64_t>(price);
    if (entry.examples.size() == kExamples) return;
    const std::string name(planned.input.name(part));
    if (!name.empty() && std::ranges::count(entry.examples, name) == 0) entry.examples.push_back(name);
  };
  for (Id part = 0; part < planned.size(); ++part) {
    if (planned[part].refusal != Reason::none) count(planned[part].refusal, part, planned[part].asking_price);
  }

  // In sorted order, each batch is charged to the first trait in which it differs from the one before.
  std::vector<std::pair<BatchKey, Id>> sorted;
  sorted.reserve(batches.size());
  for (Id id = 0; id < batches.size(); ++id) sorted.emplace_back(key_of(planned, batches[id], atlas.pages), id);
  std::ranges::sort(sorted);
  for (size_t i = 0; i < sorted.size(); ++i) {
    const Batch& batch = batches[sorted[i].second];
    const Reason reason =
        i == 0 ? Reason::first : reason_for(sorted[i].first.first_difference(sorted[i - 1].first), planned, batch);
    count(reason, batch.parts.front(), asking_price(planned, batch, reason, atlas.uv_rects));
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
