#include "geometry/charts.hpp"

#include <algorithm>
#include <cmath>

#include "geometry/pack.hpp"

namespace muster::geometry {
namespace {

constexpr int kGrid = 512;
constexpr size_t kGridPoints = size_t{kGrid} * kGrid;

struct Owner {
  Rect bounds;
  double size = 0;
};

double side_of(const dvec2& a, const dvec2& b, const dvec2& point) {
  return (b.x - a.x) * (point.y - a.y) - (b.y - a.y) * (point.x - a.x);
}

/// Rasterizes the layouts, since the charts of a shared one interleave and their boxes say nothing.
bool overlap(std::span<const Chart> charts, const Rect& whole) {
  Ids owners(kGridPoints, kNone);
  const UvMap to_grid =
      UvMap().then(dvec2(1), -whole.low).then(dvec2(kGrid) / glm::max(whole.size(), dvec2(1e-9)), dvec2(-0.4871));
  size_t work = 0;
  for (const Chart& chart : charts) {
    const Topology& topology = *chart.topology;
    for (size_t i = 0; i < 3 * topology.triangles(); i += 3) {
      const auto corner = [&](size_t k) {
        return to_grid(chart.uvs.get<2>(topology.vertices[topology.indices[i + k]]));
      };
      const dvec2 a = corner(0);
      const dvec2 b = corner(1);
      const dvec2 c = corner(2);
      const double area = side_of(a, b, c);
      if (!(std::abs(area) > 0) || !std::isfinite(area)) continue;
      const ivec2 low = glm::clamp(glm::ceil(glm::min(a, glm::min(b, c))), 0.0, kGrid - 1.0);
      const ivec2 high = glm::clamp(glm::max(a, glm::max(b, c)), 0.0, kGrid - 1.0);
      for (int y = low.y; y <= high.y; ++y) {
        for (int x = low.x; x <= high.x; ++x) {
          if (++work > 256 * kGridPoints) return true;  // covered that often, it is no single layout
          const dvec2 point(x, y);
          if (area * side_of(a, b, point) <= 0 || area * side_of(b, c, point) <= 0 || area * side_of(c, a, point) <= 0)
            continue;
          Id& owner = owners[static_cast<size_t>(y) * kGrid + static_cast<size_t>(x)];
          if (owner != kNone && owner != chart.owner) return true;
          owner = chart.owner;
        }
      }
    }
  }
  return false;
}

}  // namespace

Rect uv_bounds(const Topology& topology, const Stream& uvs, const UvMap& map) {
  Rect bounds;
  dvec2 sum(0);
  for (const Id vertex : topology.vertices) {
    const dvec2 uv = map(uvs.get<2>(vertex));
    bounds.add(uv);
    sum += uv;
  }
  return std::isfinite(sum.x + sum.y) ? bounds : Rect();
}

std::vector<UvMap> separate_charts(std::span<const Chart> charts) {
  std::vector<Owner> owners;
  Rect whole;
  double largest_size = 1e-30;
  Numbering layouts;
  bool has_copies = false;
  for (const Chart& chart : charts) {
    owners.resize(std::max<size_t>(owners.size(), chart.owner + 1));
    Owner& owner = owners[chart.owner];
    const Rect bounds = uv_bounds(*chart.topology, chart.uvs);
    if (owner.bounds.empty() && smallest(bounds.size()) > 0) {
      const Hash layout =
          hash_of(reinterpret_cast<uintptr_t>(chart.uvs.data), reinterpret_cast<uintptr_t>(chart.topology));
      has_copies = !layouts.add(layout).is_new || has_copies;
    }
    owner.bounds.add(bounds);
    owner.size = std::max(owner.size, chart.size);
    whole.add(bounds);
    largest_size = std::max(largest_size, chart.size);
  }
  if (owners.size() < 2 || (!has_copies && !overlap(charts, whole))) return {};

  // Patches are squares of 16 to 128 units, with a margin of 1 against light leaking between them.
  std::vector<PackItem> views;
  views.reserve(owners.size());
  for (const Owner& owner : owners)
    views.push_back({ivec2(std::max(16, static_cast<int>(128 * owner.size / largest_size)))});
  const std::optional<Packing> packing =
      pack(views, ivec2(1 << 24), false, [](ivec2 extent) { return ivec2(largest(extent)); });
  std::vector<UvMap> maps;
  for (size_t i = 0; packing && i < owners.size(); ++i) {
    const Rect bounds = owners[i].bounds.empty() ? Rect{dvec2(0), dvec2(1)} : owners[i].bounds;
    const double scale = (views[i].size.x - 2) / std::max(largest(bounds.size()), 1e-9);
    const UvMap into_patch = UvMap().then(dvec2(scale), dvec2(packing->places[i] + 1) - scale * bounds.low);
    maps.push_back(into_patch.then(dvec2(1.0 / packing->size.x), dvec2(0)));
  }
  return maps;
}

}  // namespace muster::geometry
