#include "geometry/simplify.hpp"

#include <meshoptimizer.h>
#include <algorithm>
#include <cassert>

#include "base/parallel.hpp"
#include "geometry/box_tree.hpp"
#include "geometry/overlap.hpp"
#include "geometry/topology.hpp"
#include "geometry/triangle.hpp"

namespace muster::geometry {
namespace {

using Corners = std::array<Id, 3>;

// By attempt: the share of the error that the quadrics may reach.
constexpr std::array kQuadricShares = {0.4F, 0.4F, 0.4F, 0.3F, 0.2F, 0.1F, 0.03F, 0.01F};
constexpr size_t kMostAttributeFloats = 32;

Corners corners_of(const Ids& indices, size_t triangle) {
  return {indices[3 * triangle], indices[3 * triangle + 1], indices[3 * triangle + 2]};
}

/// The same whichever corner comes first.
Hash key_of(Corners corners) {
  std::ranges::rotate(corners, std::ranges::min_element(corners));
  return hash_of(corners[0], corners[1], corners[2]);
}

template <class Value>
Value interpolated(const std::vector<Value>& values, const Corners& corners, const vec3& weights) {
  return values[corners[0]] * weights.x + values[corners[1]] * weights.y + values[corners[2]] * weights.z;
}

/// Where else to measure a triangle that is this many errors wide.
std::span<const dvec3> more_points(double width) {
  static const std::vector<dvec3> points = [] {
    std::vector<dvec3> all(kSampleWeights.begin(), kSampleWeights.end());
    for (size_t i = 0; i < 24; ++i) all.push_back(sample_weights(i));
    return all;
  }();
  return std::span(points).first(width > 64 ? points.size() : width > 8 ? kSampleWeights.size() : 0);
}

/// Triangles, to be searched.
class Surface {
 public:
  Surface(const DetailedMesh& mesh, std::vector<Corners> triangles)
      : mesh_(mesh), triangles_(std::move(triangles)), tree_(boxes()) {}

  Triangle triangle(const Corners& corners) const {
    return {{mesh_.positions[corners[0]], mesh_.positions[corners[1]], mesh_.positions[corners[2]]}};
  }

  /// True if `accepts(corners, weights)` holds for the nearest point of some triangle within `reach`.
  template <class Accepts>
  bool has_near(const dvec3& point, double reach, const Accepts& accepts) {
    const auto test = [&](Id id) {
      const Triangle candidate = triangle(triangles_[id]);
      const dvec3 weights = candidate.nearest_weights(point);
      const dvec3 gap = candidate.at(weights) - point;
      last_ = id;
      return glm::dot(gap, gap) <= reach * reach && accepts(triangles_[id], vec3(weights));
    };
    // Points come in runs, so the last triangle often serves again.
    return (last_ != kNone && test(last_)) || tree_.any_near(point, reach, test);
  }

 private:
  std::vector<Aabb> boxes() const {
    std::vector<Aabb> all;
    all.reserve(triangles_.size());
    for (const Corners& corners : triangles_) all.push_back(triangle(corners).bounds());
    return all;
  }

  const DetailedMesh& mesh_;
  std::vector<Corners> triangles_;
  BoxTree tree_;
  Id last_ = kNone;
};

class Patch {
 public:
  Patch(const DetailedMesh& mesh, const Ids& indices, double error)
      : mesh_(mesh), indices_(indices), error_(error), local_(make_topology(indices)), locks_(local_.vertices.size()) {
    for (const Id vertex : local_.vertices) positions_.push_back(mesh.positions[vertex]);
    places_.resize(positions_.size());
    meshopt_generatePositionRemap(places_.data(), &positions_[0].x, positions_.size(), sizeof(vec3));
    pack_attributes();
    lock(ids_where(local_.vertices, [&](Id vertex) { return mesh.is_locked[vertex]; }));
    for (size_t i = 0; i < indices.size() / 3; ++i) keys_.add(key_of(corners_of(indices, i)));
  }

  Ids run() {
    for (const float share : kQuadricShares) {
      Ids result(indices_.size());
      result.resize(meshopt_simplifyWithAttributes(
          result.data(), local_.indices.data(), indices_.size(), &positions_[0].x, positions_.size(), sizeof(vec3),
          floats_.data(), sizeof(float) * weights_.size(), weights_.data(), weights_.size(), locks_.data(), 0,
          share * static_cast<float>(error_),
          meshopt_SimplifyLockBorder | meshopt_SimplifyErrorAbsolute | meshopt_SimplifyPermissive, nullptr));
      if (result.size() == indices_.size()) break;
      for (Id& index : result) index = local_.vertices[index];
      if (lock_where_it_strays(result) == 0 && !result.empty()) return result;
    }
    return indices_;
  }

 private:
  /// meshoptimizer counts a change of an attribute times the width that it spreads over.
  void pack_attributes() {
    double area = 0;
    std::vector<double> changes(mesh_.attributes.size());
    for (size_t i = 0; i < indices_.size() / 3; ++i) {
      const auto [a, b, c] = corners_of(indices_, i);
      area += std::sqrt(
          glm::length(glm::cross(mesh_.positions[b] - mesh_.positions[a], mesh_.positions[c] - mesh_.positions[a])));
      for (size_t k = 0; k < changes.size(); ++k)
        changes[k] += glm::distance(mesh_.attributes[k].values[a], mesh_.attributes[k].values[b]);
    }
    const double triangles = static_cast<double>(indices_.size()) / 3;
    std::vector<std::vector<float>> columns;
    const auto add = [&](double weight, const auto& value_of) {
      if (!(weight > 0 && weight < 1e12) || columns.size() == kMostAttributeFloats) return;
      weights_.push_back(static_cast<float>(weight));
      std::ranges::transform(local_.vertices, std::back_inserter(columns.emplace_back()), value_of);
    };
    for (size_t k = 0; k < changes.size(); ++k) {
      const VertexValues& attribute = mesh_.attributes[k];
      for (int i = 0; i < attribute.width; ++i)
        add(attribute.weight > 0 ? attribute.weight : triangles / changes[k] / 2,
            [&](Id vertex) { return attribute.values[vertex][i]; });
      for (Id i = 0; attribute.weight == 0 && i < places_.size(); ++i) {
        if (glm::distance(attribute.values[local_.vertices[i]], attribute.values[local_.vertices[places_[i]]]) >
            attribute.tolerance)
          locks_[i] |= meshopt_SimplifyVertex_Protect;
      }
    }
    // Sums of the poses with mixed signs stand for all of them.
    for (int i = 0; !mesh_.poses.empty() && i < 6; ++i) {
      add(triangles / area / std::sqrt(static_cast<double>(mesh_.poses.size())), [&](Id vertex) {
        float sum = 0;
        for (size_t pose = 0; pose < mesh_.poses.size(); ++pose)
          sum += ((hash_of(pose, i) >> 20 & 1U) == 0 ? 1.0F : -1.0F) *
                 (mesh_.poses[pose][vertex] - mesh_.positions[vertex])[i % 3];
        return sum;
      });
    }
    floats_.reserve(columns.size() * positions_.size());
    for (size_t i = 0; i < positions_.size(); ++i) {
      for (const std::vector<float>& column : columns) floats_.push_back(column[i]);
    }
  }

  /// Whether the middle of a triangle that went is still there, with its look.
  bool keeps_middle(Surface& result, const Corners& corners) const {
    const Triangle source = result.triangle(corners);
    const double width = source.width();
    return result.has_near(source.centre(), error_, [&](const Corners& found, const vec3& weights) {
      if (width > error_ && glm::dot(source.cross(), result.triangle(found).cross()) <= 0) return false;
      return std::ranges::all_of(mesh_.attributes, [&](const VertexValues& attribute) {
        const std::vector<vec4>& values = attribute.values;
        const float change =
            glm::distance(interpolated(values, corners, vec3(1.0F / 3)), interpolated(values, found, weights)) -
            attribute.tolerance;
        return change <= 0 ||
               !(change > error_ * (source.slope_of({values[corners[0]], values[corners[1]], values[corners[2]]}) +
                                    (attribute.weight > 0 ? 1 / width : 0)));
      });
    });
  }

  bool keeps_vertex(Surface& result, Id vertex) const {
    return result.has_near(mesh_.positions[vertex], error_, [&](const Corners& found, const vec3& weights) {
      return std::ranges::all_of(mesh_.poses, [&](const std::vector<vec3>& pose) {
        return !(glm::distance(pose[vertex], interpolated(pose, found, weights)) > error_);
      });
    });
  }

  /// Returns how many places went too far.
  size_t lock_where_it_strays(const Ids& result) {
    std::vector<bool> stays(keys_.size());
    std::vector<Corners> added;
    for (size_t i = 0; i < result.size() / 3; ++i) {
      const Id number = keys_.find(key_of(corners_of(result, i)));
      if (number == kNone) added.push_back(corners_of(result, i));
      if (number != kNone) stays[number] = true;
    }
    std::vector<Corners> removed;
    for (size_t i = 0; i < indices_.size() / 3; ++i) {
      if (!stays[keys_.find(key_of(corners_of(indices_, i)))]) removed.push_back(corners_of(indices_, i));
    }
    std::vector<Corners> all(result.size() / 3);
    for (size_t i = 0; i < all.size(); ++i) all[i] = corners_of(result, i);
    Surface after(mesh_, std::move(all));
    Surface before(mesh_, removed);
    const auto any = [](const Corners&, const vec3&) { return true; };
    Ids strays;
    Numbering seen(positions_.size());
    for (const Corners& corners : removed) {
      const Triangle source = after.triangle(corners);
      const auto is_covered = [&](const dvec3& weights) { return after.has_near(source.at(weights), error_, any); };
      if (!keeps_middle(after, corners) || !std::ranges::all_of(more_points(source.width() / error_), is_covered))
        strays.insert(strays.end(), corners.begin(), corners.end());
      for (const Id vertex : corners) {
        if (seen.add(vertex).is_new && !keeps_vertex(after, vertex)) strays.push_back(vertex);
      }
    }

    const auto note = [&](const Corners& corners, const vec3&) {
      strays.insert(strays.end(), corners.begin(), corners.end());
      return false;
    };
    for (const Corners& corners : added) {
      const Triangle made = before.triangle(corners);
      const auto check = [&](const dvec3& weights) {
        const size_t known = strays.size();
        if (before.has_near(made.at(weights), error_, any)) return;
        double reach = error_;
        while (strays.size() == known && reach < 1e30) before.has_near(made.at(weights), reach *= 1.5, note);
      };
      std::ranges::for_each(kInnerPoints, check);
      std::ranges::for_each(more_points(made.width() / error_), check);
    }
    lock(strays);
    return strays.size();
  }

  /// With all others in their places.
  void lock(const Ids& vertices) {
    std::vector<bool> is_locked(places_.size());
    for (const Id vertex : vertices)
      is_locked[places_[static_cast<size_t>(std::ranges::lower_bound(local_.vertices, vertex) -
                                            local_.vertices.begin())]] = true;
    for (size_t i = 0; i < places_.size(); ++i) locks_[i] |= is_locked[places_[i]] ? meshopt_SimplifyVertex_Lock : 0;
  }

  const DetailedMesh& mesh_;
  const Ids& indices_;
  double error_;
  Topology local_;
  std::vector<uint8_t> locks_;
  std::vector<vec3> positions_;
  Ids places_;  ///< by local vertex: the first in the same place
  std::vector<float> floats_;
  std::vector<float> weights_;
  Numbering keys_;
};

/// Halves the triangles along the longest axis until each patch is small enough. They keep their order.
void split(const DetailedMesh& mesh, Ids indices, std::vector<Ids>& patches) {
  if (indices.size() <= 3 * kMostTrianglesInAPatch) {
    patches.push_back(std::move(indices));
    return;
  }
  Bounds<vec3> bounds;
  for (const Id index : indices) bounds.add(mesh.positions[index]);
  const vec3 size = bounds.size();
  const int axis = size.x == largest(size) ? 0 : size.y == largest(size) ? 1 : 2;
  const auto place = [&](Id triangle) {
    return std::pair(interpolated(mesh.positions, corners_of(indices, triangle), vec3(1))[axis], triangle);
  };
  Ids order = all_ids(indices.size() / 3);
  const auto middle = order.begin() + std::ssize(order) / 2;
  std::ranges::nth_element(order, middle, {}, place);
  std::array<Ids, 2> halves;
  for (Id i = 0; i < order.size(); ++i)
    std::ranges::copy(corners_of(indices, i), std::back_inserter(halves[place(i) < place(*middle) ? 0 : 1]));
  for (Ids& half : halves) split(mesh, std::move(half), patches);
}

}  // namespace

Ids simplified(const DetailedMesh& mesh, const Ids& indices, double error) {
  assert(indices.size() % 3 == 0);
  if (indices.size() < 9 || !(error > 0)) return indices;
  std::vector<Ids> patches;
  split(mesh, indices, patches);
  parallel_for(patches.size(), 1, [&](size_t i) { patches[i] = Patch(mesh, patches[i], error).run(); });
  Ids result;
  for (Ids& patch : patches) extend(result, std::move(patch));
  return result;
}

Ids without_needless_triangles(const std::vector<vec3>& positions, const Ids& indices, bool drops_repeats) {
  Numbering seen(indices.size() / 3);
  Ids result;
  for (size_t i = indices.size() / 3; i-- > 0;) {
    const auto [a, b, c] = corners_of(indices, i);
    const bool is_empty = positions[a] == positions[b] || positions[b] == positions[c] || positions[c] == positions[a];
    if (!is_empty && (!drops_repeats || seen.add(key_of({a, b, c})).is_new)) result.insert(result.end(), {c, b, a});
  }
  std::ranges::reverse(result);
  return result;
}

}  // namespace muster::geometry
