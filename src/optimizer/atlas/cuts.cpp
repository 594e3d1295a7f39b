#include "optimizer/atlas/cuts.hpp"

#include "scene/faces.hpp"

namespace muster::optimizer {
namespace {

constexpr double kPixelsAcrossAModel = 512;
// Of a period, on each side. A wider gutter is worse than a longer period.
constexpr double kWidestGutter = 0.5;
constexpr int kLongestPeriod = 16;
constexpr double kMostLinesInATriangle = 1024;

/// In the world; the mean over the parts' area.
double side_of_a_repeat(const PlannedParts& planned, const Ids& parts, size_t set) {
  double area = 0;
  double sum = 0;
  for (const Id part : parts) {
    const Stream uvs = planned.input.uvs(part, set);
    const UvMap& transform = planned.surface(part).transforms[set];
    const dmat3 world(scene::placement_of(planned.input.document, planned.input.survey, part, 0));
    for (size_t i = 0; i < planned.input.topology(part).triangles(); ++i) {
      const auto [a, b, c] = planned.input.topology(part).triangle(i);
      const auto [p, q, r] = geometry::triangle_of(planned.input.view(part), i).corners;
      const dvec2 u = transform(uvs.get<2>(b)) - transform(uvs.get<2>(a));
      const dvec2 v = transform(uvs.get<2>(c)) - transform(uvs.get<2>(a));
      const double own = glm::length(glm::cross(world * (q - p), world * (r - p)));
      area += own;
      sum += std::sqrt(own * std::abs(u.x * v.y - u.y * v.x));
    }
  }
  return sum > 0 ? area / sum : std::numeric_limits<double>::infinity();
}

double bytes_of_cut(const PlannedParts& planned, Id part, size_t set, const dvec2& period) {
  const geometry::Topology& topology = planned.input.topology(part);
  const Stream uvs = planned.input.uvs(part, set);
  double added = 0;
  for (size_t i = 0; i < topology.triangles(); ++i) {
    double cells = 1;
    double lines = 0;
    for (const geometry::GridLines& grid :
         grids_of(period, planned.surface(part).transforms[set], uvs, topology.triangle(i))) {
      cells *= grid.count() + 1;
      lines += grid.count();
    }
    if (!(lines <= kMostLinesInATriangle)) return std::numeric_limits<double>::infinity();
    added += cells - 1 + 2 * lines;
  }
  // Each piece has vertices of its own, two for a triangle.
  return 2 * added * planned.merged_bytes(part) / static_cast<double>(topology.vertices.size());
}

}  // namespace

std::vector<geometry::GridLines> grids_of(const dvec2& period, const UvMap& transform, const Stream& uvs,
                                          const std::array<Id, 3>& corners) {
  std::vector<geometry::GridLines> grids;
  for (int axis = 0; axis < 2; ++axis) {
    if (period[axis] == 0) continue;
    const auto value = [&](size_t corner) { return transform(uvs.get<2>(corners[corner]))[axis] / period[axis]; };
    grids.emplace_back(dvec3(value(0), value(1), value(2)));
  }
  return grids;
}

std::vector<Cut> list_cuts(const PlannedParts& planned, const Ids& parts, size_t set, const dvec2& period,
                           double model_size) {
  const auto can_cut = [&](Id part) {
    const UvMap& transform = planned.surface(part).transforms[set];
    return planned.space(part).skin == kNone &&
           std::abs(transform.u.x * transform.v.y - transform.u.y * transform.v.x) > 1e-12;
  };
  std::vector<Cut> cuts;
  if (period == dvec2(0) || !std::ranges::all_of(parts, can_cut)) return cuts;
  const double margin = std::max(model_size / kPixelsAcrossAModel / side_of_a_repeat(planned, parts, set), 1e-6);
  for (int times = 1; times <= kLongestPeriod; times *= 2) {
    if (margin > kWidestGutter * times) continue;
    Cut& cut = cuts.emplace_back(period * static_cast<double>(times), margin);
    for (const Id part : parts) cut.bytes += bytes_of_cut(planned, part, set, cut.period);
  }
  return cuts;
}

}  // namespace muster::optimizer
