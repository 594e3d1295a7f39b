#include "optimize/windows.hpp"

#include <algorithm>

#include "base/parallel.hpp"
#include "optimize/cost.hpp"

namespace muster::optimizer {
namespace {

// Pages are never quite full.
constexpr double kPackingOverhead = 1.08;

struct Use {
  Id part;
  size_t set;
  Rect bounds;
};

/// After how many tiles every map of the layer repeats along an axis; 0 if one does not.
double period_of(const Layer& layer, int axis) {
  double period = 1;
  for (const Map& map : layer.maps) {
    const Wrap wrap = map.wrap[static_cast<size_t>(axis)];
    if (wrap == Wrap::clamp) return 0;
    if (wrap == Wrap::mirror) period = 2;
  }
  return period;
}

std::vector<Use> list_uses(const Job& job, const std::vector<Ids>& bins, std::vector<Window>& windows) {
  std::vector<Use> uses;
  std::vector<const Ids*> last_bin(windows.size());
  for (const Ids& bin : bins) {
    for (size_t set = 0; set < kUvSets; ++set) {
      const auto layer_of = [&](Id part) { return job.surface(part).layers[set]; };
      if (std::ranges::all_of(bin, [&](Id part) { return layer_of(part) == layer_of(bin.front()); })) continue;
      for (const Id part : bin) {
        const Id layer = layer_of(part);
        if (layer == kNone) continue;
        if (std::exchange(last_bin[layer], &bin) != &bin) ++windows[layer].draws_saved;
        if (job.layers[layer].obstacle == Reason::none) uses.push_back({part, set, {}});
      }
    }
  }
  return uses;
}

void fit_window(const Layer& layer, const Rect& bounds, Window& window) {
  // At the third mip level, filtering reaches half a block past the UVs.
  const dvec2 resolution = layer.resolution;
  const dvec2 low = glm::floor(glm::clamp(bounds.low * resolution, -1e8, 1e8) / double{kBlock} - 0.5);
  const dvec2 high = glm::ceil(glm::clamp(bounds.high * resolution, -1e8, 1e8) / double{kBlock} + 0.5);
  window.origin = ivec2(low) * kBlock;
  window.size = largest(glm::abs(low)) > 1e7 ? ivec2(1 << 28) : ivec2(high - low) * kBlock;
  window.tiles = largest(bounds.size()) > 1.25;
}

struct Growth {
  double texels = 0;
  double bytes = 0;
  double shared_share = 0;  ///< of what copies of shared images may add to this model
};

/// Only the first layer to take an image is credited with freeing it.
Growth growth_of(const Job& job, const Layer& layer, const Window& window, double own_bytes, std::vector<bool>& freed) {
  Growth growth;
  for (const Map& map : layer.maps) {
    const image::Info& info = job.images[map.image];
    const auto bytes = static_cast<double>(job.document.images[map.image].bytes.size());
    const auto texels = static_cast<double>(info.texels());
    const double density = info.lossless ? 1.2 * bytes / texels : std::clamp(2 * bytes / texels, 0.05, 0.6);
    const bool is_first = !freed[map.image];
    freed[map.image] = true;
    const size_t users = job.users_of(map.image);
    const bool frees = is_first && users == 1;
    // A map that fills two slots of one material usually shares its page between them.
    if (!is_first && std::ranges::count(layer.maps, map.image, &Map::image) > 1) continue;
    growth.texels += kPackingOverhead * window.area() - (frees ? texels : 0);
    growth.bytes += density * window.area() - (frees ? bytes : 0);
    if (users > 1) growth.shared_share += density * window.area() / cost::shared_copy_limit(own_bytes, users);
  }
  return growth;
}

}  // namespace

Windows find_windows(const Job& job, const std::vector<Ids>& bins) {
  Windows windows;
  windows.layers.resize(job.layers.size());
  if (job.layers.empty()) return windows;
  windows.shifts.resize(job.parts.size(), PerSet<vec2>{});
  std::vector<Use> uses = list_uses(job, bins, windows.layers);
  parallel_for(uses.size(), 64, [&](size_t i) {
    Use& use = uses[i];
    const Surface& surface = job.surface(use.part);
    use.bounds = geometry::uv_bounds(job.topology(use.part), job.uvs(use.part, use.set), surface.transforms[use.set]);
    if (use.bounds.empty()) use.bounds = {dvec2(-1e9), dvec2(1e9)};
    vec2& shift = windows.shifts[use.part][use.set];
    for (int axis = 0; axis < 2; ++axis) {
      const double period = period_of(job.layers[surface.layers[use.set]], axis);
      // A range over whole tiles is centred on a border; the bias sends all such ranges the same way.
      if (period > 0)
        shift[axis] = static_cast<float>(-period * std::round((use.bounds.centre()[axis] - 0.51) / period));
    }
    use.bounds = {use.bounds.low + dvec2(shift), use.bounds.high + dvec2(shift)};
  });
  std::vector<Rect> bounds(job.layers.size());
  for (const Use& use : uses) bounds[job.surface(use.part).layers[use.set]].add(use.bounds);
  for (size_t layer = 0; layer < bounds.size(); ++layer) {
    if (!bounds[layer].empty()) fit_window(job.layers[layer], bounds[layer], windows.layers[layer]);
  }
  return windows;
}

ivec2 page_limit(const Job& job, double aspect) {
  const dvec2 shape = aspect == 0 ? dvec2(1) : glm::min(dvec2(aspect, 1 / aspect), 1.0);
  return ivec2(shape * static_cast<double>(std::min(job.options.page_size, image::kLongestWebpSide))) / kBlock * kBlock;
}

std::vector<Reason> choose_atlased(const Job& job, const Windows& windows, double price, double texel_limit) {
  std::vector<Reason> reasons(job.layers.size(), Reason::none);
  std::vector<bool> freed(job.images.size());
  auto own_bytes = static_cast<double>(job.document.source_bytes);
  for (Id image = 0; image < freed.size(); ++image) {
    if (job.users_of(image) > 1) own_bytes -= static_cast<double>(job.document.images[image].bytes.size());
  }
  std::vector<std::tuple<double, double, Id, double>> offers;
  for (Id id = 0; id < reasons.size(); ++id) {
    const Layer& layer = job.layers[id];
    const Window& window = windows.layers[id];
    if (window.draws_saved == 0) continue;
    reasons[id] = layer.obstacle;
    if (layer.obstacle != Reason::none) continue;
    const bool fits = smallest(page_limit(job, layer.aspect) - window.size) >= 0;
    reasons[id] = window.tiles ? Reason::texture_tiles : fits ? Reason::texture_budget : Reason::texture_size;
    if (!fits || price <= 0) continue;
    const Growth growth = growth_of(job, layer, window, std::max(own_bytes, 0.0), freed);
    const double draws_spent =
        std::max(growth.texels, 0.0) / cost::kDrawTexels + std::max(growth.bytes, 0.0) / cost::kDrawBytes;
    offers.emplace_back(draws_spent / static_cast<double>(window.draws_saved), growth.texels, id, growth.shared_share);
  }
  std::ranges::sort(offers);
  double added = 0;
  double shared = 0;
  for (const auto& [cost_per_draw, texels, layer, shared_share] : offers) {
    if (cost_per_draw > price || (shared_share > 0 && shared + shared_share > price) ||
        (texels > 0 && added + texels > texel_limit))
      continue;
    added += texels;
    shared += shared_share;
    reasons[layer] = Reason::none;
  }
  return reasons;
}

}  // namespace muster::optimizer
