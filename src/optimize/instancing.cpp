#include "optimize/instancing.hpp"

#include <algorithm>

#include "base/parallel.hpp"
#include "gltf/extensions.hpp"
#include "optimize/cost.hpp"

namespace muster::optimizer {
namespace {

struct Offer {
  Ids parts;
  std::vector<Ids> cells;
  double saving = 0;
};

/// Geometry bytes as they are in memory, and what they come to once compressed as the input was.
struct Ledger {
  double total = 0;
  double limit = 0;
  double compression = 1;
  bool is_spent = false;
};

double merged_bytes(const Job& job, Id part) {
  return static_cast<double>(job.parts[part].bytes * job.draw(part).copies());
}

Ledger open_ledger(const Job& job) {
  auto stored = static_cast<double>(job.document.source_bytes);
  for (const gltf::Image& image : job.document.images) stored -= static_cast<double>(image.bytes.size());
  Ledger ledger;
  double decoded = 1;
  std::vector<bool> counted(job.survey.geometries.size());
  for (Id id = 0; id < job.parts.size(); ++id) {
    const Part& part = job.parts[id];
    if (!counted[part.geometry]) decoded += static_cast<double>(part.bytes);
    counted[part.geometry] = true;
    if (part.refusal == Reason::none) ledger.total += merged_bytes(job, id);
  }
  const bool is_compressed =
      !job.document.meshopt.empty() || std::ranges::any_of(job.document.accessors, &gltf::Accessor::packed);
  // A batch needs more bits than its parts did, to keep their step across its whole extent.
  if (is_compressed) ledger.compression = std::clamp(2 * stored / decoded, 0.2, 1.0);
  ledger.limit =
      (is_compressed ? 1.5 * std::max(stored, decoded) : 2 * stored) + cost::kGeometryMargin / ledger.compression;
  ledger.is_spent = job.was_optimized();
  if (ledger.is_spent) ledger.limit = 0;
  return ledger;
}

bool can_be_instance(const Job& job, Id id, const Repeat& repeat) {
  const Part& part = job.parts[id];
  const scene::Draw& draw = job.draw(id);
  for (size_t copy = 0; copy < draw.copies(); ++copy) {
    if (!decompose(job.survey.place(part.placement, draw, copy) * repeat.motion, kMostShear)) return false;
  }
  // CesiumJS resolves a click by an instance's id before a vertex's, which would hide the ids that the part came with.
  const bool hides_own_ids = job.options.ids && !gltf::extension(job.primitive(id).rest, gltf::kMeshFeatures).is_null();
  return part.frame.skin == kNone && part.frame.rig == kNone && !hides_own_ids && !part.is_stacked;
}

std::vector<Offer> list_offers(const Job& job, const Ids& open, const std::vector<Repeat>& repeats) {
  std::vector<Ids> groups = group_by(open, [&](Id id) {
    const Part& part = job.parts[id];
    return hash_of(repeats[part.geometry].shape, job.surface(id).identity(), part.frame.hash(), part.layout,
                   part.mirrored, part.keeps_order, part.coarsest_step == 0);
  });
  std::erase_if(groups, [&](const Ids& group) { return group.size() == 1 && job.draw(group.front()).copies() == 1; });
  std::vector<Offer> offers(groups.size());
  parallel_for(groups.size(), 1, [&](size_t i) {
    Offer& offer = offers[i];
    offer.parts =
        ids_where(groups[i], [&](Id id) { return can_be_instance(job, id, repeats[job.parts[id].geometry]); });
    if (offer.parts.empty()) return;
    offer.cells = job.cells(offer.parts);
    offer.saving = -static_cast<double>(job.parts[offer.parts.front()].bytes);
    for (const Id id : offer.parts)
      offer.saving += merged_bytes(job, id) - cost::kInstanceBytes * static_cast<double>(job.draw(id).copies());
  });
  std::erase_if(offers, [](const Offer& offer) { return offer.saving <= 0; });
  std::ranges::stable_sort(offers, std::greater(),
                           [](const Offer& offer) { return offer.saving / static_cast<double>(offer.cells.size()); });
  return offers;
}

/// Returns which parts became instances.
std::vector<bool> accept_offers(const Job& job, const Ids& open, const std::vector<Repeat>& repeats, Ledger& ledger,
                                InstancePlan& plan) {
  Numbering classes;
  std::vector<size_t> class_sizes;
  for (const Id id : open) {
    const auto [number, is_new] = classes.add(job.merge_class(id));
    if (is_new) class_sizes.push_back(0);
    ++class_sizes[number];
  }
  std::vector<bool> instanced(job.parts.size());
  for (Offer& offer : list_offers(job, open, repeats)) {
    const Id first = offer.parts.front();
    // With nothing else to merge with, the parts cost these draws either way.
    const bool is_free = !job.options.merge || class_sizes[classes.find(job.merge_class(first))] == offer.parts.size();
    const double price = is_free ? cost::kExtensionBytes : cost::kDrawBytes * static_cast<double>(offer.cells.size());
    if (offer.saving * ledger.compression < price && (ledger.total <= ledger.limit || ledger.is_spent)) continue;
    ledger.total -= offer.saving;
    for (Id cell = 0; cell < offer.cells.size(); ++cell) {
      Ids& parts = offer.cells[cell];
      for (const Id id : parts) instanced[id] = true;
      const bool stays = parts.size() == 1;
      plan.batches.push_back(
          {.parts = std::move(parts), .shape = repeats[job.parts[first].geometry].shape, .cell = cell, .stays = stays});
    }
  }
  return instanced;
}

/// Leaves shared geometry shared where copying it costs more than the draws, or more than the output may grow.
void refuse_costly_copies(const Job& job, const Ids& rest, Ledger& ledger, InstancePlan& plan) {
  std::vector<Ids> shared = group_by(rest, [&](Id id) {
    const scene::Geometry& geometry = job.survey.geometries[job.parts[id].geometry];
    return hash_of(reinterpret_cast<uintptr_t>(geometry.positions.data), geometry.topology);
  });
  std::erase_if(shared, [&](const Ids& users) { return users.size() == 1 && job.draw(users.front()).copies() == 1; });
  std::ranges::stable_sort(shared, std::greater(), [&](const Ids& users) { return merged_bytes(job, users.front()); });
  std::vector<bool> refused(job.parts.size());
  for (const Ids& users : shared) {
    ledger.total += static_cast<double>(job.parts[users.front()].bytes);
    for (const Id id : users) {
      if (job.parts[id].is_stacked) continue;  // its stack has room for it
      if (merged_bytes(job, id) * ledger.compression <= cost::kDrawBytes && ledger.total <= ledger.limit) break;
      refused[id] = true;
      ledger.total -= merged_bytes(job, id);
      plan.refused.emplace_back(id, job.options.instance ? Reason::copy_size : Reason::switched_off);
    }
    if (!refused[users.front()]) ledger.total -= static_cast<double>(job.parts[users.front()].bytes);
  }
  plan.to_merge = ids_where(rest, [&](Id id) { return !refused[id]; });
}

}  // namespace

InstancePlan plan_instances(const Job& job, const std::vector<Repeat>& repeats) {
  InstancePlan plan;
  Ledger ledger = open_ledger(job);
  Ids rest = job.open_parts();
  if (job.options.instance) {
    const std::vector<bool> instanced = accept_offers(job, rest, repeats, ledger, plan);
    std::erase_if(rest, [&](Id id) { return instanced[id]; });
  }
  if (job.options.merge) {
    refuse_costly_copies(job, rest, ledger, plan);
  } else {
    for (const Id id : rest) plan.refused.emplace_back(id, Reason::switched_off);
  }
  plan.bytes = ledger.total * ledger.compression;
  return plan;
}

}  // namespace muster::optimizer
