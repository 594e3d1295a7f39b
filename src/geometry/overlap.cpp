#include "geometry/overlap.hpp"

#include <algorithm>
#include <ranges>

#include "geometry/box_tree.hpp"

namespace muster::geometry {
namespace {

// Up to this many points are tried one by one, with no tree.
constexpr size_t kFewPoints = 12;
// So that a heap of triangles takes linear time.
constexpr size_t kMostLayers = 64;

Aabb box_of(const Triangle& triangle, double margin) {
  const auto& [a, b, c] = triangle.corners;
  return {glm::min(a, glm::min(b, c)) - margin, glm::max(a, glm::max(b, c)) + margin};
}

/// The space within a gap of a triangle's plane, and inside its edges.
class Prism {
 public:
  Prism(const Triangle& triangle, double gap) : origin_(triangle.corners[0]) {
    const dvec3 cross = triangle.cross();
    const double square = glm::dot(cross, cross);
    for (size_t k = 0; k < 3; ++k) {
      const dvec3& from = triangle.corners[k];
      const dvec3 inward = glm::cross(cross, triangle.corners[(k + 1) % 3] - from) / square;
      planes_[k] = {inward, glm::dot(inward, origin_ - from) + 1e-7};
    }
    planes_[3] = {cross / std::sqrt(square), gap};
    planes_[4] = {-dvec3(planes_[3]), gap};
  }

  /// Exact for a point, and never false for a box that reaches in. A triangle with no area holds nothing.
  bool may_touch(const Aabb& box) const {
    const dvec3 centre = (box.low + box.high) / 2.0 - origin_;
    const dvec3 half = (box.high - box.low) / 2.0;
    return std::ranges::all_of(std::views::reverse(planes_), [&](const dvec4& plane) {
      return glm::dot(dvec3(plane), centre) + glm::dot(glm::abs(dvec3(plane)), half) + plane.w >= 0;
    });
  }

 private:
  dvec3 origin_;
  std::array<dvec4, 5> planes_{};
};

class PointSet {
 public:
  explicit PointSet(std::span<const dvec3> points) {
    boxes_.reserve(points.size());
    for (const dvec3& point : points) {
      boxes_.push_back({point, point});
      bounds_.add(point);
    }
    if (points.size() > kFewPoints) tree_.emplace(boxes_);
  }

  template <class Visit>
  void for_each_on(const Triangle& triangle, double gap, const Visit& visit) const {
    const Aabb reach = box_of(triangle, gap);
    if (!touch(reach, bounds_)) return;
    if (!tree_) {
      for (Id i = 0; i < boxes_.size(); ++i) {
        if (touch(reach, boxes_[i]) && Prism(triangle, gap).may_touch(boxes_[i])) visit(i);
      }
      return;
    }
    const Prism prism(triangle, gap);
    tree_->search([&](const Aabb& box) { return touch(reach, box) && prism.may_touch(box); },
                  [&](Id i) {
                    visit(i);
                    return true;
                  });
  }

 private:
  std::vector<Aabb> boxes_;
  Aabb bounds_;
  std::optional<BoxTree> tree_;
};

/// A triangle's plane, coarsely by direction and finely by distance.
struct Plane {
  uint32_t direction;
  float distance;
  Id triangle;
};

std::vector<Plane> sorted_planes(const MeshView& view, const dvec3& origin) {
  std::vector<Plane> planes;
  planes.reserve(view.topology->triangles());
  for (Id i = 0; i < view.topology->triangles(); ++i) {
    const Triangle triangle = triangle_of(view, i);
    const dvec3 cross = triangle.cross();
    if (cross == dvec3(0)) continue;
    // The odd numbers keep the directions that models favour off the borders of cells.
    const dvec3 normal = glm::normalize(glm::dot(cross, dvec3(0.31, 0.53, 0.79)) < 0 ? -cross : cross);
    const glm::uvec3 cell(normal * 127.0 + 127.37);
    planes.push_back(
        {cell.x << 16U | cell.y << 8U | cell.z, static_cast<float>(glm::dot(normal, triangle.corners[0] - origin)), i});
  }
  std::ranges::sort(planes, {}, [](const Plane& plane) { return std::pair(plane.direction, plane.distance); });
  return planes;
}

void add_overlaps(const MeshView& view, std::span<const Plane> coplanar, double gap, std::vector<Ids>& overlaps) {
  Ids triangles;
  for (const Plane& plane : coplanar) triangles.push_back(plane.triangle);
  std::ranges::sort(triangles);
  Ids owners;
  std::vector<dvec3> centres;
  Numbering places;
  for (const Id id : triangles) {
    const dvec3 centre = triangle_of(view, id).centre();
    if (triangles.size() > kFewPoints && !places.add(hash_of(centre.x, centre.y, centre.z)).is_new) continue;
    owners.push_back(id);
    centres.push_back(centre);
  }
  const PointSet points(centres);
  Ids sets;
  for (const Id id : std::views::reverse(triangles)) {
    points.for_each_on(triangle_of(view, id), gap, [&](Id point) {
      if (owners[point] == id) return;
      sets.resize(owners.size(), kNone);
      if (sets[point] == kNone) sets[point] = append(overlaps, Ids{owners[point]});
      if (overlaps[sets[point]].size() < kMostLayers) overlaps[sets[point]].push_back(id);
    });
  }
}

/// Most runs of one plane are the two halves of a quad, whose centres are on either side of the edge that they share.
bool is_quad(const MeshView& view, std::span<const Plane> coplanar) {
  if (coplanar.size() != 2) return false;
  const Triangle first = triangle_of(view, coplanar[0].triangle);
  const Triangle second = triangle_of(view, coplanar[1].triangle);
  return smallest(first.weights_at(second.centre())) < -0.01 && smallest(second.weights_at(first.centre())) < -0.01;
}

}  // namespace

Ids sample_triangles(const MeshView& view, size_t count) {
  std::vector<double> sums(view.topology->triangles());
  double sum = 0;
  for (size_t i = 0; i < sums.size(); ++i) sums[i] = sum += glm::length(triangle_of(view, i).cross());
  Ids samples;
  for (size_t k = 0; sum > 0 && k < count; ++k) {
    const double wanted = sum * (static_cast<double>(k) + 0.5) / static_cast<double>(count);
    samples.push_back(static_cast<Id>(std::ranges::lower_bound(sums, wanted) - sums.begin()));
  }
  return samples;
}

// An additive recurrence on the plastic number, folded into the triangle.
dvec3 sample_weights(size_t number) {
  dvec2 at = glm::fract(0.5 + static_cast<double>(number + 1) * dvec2(0.7548776662, 0.5698402910));
  at = glm::mix(at.x + at.y > 1 ? 1.0 - at : at, dvec2(1.0 / 3), 0.15);
  return {1 - at.x - at.y, at.x, at.y};
}

std::vector<Hit> find_hits(const MeshView& view, std::span<const dvec3> points, double gap) {
  const PointSet set(points);
  std::vector<Hit> hits;
  std::vector<uint8_t> counts(points.size());
  for (Id i = static_cast<Id>(view.topology->triangles()); i-- > 0;) {
    set.for_each_on(triangle_of(view, i), gap, [&](Id point) {
      if (counts[point] == kMostLayers) return;
      ++counts[point];
      hits.push_back({point, i});
    });
  }
  return hits;
}

std::vector<Ids> find_self_overlaps(const MeshView& view, const Aabb& bounds, double gap) {
  const std::vector<Plane> planes = sorted_planes(view, bounds.centre());
  // The rounding of a small triangle's corners tilts its plane, and the tilt grows with the distance.
  const double reach = gap + 1e-4 * glm::length(bounds.size());
  std::vector<Ids> overlaps;
  for (size_t first = 0, end = 1; first < planes.size(); first = end++) {
    while (end < planes.size() && planes[end].direction == planes[first].direction &&
           planes[end].distance - planes[end - 1].distance <= reach)
      ++end;
    const std::span<const Plane> coplanar = std::span(planes).subspan(first, end - first);
    if (coplanar.size() > 1 && !is_quad(view, coplanar)) add_overlaps(view, coplanar, gap, overlaps);
  }
  return overlaps;
}

}  // namespace muster::geometry
