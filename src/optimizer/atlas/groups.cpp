#include "optimizer/atlas/groups.hpp"

#include <algorithm>
#include <numeric>

#include "optimizer/compress/encodings.hpp"
#include "optimizer/cost.hpp"
#include "optimizer/options.hpp"

namespace muster::optimizer {
namespace {

using image::Encoding;

constexpr size_t kMostGroupsTried = 32;

struct Draft {
  Group group;
  PerSet<double> area{};  ///< of its distinct UV rectangles

  double total_area() const { return std::accumulate(area.begin(), area.end(), 0.0); }
};

bool is_lossless(const SlotUse& use) { return image::is_lossless(use.encoding); }

Encoding encoding_of(const PlannedParts& planned, const TextureRef& map) {
  if (map.image == kNone) return Encoding::png;
  const Options& options = planned.input.options;
  const bool is_palette = planned.input.document.images[map.image].is_palette ||
                          (recodes_images(options) && map.filter.magnify == kNearest);
  return encoding_for(options, planned.input.images[map.image], is_palette,
                      kSlots[map.slot].content != gltf::Content::colour);
}

SlotUses slots_of(const PlannedParts& planned, const Surface& surface) {
  SlotUses slots;
  for (uint8_t set = 0; set < kUvSets; ++set) {
    if (!surface.texture_sets[set]) continue;
    for (const TextureRef& map : planned.texture_set(surface.texture_sets[set]).maps) {
      slots[map.slot] = {set, true, encoding_of(planned, map), map.filter};
    }
  }
  return slots;
}

/// In draws; infinite if the two cannot share pages.
double cost_of_joining(const Draft& a, const Draft& b, double draw_bytes) {
  double texels = 0;
  double bytes = 0;
  for (size_t slot = 0; slot < kSlots.size(); ++slot) {
    const SlotUse& in_a = a.group.slots[slot];
    const SlotUse& in_b = b.group.slots[slot];
    if (in_a.textured != in_b.textured) texels += in_a.textured ? b.area[in_a.set] : a.area[in_b.set];
    if (!in_a.textured || !in_b.textured) continue;
    if (in_a.set != in_b.set || in_a.filter != in_b.filter) return std::numeric_limits<double>::infinity();
    if (is_lossless(in_a) != is_lossless(in_b))
      bytes += cost::kLosslessBytesPerTexel * (is_lossless(in_a) ? b : a).area[in_a.set];
    if (image::is_ktx2(in_a.encoding) != image::is_ktx2(in_b.encoding)) {
      const double area = (image::is_ktx2(in_a.encoding) ? a : b).area[in_a.set];
      texels += cost::kUncompressedShare * area;
    } else if (in_a.encoding != in_b.encoding && image::is_ktx2(in_a.encoding)) {
      bytes += cost::kUastcBytesPerTexel * (in_a.encoding == Encoding::etc1s ? a : b).area[in_a.set];
    }
  }
  return texels / cost::draw_texels(draw_bytes) + bytes / draw_bytes;
}

void join(Draft& into, Draft from) {
  for (size_t slot = 0; slot < kSlots.size(); ++slot) {
    SlotUse& use = into.group.slots[slot];
    const SlotUse& other = from.group.slots[slot];
    if (!use.textured) use = other;
    use.filter.is_stated = use.filter.is_stated || (other.textured && other.filter.is_stated);
    if (other.textured) use.encoding = std::max(use.encoding, other.encoding);
  }
  for (size_t set = 0; set < kUvSets; ++set) into.area[set] += from.area[set];
  extend(into.group.parts, std::move(from.group.parts));
}

std::vector<Draft> draft_by_slots(const PlannedParts& planned, const std::vector<Ids>& by_surface,
                                  const UvRects& uv_rects, const Obstacles& obstacles) {
  std::vector<Draft> drafts;
  Numbering profiles;
  Numbering counted;
  for (const Ids& parts : by_surface) {
    const Surface& surface = planned.surface(parts.front());
    const SlotUses slots = slots_of(planned, surface);
    const auto [number, is_new] = profiles.add(hash_slots(slots));
    if (is_new) drafts.push_back({{.slots = slots}});
    extend(drafts[number].group.parts, parts);
    for (size_t set = 0; set < kUvSets; ++set) {
      const TextureSetId texture_set = surface.texture_sets[set];
      if (!texture_set || obstacles[texture_set] != Reason::none || !counted.add(hash_of(number, texture_set)).is_new)
        continue;
      drafts[number].area[set] += uv_rects.texture_sets[texture_set].area();
    }
  }
  std::ranges::stable_sort(drafts, std::greater(), &Draft::total_area);
  return drafts;
}

std::vector<Draft> join_where_it_pays(std::vector<Draft> drafts, double price, double draw_bytes) {
  std::vector<Draft> joined;
  for (Draft& draft : drafts) {
    const auto tried = std::span(joined).first(std::min(joined.size(), kMostGroupsTried));
    const auto best = std::ranges::min_element(
        tried, {}, [&](const Draft& other) { return cost_of_joining(other, draft, draw_bytes); });
    if (best != tried.end() && cost_of_joining(*best, draft, draw_bytes) <= price) {
      join(*best, std::move(draft));
    } else {
      joined.push_back(std::move(draft));
    }
  }
  return joined;
}

/// True if giving each combination of factors its own copy of a texture would add few texels.
bool can_ride_on(const PlannedParts& planned, const std::vector<SurfaceId>& surfaces, size_t set,
                 const std::vector<size_t>& slots, const UvRects& uv_rects) {
  Numbering texture_sets;
  Numbering copies;
  double area = 0;
  double copied = 0;
  for (const SurfaceId id : surfaces) {
    const Surface& surface = planned.analysis.surfaces.all[id];
    const TextureSetId texture_set = surface.texture_sets[set];
    if (!texture_set) continue;
    Hash key = hash_of(texture_set);
    for (const size_t slot : slots) key = mix(key, hash_factor(surface.factors[slot]));
    const bool is_new_copy = copies.add(key).is_new;
    if (is_new_copy)
      (texture_sets.add(hash_of(texture_set)).is_new ? area : copied) += uv_rects.texture_sets[texture_set].area();
  }
  return copied <= 0.25 * area;
}

/// A UV set that holds nothing that must survive. Surfaces that fold never use the last.
size_t free_set(const PlannedParts& planned, const Group& group) {
  uint32_t taken = 0;
  for (const Id part : group.parts) {
    taken |= planned.layout(part).spare_sets | planned.surface(part).named_sets |
             (planned.analysis.surfaces.reads_first_set ? 0 : planned.layout(part).uv_sets);
  }
  return std::min<size_t>(static_cast<size_t>(std::countr_one(taken)), kUvSets - 1);
}

void choose_pages(const PlannedParts& planned, const UvRects& uv_rects, Group& group) {
  std::vector<SurfaceId> surfaces;
  for (const Ids& same : group_by(group.parts, [&](Id part) { return planned.surface_id(part); })) {
    surfaces.push_back(planned.surface_id(same.front()));
  }
  const auto differ = [&](const auto& value_of) {
    return std::ranges::any_of(surfaces, [&](SurfaceId id) {
      return value_of(planned.analysis.surfaces.all[id]) != value_of(planned.analysis.surfaces.all[surfaces.front()]);
    });
  };
  for (size_t set = 0; set < kUvSets; ++set)
    group.paged[set] = differ([&](const Surface& surface) { return surface.texture_sets[set]; });
  std::vector<size_t> varying;
  for (size_t slot = kBaseColour + 1; slot < kSlots.size(); ++slot) {
    if (!group.slots[slot].textured && differ([&](const Surface& surface) { return surface.factors[slot]; }))
      varying.push_back(slot);
  }
  if (varying.empty()) return;
  // Some engines read metal and roughness only through the first UV set, so factors join an atlas where they can.
  auto home = static_cast<size_t>(std::ranges::find(group.paged, true) - group.paged.begin());
  if (home == kUvSets || !can_ride_on(planned, surfaces, home, varying, uv_rects)) home = free_set(planned, group);
  // In a palette, base colours cost no bytes for each vertex.
  const auto base_colour = [](const Surface& surface) { return surface.factors[kBaseColour]; };
  if (!group.paged[home] && !group.slots[kBaseColour].textured && differ(base_colour)) varying.push_back(kBaseColour);
  group.paged[home] = true;
  for (const size_t slot : varying)
    group.slots[slot] = {static_cast<uint8_t>(home), false, Encoding::png, {kNearest, kNearest}};
}

}  // namespace

Hash hash_slots(const SlotUses& slots) {
  Hash key = 0;
  for (size_t slot = 0; slot < slots.size(); ++slot) {
    const SlotUse& use = slots[slot];
    if (use.set != kNoSet)
      key = hash_of(key, slot, use.set, use.textured, use.encoding, use.filter.magnify, use.filter.minify,
                    use.filter.is_stated);
  }
  return key;
}

std::vector<Group> plan_groups(const PlannedParts& planned, const Ids& bin, const UvRects& uv_rects,
                               const Obstacles& obstacles, double price) {
  const auto own_sets = [&](Id part) {
    PerSet<TextureSetId> ids = planned.surface(part).texture_sets;
    for (TextureSetId& id : ids) id = id && obstacles[id] != Reason::none ? id : TextureSetId();
    return ids;
  };
  std::vector<Group> groups;
  for (const Ids& sharing : group_by(
           bin, [&](Id part) { return std::apply([](auto... ids) { return hash_of(ids...); }, own_sets(part)); })) {
    const std::vector<Ids> by_surface = group_by(sharing, [&](Id part) { return planned.surface_id(part); });
    for (Draft& draft : join_where_it_pays(draft_by_slots(planned, by_surface, uv_rects, obstacles), price,
                                           planned.prices.draw_bytes)) {
      Group& group = groups.emplace_back(std::move(draft.group));
      std::ranges::sort(group.parts);
      choose_pages(planned, uv_rects, group);
      if (const TextureSetId texture_set = std::ranges::min(own_sets(sharing.front())); texture_set)
        group.own_texture = obstacles[texture_set];
    }
  }
  return groups;
}

}  // namespace muster::optimizer
