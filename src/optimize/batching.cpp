#include "optimize/batching.hpp"

#include <algorithm>

#include "base/parallel.hpp"
#include "gltf/extensions.hpp"
#include "gltf/references.hpp"
#include "optimize/cost.hpp"

namespace muster::optimizer {
namespace {

// Each plan that overspends is followed by a thriftier one. The last atlases no texture, so it cannot overspend.
constexpr std::array kThrift = {1.0, 0.8, 0.6, 0.4, 0.25, 0.12, 0.05, 0.0};

struct Spending {
  double texels = 0;
  double bytes = 0;
};

struct Bins {
  std::vector<Ids> parts;
  Ids cells;
};

Bins list_bins(const Job& job, const Ids& parts) {
  Bins bins;
  for (const Ids& alike : group_by(parts, [&](Id part) { return job.merge_class(part); })) {
    std::vector<Ids> cells = job.cells(alike);
    extend(bins.cells, all_ids(cells.size()));
    extend(bins.parts, std::move(cells));
  }
  return bins;
}

/// The same for parts that end up with the same material, base colour aside.
Hash material_key(const Job& job, const PagePlan& paging, Id part) {
  const Surface& surface = job.surface(part);
  const Seat& seat = paging.seats[part];
  Hash key = 0;
  for (size_t set = 0; set < kUvSets; ++set)
    key = hash_of(key, seat.page[set], seat.page[set] == kNone ? surface.layers[set] : kNone);
  for (size_t slot = kBaseColour + 1; slot < kSlots.size(); ++slot) {
    const bool is_paged = std::ranges::any_of(
        seat.page, [&](Id page) { return page != kNone && paging.pages[page].profile[slot].set != kNoSet; });
    if (!is_paged && surface.factors[slot] != vec4(1)) key = hash_of(key, slot, hash_factor(surface.factors[slot]));
  }
  return key;
}

size_t weight_of(const Job& job, const Batch& batch) {
  size_t weight = 0;
  for (const Id part : batch.parts) weight += job.parts[part].weight;
  return weight;
}

/// Cells were cut for a whole class of parts. Batches too light to be worth a draw in theirs are cut again together.
std::vector<Batch> pool_light_batches(const Job& job, const PagePlan& paging, std::vector<Batch> batches) {
  const Ids light =
      ids_where(all_ids(batches.size()), [&](Id i) { return weight_of(job, batches[i]) < cost::kDrawTriangles; });
  const auto key = [&](Id i) {
    return mix(job.merge_class(batches[i].parts.front()), material_key(job, paging, batches[i].parts.front()));
  };
  for (const Ids& alike : group_by(light, key)) {
    if (alike.size() == 1) continue;
    Ids pool;
    for (const Id i : alike) extend(pool, batches[i].parts);
    std::vector<Ids> cells = job.cells(pool);
    if (cells.size() >= alike.size()) continue;
    cells.resize(alike.size());
    for (size_t k = 0; k < alike.size(); ++k) batches[alike[k]].parts = std::move(cells[k]);
  }
  std::erase_if(batches, [](const Batch& batch) { return batch.parts.empty(); });
  return batches;
}

void plan_at_price(const Job& job, const Bins& bins, double price, double texel_limit, MergePlan& plan) {
  const std::vector<Reason> obstacles = choose_atlased(job, plan.windows, price, texel_limit);
  std::vector<std::vector<Group>> by_bin(bins.parts.size());
  parallel_for(by_bin.size(), 1,
               [&](size_t i) { by_bin[i] = plan_groups(job, bins.parts[i], plan.windows, obstacles, price); });
  std::vector<Group> groups;
  Ids cells;
  for (size_t i = 0; i < by_bin.size(); ++i) {
    cells.insert(cells.end(), by_bin[i].size(), bins.cells[i]);
    extend(groups, std::move(by_bin[i]));
  }
  plan.paging = plan_pages(job, groups, plan.windows);

  std::vector<Batch> batches;
  for (Id i = 0; i < groups.size(); ++i) {
    const Group& group = groups[i];
    const bool is_paged = std::ranges::count(group.paged, true) > 0;
    for (Ids& parts :
         group_by(group.parts, [&](Id part) { return is_paged ? material_key(job, plan.paging, part) : 0; })) {
      batches.push_back({.parts = std::move(parts), .cell = cells[i], .group = i, .own_texture = group.own_texture});
    }
  }
  plan.batches = pool_light_batches(job, plan.paging, std::move(batches));
  for (Batch& batch : plan.batches)
    batch.stays = batch.parts.size() == 1 && plan.paging.seats[batch.parts.front()].page == kNonePerSet;
}

/// The texels and bytes of the images that parts show, leaving out those that `paging` replaces.
Spending images_in_use(const Job& job, const PagePlan* paging) {
  const gltf::Document& document = job.document;
  std::vector<bool> used(document.images.size());
  const auto use_texture = [&](gltf::Kind, Id texture) {
    for (const Id image : gltf::images_of(document.textures[texture])) used[image] = true;
  };
  for (Id part = 0; !used.empty() && part < job.parts.size(); ++part) {
    if (job.parts[part].surface == kNone) {
      if (job.parts[part].material != kNone)
        gltf::for_each_reference(document, gltf::Kind::material, job.parts[part].material, use_texture);
      continue;
    }
    const Surface& surface = job.surface(part);
    for (const Id image : surface.fixed_images) used[image] = true;
    for (size_t set = 0; set < kUvSets; ++set) {
      if (surface.layers[set] == kNone || (paging != nullptr && paging->seats[part].page[set] != kNone)) continue;
      for (const Map& map : job.layers[surface.layers[set]].maps) use_texture(gltf::Kind::texture, map.texture);
    }
  }
  Spending total;
  for (size_t image = 0; image < used.size(); ++image) {
    if (!used[image]) continue;
    total.texels += static_cast<double>(job.images[image].texels());
    total.bytes += static_cast<double>(document.images[image].bytes.size());
  }
  return total;
}

}  // namespace

UvMap MergePlan::uv_map(const Job& job, Id part, size_t set) const {
  const Seat& seat = paging.seats[part];
  const UvMap& transform = job.surface(part).transforms[set];
  if (seat.page[set] == kNone) return transform;
  const Page& page = paging.pages[seat.page[set]];
  const dvec2 texel = 1.0 / dvec2(page.packing.size);
  const dvec2 corner = page.packing.places[seat.cell[set]];
  const Id layer = page.cells[seat.cell[set]].layer;
  if (layer == kNone) return UvMap::constant((corner + dvec2(page.items[seat.cell[set]].size) / 2.0) * texel);
  return transform.then(dvec2(1), windows.shifts[part][set])
      .then(job.layers[layer].resolution, corner - dvec2(windows.layers[layer].origin))
      .then(texel, dvec2(0));
}

vec4 MergePlan::base_colour(const Job& job, Id part) const {
  const Seat& seat = paging.seats[part];
  const vec4& base = job.surface(part).factors[kBaseColour];
  for (size_t set = 0; set < kUvSets; ++set) {
    if (seat.page[set] != kNone && paging.pages[seat.page[set]].cells[seat.cell[set]].tinted) return {1, 1, 1, base.a};
  }
  return base;
}

MergePlan plan_merges(const Job& job, const Ids& parts, double byte_allowance, bool paint) {
  const Bins bins = list_bins(job, parts);
  MergePlan plan;
  plan.windows = find_windows(job, bins.parts);
  const Spending before = images_in_use(job, nullptr);
  const double growth_limit =
      job.was_optimized() ? 0 : cost::texel_growth_limit(before.texels, job.options.texture_budget);
  for (const double thrift : kThrift) {
    plan_at_price(job, bins, thrift * std::max(job.options.texture_budget - 1, 0.5), thrift * growth_limit, plan);
    const Spending kept = images_in_use(job, &plan.paging);
    const auto overspends = [&](const Spending& pages) {
      return thrift > 0 && (kept.texels + pages.texels > before.texels + growth_limit ||
                            kept.bytes + pages.bytes > before.bytes + byte_allowance);
    };
    Spending planned;
    for (const Page& page : plan.paging.pages) planned.texels += planned_texels(job, page);
    if (overspends(planned)) continue;
    if (!paint) break;
    plan.painted = paint_pages(job, plan.windows, plan.paging.pages);
    Spending made;
    for (const PaintedPage& page : plan.painted) {
      for (const PageImage& image : page.images) {
        made.texels += static_cast<double>(image.texels);
        made.bytes += static_cast<double>(image.bytes.size());
      }
    }
    if (!overspends(made)) break;
  }
  return plan;
}

}  // namespace muster::optimizer
