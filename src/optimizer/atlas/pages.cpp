#include "optimizer/atlas/pages.hpp"

#include <algorithm>

namespace muster::optimizer {
namespace {

// Two blocks keep a patch's middle clear of what lossy codecs smear in from its neighbours.
constexpr int kPatchSize = 2 * kBlock;
// At a lower quality, it takes a whole macroblock of its own.
constexpr int kLossyPatchSize = 4 * kBlock;
constexpr size_t kMostTints = 256;

/// The rectangles that one group needs on one UV set.
struct PageRequest {
  size_t set;
  Page blank;
  std::vector<PageRect> rects;
  std::vector<Hash> keys;
  std::vector<Ids> users;
};

struct OpenPage {
  PageId page;
  geometry::Skyline skyline;
  Numbering rects;
};

PageRequest make_request(const PlannedParts& planned, const Group& group, size_t set) {
  PageRequest request{set};
  SlotUses& slots = request.blank.slots;
  for (size_t slot = 0; slot < kSlots.size(); ++slot) {
    if (group.slots[slot].set == set) slots[slot] = group.slots[slot];
  }
  const bool has_base = slots[kBaseColour].textured;
  request.blank.keeps_alpha = has_base && planned.surface(group.parts.front()).alpha_mode != AlphaMode::opaque;

  const std::vector<Ids> by_surface = group_by(group.parts, [&](Id part) { return planned.surface_id(part); });
  const auto plain = std::ranges::count_if(
      by_surface, [&](const Ids& parts) { return !planned.surface(parts.front()).texture_sets[set]; });
  // These shift flat colours by a few levels.
  const bool shifts_colours = slots[kBaseColour].encoding == image::Encoding::lossy_webp ||
                              slots[kBaseColour].encoding == image::Encoding::etc1s;
  const bool tints = slots[kBaseColour].set == set && !shifts_colours && static_cast<size_t>(plain) <= kMostTints;
  Numbering keys;
  for (const Ids& parts : by_surface) {
    const Surface& surface = planned.surface(parts.front());
    const PageRect rect{surface.texture_sets[set], planned.surface_id(parts.front()),
                        tints && !surface.texture_sets[set] && surface.folds_base};
    if (rect.texture_set)
      request.blank.aspect = std::max(request.blank.aspect, planned.texture_set(rect.texture_set).aspect);
    Hash key = hash_of(rect.texture_set, rect.tinted ? hash_factor(vec4(vec3(surface.factors[kBaseColour]), 1)) : 0);
    for (size_t slot = kBaseColour + 1; slot < kSlots.size(); ++slot) {
      if (slots[slot].set != kNoSet) key = mix(key, hash_factor(surface.factors[slot]));
    }
    const auto [number, is_new] = keys.add(key);
    if (is_new) {
      request.rects.push_back(rect);
      request.keys.push_back(key);
      request.users.emplace_back();
    }
    extend(request.users[number], parts);
  }
  return request;
}

class PagePacker {
 public:
  PagePacker(const PlannedParts& planned, const UvRects& uv_rects) : planned_(planned), uv_rects_(uv_rects) {
    plan_.entries.resize(planned.size());
  }

  void add(const PageRequest& request) {
    const Hash family_key = hash_of(hash_slots(request.blank.slots), request.blank.keeps_alpha, request.blank.aspect);
    const auto [family, is_new] = families_.add(family_key);
    if (is_new) open_.push_back(start_page(request));
    OpenPage& open = open_[family];
    const auto turn_page = [&] {
      close(open);
      open = start_page(request);
    };
    Ids waiting = all_ids(request.rects.size());
    if (!is_new && !fits(request, open, waiting)) turn_page();
    for (waiting = place(request, open, waiting); !waiting.empty(); waiting = place(request, open, waiting))
      turn_page();
  }

  PagePlan finish() {
    for (const OpenPage& open : open_) close(open);
    // A page of one rectangle would only copy what its parts already have.
    for (AtlasEntry& entry : plan_.entries) {
      for (PageId& page : entry.page) page = page && plan_.all[page].rects.empty() ? PageId() : page;
    }
    return std::move(plan_);
  }

 private:
  OpenPage start_page(const PageRequest& request) {
    return {plan_.all.add(request.blank), geometry::Skyline(page_limit(planned_, request.blank.aspect)), {}};
  }

  static Ids missing_from(const OpenPage& open, const PageRequest& request, const Ids& wanted) {
    return ids_where(wanted, [&](Id rect) { return open.rects.find(request.keys[rect]) == kNone; });
  }

  std::vector<geometry::PackItem> items_for(const PageRequest& request, const Ids& rects) const {
    const bool is_lossy = planned_.input.options.texture_quality && request.blank.has_textures();
    const int unit = request.blank.unit();
    std::vector<geometry::PackItem> items;
    for (const Id rect : rects) {
      const TextureSetId texture_set = request.rects[rect].texture_set;
      const ivec2 size = !texture_set ? ivec2(is_lossy || unit > kBlock ? kLossyPatchSize : kPatchSize)
                                      : uv_rects_.texture_sets[texture_set].size;
      // One that just fits a page must still do so.
      items.push_back(
          {glm::min((size + unit - 1) / unit * unit, glm::max(size, page_limit(planned_, request.blank.aspect)))});
    }
    return items;
  }

  bool fits(const PageRequest& request, const OpenPage& open, const Ids& wanted) const {
    const std::vector<geometry::PackItem> items = items_for(request, missing_from(open, request, wanted));
    return items.empty() || std::ranges::count(geometry::Skyline(open.skyline).place(items), kNone) == 0;
  }

  /// Places the parts of as many `wanted` rectangles as fit, and returns the other rectangles.
  Ids place(const PageRequest& request, OpenPage& open, const Ids& wanted) {
    Page& page = plan_.all[open.page];
    const Ids missing = missing_from(open, request, wanted);
    const std::vector<geometry::PackItem> items = items_for(request, missing);
    const Ids numbers = open.skyline.place(items);
    Ids placed = ids_where(all_ids(missing.size()), [&](Id i) { return numbers[i] != kNone; });
    std::ranges::sort(placed, {}, [&](Id i) { return numbers[i]; });
    for (const Id i : placed) {
      open.rects.add(request.keys[missing[i]]);
      page.rects.push_back(request.rects[missing[i]]);
      page.items.push_back(items[i]);
    }
    for (const Id rect : wanted) {
      const Id number = open.rects.find(request.keys[rect]);
      for (size_t i = 0; number != kNone && i < request.users[rect].size(); ++i) {
        plan_.entries[request.users[rect][i]].page[request.set] = open.page;
        plan_.entries[request.users[rect][i]].rect[request.set] = number;
      }
    }
    return missing_from(open, request, missing);
  }

  void close(const OpenPage& open) {
    Page& page = plan_.all[open.page];
    if (page.rects.size() < 2) {
      page.rects.clear();
      return;
    }
    page.packing = open.skyline.finish(page.size_for(open.skyline.extent()));
    for (size_t slot = 0; slot < kSlots.size(); ++slot) {
      vec4& top = page.factors[slot] = vec4(slot == kBaseColour ? 1 : 0);
      for (const PageRect& rect : page.rects) {
        if (slot != kBaseColour) top = glm::max(top, planned_.analysis.surfaces.all[rect.surface].factors[slot]);
      }
    }
  }

  const PlannedParts& planned_;
  const UvRects& uv_rects_;
  PagePlan plan_;
  Numbering families_;
  std::vector<OpenPage> open_;  ///< by family
};

}  // namespace

bool Page::has_textures() const { return std::ranges::any_of(slots, &SlotUse::textured); }

int Page::unit() const {
  const auto is_ktx2 = [](const SlotUse& use) { return use.textured && image::is_ktx2(use.encoding); };
  return std::ranges::any_of(slots, is_ktx2) ? 2 * kBlock : kBlock;
}

ivec2 Page::size_for(ivec2 extent) const {
  dvec2 size = extent;
  if (aspect > 0) size = glm::max(size, dvec2(size.y * aspect, size.x / aspect));
  return ivec2(glm::ceil(size / double{kBlock} - 1e-6)) * kBlock;
}

vec4 Page::share(const PlannedParts& planned, const PageRect& rect, size_t slot) const {
  const vec4& own = planned.analysis.surfaces.all[rect.surface].factors[slot];
  if (slot == kBaseColour) return rect.tinted ? vec4(vec3(own), 1) : vec4(1);
  vec4 result(1);
  for (int k = 0; k < 4; ++k) result[k] = factors[slot][k] > 0 ? own[k] / factors[slot][k] : 1;
  return result;
}

Hash PagePlan::material_key(const PlannedParts& planned, Id part) const {
  const Surface& surface = planned.surface(part);
  const AtlasEntry& entry = entries[part];
  Hash key = 0;
  for (size_t set = 0; set < kUvSets; ++set)
    key = hash_of(key, entry.page[set], !entry.page[set] ? surface.texture_sets[set] : TextureSetId());
  for (size_t slot = kBaseColour + 1; slot < kSlots.size(); ++slot) {
    const bool is_paged =
        std::ranges::any_of(entry.page, [&](PageId page) { return page && all[page].slots[slot].set != kNoSet; });
    if (!is_paged && surface.factors[slot] != vec4(1)) key = hash_of(key, slot, hash_factor(surface.factors[slot]));
  }
  return key;
}

vec4 PagePlan::base_colour(const PlannedParts& planned, Id part) const {
  const AtlasEntry& entry = entries[part];
  const vec4& base = planned.surface(part).factors[kBaseColour];
  for (size_t set = 0; set < kUvSets; ++set) {
    if (entry.page[set] && all[entry.page[set]].rects[entry.rect[set]].tinted) return {1, 1, 1, base.a};
  }
  return base;
}

PagePlan plan_pages(const PlannedParts& planned, const std::vector<Group>& groups, const UvRects& uv_rects) {
  PagePacker packer(planned, uv_rects);
  for (const Group& group : groups) {
    for (size_t set = 0; set < kUvSets; ++set) {
      if (group.paged[set]) packer.add(make_request(planned, group, set));
    }
  }
  return packer.finish();
}

}  // namespace muster::optimizer
