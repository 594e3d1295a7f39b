#include "optimize/groups.hpp"

#include <algorithm>
#include <numeric>

#include "optimize/cost.hpp"
#include "optimize/transcode.hpp"

namespace muster::optimizer {
namespace {

using image::Encoding;

constexpr size_t kMostGroupsTried = 32;

struct Draft {
  Group group;
  PerSet<double> area{};  ///< of its distinct windows

  double total_area() const { return std::accumulate(area.begin(), area.end(), 0.0); }
};

bool is_lossless(const SlotUse& use) { return image::is_lossless(use.encoding); }

Encoding encoding_of(const Job& job, const Map& map) {
  if (map.image == kNone) return Encoding::png;
  const TextureFormat format = job.options.texture_format;
  const bool is_palette = job.document.images[map.image].is_palette ||
                          (format != TextureFormat::keep && map.filter.magnify == Filter::kNearest);
  return encoding_for(format, job.images[map.image], is_palette, kSlots[map.slot].content != gltf::Content::colour);
}

Profile profile_of(const Job& job, const Surface& surface) {
  Profile profile;
  for (uint8_t set = 0; set < kUvSets; ++set) {
    if (surface.layers[set] == kNone) continue;
    for (const Map& map : job.layers[surface.layers[set]].maps) {
      profile[map.slot] = {set, true, encoding_of(job, map), map.filter};
    }
  }
  return profile;
}

/// In draws; infinite if the two cannot share pages.
double cost_of_joining(const Draft& a, const Draft& b) {
  double texels = 0;
  double bytes = 0;
  for (size_t slot = 0; slot < kSlots.size(); ++slot) {
    const SlotUse& in_a = a.group.profile[slot];
    const SlotUse& in_b = b.group.profile[slot];
    if (in_a.textured != in_b.textured) texels += in_a.textured ? b.area[in_a.set] : a.area[in_b.set];
    if (!in_a.textured || !in_b.textured) continue;
    if (in_a.set != in_b.set || in_a.filter != in_b.filter) return std::numeric_limits<double>::infinity();
    if (is_lossless(in_a) != is_lossless(in_b))
      bytes += cost::kLosslessBytesPerTexel * (is_lossless(in_a) ? b : a).area[in_a.set];
  }
  return texels / cost::kDrawTexels + bytes / cost::kDrawBytes;
}

void join(Draft& into, Draft from) {
  for (size_t slot = 0; slot < kSlots.size(); ++slot) {
    SlotUse& use = into.group.profile[slot];
    const SlotUse& other = from.group.profile[slot];
    if (!use.textured) use = other;
    use.filter.is_stated = use.filter.is_stated || (other.textured && other.filter.is_stated);
    use.encoding = std::max(use.encoding, other.encoding);
  }
  for (size_t set = 0; set < kUvSets; ++set) into.area[set] += from.area[set];
  extend(into.group.parts, std::move(from.group.parts));
}

std::vector<Draft> draft_by_profile(const Job& job, const std::vector<Ids>& by_surface, const Windows& windows,
                                    const std::vector<Reason>& obstacles) {
  std::vector<Draft> drafts;
  Numbering profiles;
  Numbering counted;
  for (const Ids& parts : by_surface) {
    const Surface& surface = job.surface(parts.front());
    const Profile profile = profile_of(job, surface);
    const auto [number, is_new] = profiles.add(hash_profile(profile));
    if (is_new) drafts.push_back({{.profile = profile}});
    extend(drafts[number].group.parts, parts);
    for (size_t set = 0; set < kUvSets; ++set) {
      const Id layer = surface.layers[set];
      if (layer == kNone || obstacles[layer] != Reason::none || !counted.add(hash_of(number, layer)).is_new) continue;
      drafts[number].area[set] += windows.layers[layer].area();
    }
  }
  std::ranges::stable_sort(drafts, std::greater(), &Draft::total_area);
  return drafts;
}

std::vector<Draft> join_where_it_pays(std::vector<Draft> drafts, double price) {
  std::vector<Draft> joined;
  for (Draft& draft : drafts) {
    const auto tried = std::span(joined).first(std::min(joined.size(), kMostGroupsTried));
    const auto best =
        std::ranges::min_element(tried, {}, [&](const Draft& other) { return cost_of_joining(other, draft); });
    if (best != tried.end() && cost_of_joining(*best, draft) <= price) {
      join(*best, std::move(draft));
    } else {
      joined.push_back(std::move(draft));
    }
  }
  return joined;
}

/// True if giving each combination of factors its own copy of a texture would add few texels.
bool can_ride_on(const Job& job, const Ids& surfaces, size_t set, const std::vector<size_t>& slots,
                 const Windows& windows) {
  Numbering layers;
  Numbering cells;
  double area = 0;
  double copied = 0;
  for (const Id id : surfaces) {
    const Surface& surface = job.surfaces[id];
    const Id layer = surface.layers[set];
    if (layer == kNone) continue;
    Hash key = layer;
    for (const size_t slot : slots) key = mix(key, hash_factor(surface.factors[slot]));
    const bool is_new_cell = cells.add(key).is_new;
    if (is_new_cell) (layers.add(layer).is_new ? area : copied) += windows.layers[layer].area();
  }
  return copied <= 0.25 * area;
}

/// A UV set that holds nothing that must survive. Surfaces that fold never use the last.
size_t free_set(const Job& job, const Group& group) {
  uint32_t taken = 0;
  for (const Id part : group.parts) {
    taken |=
        job.parts[part].spare_sets | job.surface(part).named_sets | (job.reads_first_set ? 0 : job.parts[part].uv_sets);
  }
  return std::min<size_t>(static_cast<size_t>(std::countr_one(taken)), kUvSets - 1);
}

void choose_pages(const Job& job, const Windows& windows, Group& group) {
  Ids surfaces;
  for (const Ids& same : group_by(group.parts, [&](Id part) { return job.parts[part].surface; })) {
    surfaces.push_back(job.parts[same.front()].surface);
  }
  const auto differ = [&](const auto& value_of) {
    return std::ranges::any_of(
        surfaces, [&](Id id) { return value_of(job.surfaces[id]) != value_of(job.surfaces[surfaces.front()]); });
  };
  for (size_t set = 0; set < kUvSets; ++set)
    group.paged[set] = differ([&](const Surface& surface) { return surface.layers[set]; });
  std::vector<size_t> varying;
  for (size_t slot = kBaseColour + 1; slot < kSlots.size(); ++slot) {
    if (!group.profile[slot].textured && differ([&](const Surface& surface) { return surface.factors[slot]; }))
      varying.push_back(slot);
  }
  if (varying.empty()) return;
  // Some engines read metal and roughness only through the first UV set, so factors join an atlas where they can.
  auto home = static_cast<size_t>(std::ranges::find(group.paged, true) - group.paged.begin());
  if (home == kUvSets || !can_ride_on(job, surfaces, home, varying, windows)) home = free_set(job, group);
  group.paged[home] = true;
  for (const size_t slot : varying)
    group.profile[slot] = {static_cast<uint8_t>(home), false, Encoding::png, {Filter::kNearest, Filter::kNearest}};
}

}  // namespace

Hash hash_profile(const Profile& profile) {
  Hash key = 0;
  for (size_t slot = 0; slot < profile.size(); ++slot) {
    const SlotUse& use = profile[slot];
    if (use.set != kNoSet)
      key = hash_of(key, slot, use.set, use.textured, use.encoding, use.filter.magnify, use.filter.minify,
                    use.filter.is_stated);
  }
  return key;
}

std::vector<Group> plan_groups(const Job& job, const Ids& bin, const Windows& windows,
                               const std::vector<Reason>& obstacles, double price) {
  const auto own_layers = [&](Id part) {
    PerSet<Id> layers = job.surface(part).layers;
    for (Id& layer : layers) layer = layer != kNone && obstacles[layer] != Reason::none ? layer : kNone;
    return layers;
  };
  std::vector<Group> groups;
  for (const Ids& sharing :
       group_by(bin, [&](Id part) { return std::apply(hash_of<Id, Id, Id, Id>, own_layers(part)); })) {
    const std::vector<Ids> by_surface = group_by(sharing, [&](Id part) { return job.parts[part].surface; });
    for (Draft& draft : join_where_it_pays(draft_by_profile(job, by_surface, windows, obstacles), price)) {
      Group& group = groups.emplace_back(std::move(draft.group));
      std::ranges::sort(group.parts);
      choose_pages(job, windows, group);
      if (const Id layer = std::ranges::min(own_layers(sharing.front())); layer != kNone)
        group.own_texture = obstacles[layer];
    }
  }
  return groups;
}

}  // namespace muster::optimizer
