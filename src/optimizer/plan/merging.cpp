#include "optimizer/plan/merging.hpp"

#include <algorithm>
#include <cassert>

#include "base/parallel.hpp"
#include "gltf/extensions.hpp"
#include "gltf/references.hpp"
#include "optimizer/cost.hpp"
#include "optimizer/plan/batch_key.hpp"

namespace muster::optimizer {
namespace {

// Of the usual price of a draw, by attempt. The last atlases no texture, so it cannot overspend.
constexpr std::array kPriceShares = {1.0, 0.8, 0.6, 0.4, 0.25, 0.12, 0.05, 0.0};

/// Each bin holds the parts of one batch key in one cell.
struct Bins {
  std::vector<Ids> parts;
  Ids cells;
};

Bins list_bins(const PlannedParts& planned, const Ids& parts) {
  Bins bins;
  for (const Ids& alike : group_by(parts, [&](Id part) { return BatchKey(planned, part).hash(); })) {
    std::vector<Ids> cells = planned.cells(alike);
    extend(bins.cells, all_ids(cells.size()));
    extend(bins.parts, std::move(cells));
  }
  return bins;
}

size_t weight_of(const PlannedParts& planned, const Batch& batch) {
  size_t weight = 0;
  for (const Id part : batch.parts) weight += planned.part(part).weight;
  return weight;
}

/// Cells were cut for all the parts of a key. Batches too light to be worth a draw in theirs are cut again together.
std::vector<Batch> pool_light_batches(const PlannedParts& planned, const PagePlan& pages, std::vector<Batch> batches) {
  const Ids light =
      ids_where(all_ids(batches.size()), [&](Id i) { return weight_of(planned, batches[i]) < cost::kDrawTriangles; });
  const auto key = [&](Id i) {
    return mix(BatchKey(planned, batches[i].parts.front()).hash(),
               pages.material_key(planned, batches[i].parts.front()));
  };
  for (const Ids& alike : group_by(light, key)) {
    if (alike.size() == 1) continue;
    Ids pool;
    for (const Id i : alike) extend(pool, batches[i].parts);
    std::vector<Ids> cells = planned.cells(pool);
    if (cells.size() >= alike.size()) continue;
    cells.resize(alike.size());
    for (size_t k = 0; k < alike.size(); ++k) batches[alike[k]].parts = std::move(cells[k]);
  }
  std::erase_if(batches, [](const Batch& batch) { return batch.parts.empty(); });
  return batches;
}

void plan_at_price(const PlannedParts& planned, const Bins& bins, double price, double texel_limit, MergePlan& plan) {
  const Obstacles obstacles = choose_atlased(planned, plan.atlas.uv_rects, price, texel_limit);
  std::vector<std::vector<Group>> by_bin(bins.parts.size());
  parallel_for(by_bin.size(), 1, [&](size_t i) {
    by_bin[i] = plan_groups(planned, bins.parts[i], plan.atlas.uv_rects, obstacles, price);
  });
  std::vector<Group> groups;
  Ids cells;
  for (size_t i = 0; i < by_bin.size(); ++i) {
    cells.insert(cells.end(), by_bin[i].size(), bins.cells[i]);
    extend(groups, std::move(by_bin[i]));
  }
  plan.atlas.pages = plan_pages(planned, groups, plan.atlas.uv_rects);

  std::vector<Batch> batches;
  for (Id i = 0; i < groups.size(); ++i) {
    const Group& group = groups[i];
    const bool is_paged = std::ranges::count(group.paged, true) > 0;
    for (Ids& parts :
         group_by(group.parts, [&](Id part) { return is_paged ? plan.atlas.pages.material_key(planned, part) : 0; })) {
      batches.push_back({.parts = std::move(parts), .cell = cells[i], .group = i, .own_texture = group.own_texture});
    }
  }
  plan.batches = pool_light_batches(planned, plan.atlas.pages, std::move(batches));
  for (Batch& batch : plan.batches)
    batch.stays = batch.parts.size() == 1 && !plan.atlas.pages.entries[batch.parts.front()].is_atlased();
}

/// The texels and bytes of the images that parts show, leaving out those that `pages` replaces.
Spending images_in_use(const PlannedParts& planned, const PagePlan* pages) {
  const gltf::Document& document = planned.input.document;
  std::vector<bool> used(document.images.size());
  const auto use_texture = [&](gltf::Kind, Id texture) {
    for (const Id image : gltf::images_of(document.textures[texture])) used[image] = true;
  };
  for (Id part = 0; !used.empty() && part < planned.size(); ++part) {
    if (!planned.surface_id(part)) {
      if (const Id material = planned.input.primitive(part).material; material != kNone)
        gltf::for_each_reference(document, gltf::Kind::material, material, use_texture);
      continue;
    }
    const Surface& surface = planned.surface(part);
    for (const Id image : surface.fixed_images) used[image] = true;
    for (size_t set = 0; set < kUvSets; ++set) {
      if (!surface.texture_sets[set] || (pages != nullptr && pages->entries[part].page[set])) continue;
      for (const TextureRef& map : planned.texture_set(surface.texture_sets[set]).maps)
        use_texture(gltf::Kind::texture, map.texture);
    }
  }
  Spending total;
  for (size_t image = 0; image < used.size(); ++image) {
    if (!used[image]) continue;
    total.texels += static_cast<double>(planned.input.images[image].texels());
    total.bytes += static_cast<double>(document.images[image].bytes.size());
  }
  return total;
}

}  // namespace

MergePlan plan_merges(const PlannedParts& planned, const Ids& parts, double byte_allowance, size_t first_attempt) {
  assert(first_attempt < kPriceShares.size());
  const double budget = planned.prices.texture_budget;
  const Bins bins = list_bins(planned, parts);
  MergePlan plan{.atlas = {find_uv_rects(planned, bins.parts)}, .attempt = first_attempt};
  const Spending before = images_in_use(planned, nullptr);
  const double growth_limit = planned.was_optimized() ? 0 : cost::texel_growth_limit(before.texels, budget);
  for (;; ++plan.attempt) {
    const double share = kPriceShares[plan.attempt];
    plan_at_price(planned, bins, share * std::max(budget - 1, 0.5), share * growth_limit, plan);
    const Spending kept = images_in_use(planned, &plan.atlas.pages);
    constexpr double kUnlimited = std::numeric_limits<double>::infinity();
    plan.atlas.budget =
        share == 0 ? Spending{kUnlimited, kUnlimited}
                   : Spending{before.texels + growth_limit - kept.texels, before.bytes + byte_allowance - kept.bytes};
    Spending expected;
    for (const Page& page : plan.atlas.pages.all) expected.texels += planned_texels(planned, page);
    if (expected.is_within(plan.atlas.budget)) return plan;
  }
}

}  // namespace muster::optimizer
