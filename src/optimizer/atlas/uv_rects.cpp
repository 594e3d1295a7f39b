#include "optimizer/atlas/uv_rects.hpp"

#include <algorithm>

#include "base/parallel.hpp"
#include "optimizer/cost.hpp"
#include "optimizer/options.hpp"

namespace muster::optimizer {
namespace {

// Pages are never quite full.
constexpr double kPackingOverhead = 1.08;

struct Use {
  Id part;
  size_t set;
  Rect bounds;
};

/// After how many tiles every map of the texture set repeats along an axis; 0 if one does not.
double period_of(const TextureSet& texture_set, int axis) {
  double period = 1;
  for (const TextureRef& map : texture_set.maps) {
    const Wrap wrap = map.wrap[static_cast<size_t>(axis)];
    if (wrap == Wrap::clamp) return 0;
    if (wrap == Wrap::mirror) period = 2;
  }
  return period;
}

std::vector<Use> list_uses(const PlannedParts& planned, const std::vector<Ids>& bins,
                           IndexedVector<TextureSet, UvRect>& uv_rects) {
  std::vector<Use> uses;
  IndexedVector<TextureSet, const Ids*> last_bin(uv_rects.size());
  for (const Ids& bin : bins) {
    for (size_t set = 0; set < kUvSets; ++set) {
      const auto texture_set_of = [&](Id part) { return planned.surface(part).texture_sets[set]; };
      if (std::ranges::all_of(bin, [&](Id part) { return texture_set_of(part) == texture_set_of(bin.front()); }))
        continue;
      for (const Id part : bin) {
        const TextureSetId texture_set = texture_set_of(part);
        if (!texture_set) continue;
        if (std::exchange(last_bin[texture_set], &bin) != &bin) ++uv_rects[texture_set].draws_saved;
        if (planned.texture_set(texture_set).obstacle == Reason::none) uses.push_back({part, set, {}});
      }
    }
  }
  return uses;
}

void fit_uv_rect(const TextureSet& texture_set, const Rect& bounds, UvRect& uv_rect) {
  // At the third mip level, filtering reaches half a block past the UVs.
  const dvec2 resolution = texture_set.resolution;
  const dvec2 low = glm::floor(glm::clamp(bounds.low * resolution, -1e8, 1e8) / double{kBlock} - 0.5);
  const dvec2 high = glm::ceil(glm::clamp(bounds.high * resolution, -1e8, 1e8) / double{kBlock} + 0.5);
  uv_rect.origin = ivec2(low) * kBlock;
  uv_rect.size = largest(glm::abs(low)) > 1e7 ? ivec2(1 << 28) : ivec2(high - low) * kBlock;
  uv_rect.tiles = largest(bounds.size()) > 1.25;
}

struct AtlasGrowth {
  double texels = 0;
  double bytes = 0;
  double shared_share = 0;  ///< of what copies of shared images may add to this model
};

/// Only the first texture set to take an image is credited with freeing it.
AtlasGrowth growth_of(const PlannedParts& planned, const TextureSet& texture_set, const UvRect& uv_rect,
                      double own_bytes, std::vector<bool>& freed) {
  AtlasGrowth growth{.bytes = uv_rect.cut.bytes};
  for (const TextureRef& map : texture_set.maps) {
    const image::Info& info = planned.input.images[map.image];
    const double bytes = planned.input.stored_bytes(map.image);
    const auto texels = static_cast<double>(info.texels());
    const double density =
        info.lossless || planned.input.options.texture_quality || asks_for_ktx2(planned.input.options)
            ? 1.2 * bytes / texels
            : std::clamp(2 * bytes / texels, 0.05, 0.6);
    const bool is_first = !freed[map.image];
    freed[map.image] = true;
    const size_t users = planned.input.users_of(map.image);
    const bool frees = is_first && users == 1;
    // A map that fills two slots of one material usually shares its page between them.
    if (!is_first && std::ranges::count(texture_set.maps, map.image, &TextureRef::image) > 1) continue;
    growth.texels += kPackingOverhead * uv_rect.area() - (frees ? texels : 0);
    growth.bytes += density * uv_rect.area() - (frees ? bytes : 0);
    if (users > 1) growth.shared_share += density * uv_rect.area() / cost::shared_copy_limit(own_bytes, users);
  }
  return growth;
}

/// In draws.
double price_of(const PlannedParts& planned, const AtlasGrowth& growth) {
  return std::max(growth.texels, 0.0) / cost::draw_texels(planned.prices.draw_bytes) +
         std::max(growth.bytes, 0.0) / planned.prices.draw_bytes;
}

bool fits_a_page(const PlannedParts& planned, const TextureSet& texture_set, const UvRect& uv_rect) {
  return smallest(page_limit(planned, texture_set.aspect) - uv_rect.size) >= 0;
}

void cut_if_cheaper(const PlannedParts& planned, const Ids& parts, size_t set, const Rect& bounds, double model_size,
                    UvRect& uv_rect) {
  const TextureSet& texture_set = planned.texture_set(planned.surface(parts.front()).texture_sets[set]);
  const auto price = [&](const UvRect& tried) {
    std::vector<bool> freed(planned.input.images.size());
    return fits_a_page(planned, texture_set, tried)
               ? price_of(planned, growth_of(planned, texture_set, tried, 0, freed))
               : std::numeric_limits<double>::infinity();
  };
  for (const Cut& cut :
       list_cuts(planned, parts, set, {period_of(texture_set, 0), period_of(texture_set, 1)}, model_size)) {
    Rect once = bounds;
    for (int axis = 0; axis < 2; ++axis) {
      if (cut.period[axis] == 0) continue;
      once.low[axis] = -cut.period[axis] * geometry::GridLines::kOvershoot;
      once.high[axis] = cut.period[axis] - once.low[axis];
    }
    UvRect tried = uv_rect;
    fit_uv_rect(texture_set, {once.low - cut.margin, once.high + cut.margin}, tried);
    tried.tiles = true;
    tried.cut = cut;
    if (price(tried) < price(uv_rect)) uv_rect = tried;
  }
}

}  // namespace

UvRects find_uv_rects(const PlannedParts& planned, const std::vector<Ids>& bins) {
  UvRects uv_rects;
  uv_rects.texture_sets.resize(planned.analysis.surfaces.texture_sets.size());
  if (planned.analysis.surfaces.texture_sets.empty()) return uv_rects;
  uv_rects.shifts.resize(planned.size(), PerSet<vec2>{});
  std::vector<Use> uses = list_uses(planned, bins, uv_rects.texture_sets);
  parallel_for(uses.size(), 64, [&](size_t i) {
    Use& use = uses[i];
    const Surface& surface = planned.surface(use.part);
    use.bounds = geometry::uv_bounds(planned.input.topology(use.part), planned.input.uvs(use.part, use.set),
                                     surface.transforms[use.set]);
    if (use.bounds.empty()) use.bounds = {dvec2(-1e9), dvec2(1e9)};
    const double margin = planned.input.primitive(use.part).uv_margins[use.set];
    vec2& shift = uv_rects.shifts[use.part][use.set];
    for (int axis = 0; axis < 2; ++axis) {
      const double period = period_of(planned.texture_set(surface.texture_sets[use.set]), axis);
      // A range over whole tiles is centred on a border; the bias sends all such ranges the same way.
      if (period > 0 && margin == 0)
        shift[axis] = static_cast<float>(-period * std::round((use.bounds.centre()[axis] - 0.51) / period));
    }
    use.bounds = {use.bounds.low + dvec2(shift), use.bounds.high + dvec2(shift)};
    use.bounds = {use.bounds.low - margin, use.bounds.high + margin};
  });
  IndexedVector<TextureSet, Rect> bounds(planned.analysis.surfaces.texture_sets.size());
  for (const Use& use : uses) bounds[planned.surface(use.part).texture_sets[use.set]].add(use.bounds);
  for (const TextureSetId texture_set : bounds.indices()) {
    if (!bounds[texture_set].empty())
      fit_uv_rect(planned.texture_set(texture_set), bounds[texture_set], uv_rects.texture_sets[texture_set]);
  }
  if (!planned.prices.cuts_triangles) return uv_rects;
  Aabb whole;
  for (const Part& part : planned.analysis.hierarchy.parts) whole.add(part.world_bounds);
  const auto set_of = [&](Id use) { return planned.surface(uses[use].part).texture_sets[uses[use].set]; };
  const std::vector<Ids> by_set = group_by(all_ids(uses.size()), set_of);
  parallel_for(by_set.size(), 1, [&](size_t i) {
    const TextureSetId id = set_of(by_set[i].front());
    Ids parts;
    for (const Id use : by_set[i]) parts.push_back(uses[use].part);
    if (uv_rects.texture_sets[id].tiles)
      cut_if_cheaper(planned, parts, uses[by_set[i].front()].set, bounds[id], glm::length(whole.size()),
                     uv_rects.texture_sets[id]);
  });
  return uv_rects;
}

ivec2 page_limit(const PlannedParts& planned, double aspect) {
  const dvec2 shape = aspect == 0 ? dvec2(1) : glm::min(dvec2(aspect, 1 / aspect), 1.0);
  return ivec2(shape * static_cast<double>(std::min(planned.prices.page_size, image::kLongestWebpSide))) / kBlock *
         kBlock;
}

double bytes_to_atlas(const PlannedParts& planned, TextureSetId id, const UvRects& uv_rects) {
  const TextureSet& texture_set = planned.texture_set(id);
  const UvRect& uv_rect = uv_rects.texture_sets[id];
  if (texture_set.obstacle != Reason::none || !fits_a_page(planned, texture_set, uv_rect)) return 0;
  std::vector<bool> freed(planned.input.images.size());
  return std::max(growth_of(planned, texture_set, uv_rect, 0, freed).bytes, 1.0);
}

Obstacles choose_atlased(const PlannedParts& planned, const UvRects& uv_rects, double price, double texel_limit) {
  Obstacles reasons(planned.analysis.surfaces.texture_sets.size(), Reason::none);
  std::vector<bool> freed(planned.input.images.size());
  auto own_bytes = static_cast<double>(planned.input.document.source_bytes);
  for (Id image = 0; image < freed.size(); ++image) {
    if (planned.input.users_of(image) > 1)
      own_bytes -= static_cast<double>(planned.input.document.images[image].bytes.size());
  }
  std::vector<std::tuple<double, double, TextureSetId, double>> offers;
  for (const TextureSetId id : reasons.indices()) {
    const TextureSet& texture_set = planned.texture_set(id);
    const UvRect& uv_rect = uv_rects.texture_sets[id];
    if (uv_rect.draws_saved == 0) continue;
    reasons[id] = texture_set.obstacle;
    if (texture_set.obstacle != Reason::none) continue;
    const bool fits = fits_a_page(planned, texture_set, uv_rect);
    reasons[id] = uv_rect.tiles ? Reason::texture_tiles : fits ? Reason::texture_budget : Reason::texture_size;
    if (!fits || price <= 0) continue;
    const AtlasGrowth growth = growth_of(planned, texture_set, uv_rect, std::max(own_bytes, 0.0), freed);
    offers.emplace_back(price_of(planned, growth) / static_cast<double>(uv_rect.draws_saved), growth.texels, id,
                        growth.shared_share);
  }
  std::ranges::sort(offers);
  double added = 0;
  double shared = 0;
  for (const auto& [cost_per_draw, texels, texture_set, shared_share] : offers) {
    if (cost_per_draw > price || (shared_share > 0 && shared + shared_share > price) ||
        (texels > 0 && added + texels > texel_limit))
      continue;
    added += texels;
    shared += shared_share;
    reasons[texture_set] = Reason::none;
  }
  return reasons;
}

}  // namespace muster::optimizer
