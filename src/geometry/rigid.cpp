#include "geometry/rigid.hpp"

namespace muster::geometry {
namespace {

constexpr float kDirectionTolerance = 0.01F;

template <class Score>
size_t best_vertex(const Shape& shape, const Score& score) {
  size_t best = 0;
  float top = -1;
  for (size_t i = 0; i < shape.vertices.size(); ++i) {
    if (const float value = score(shape.position(i)); value > top) {
      top = value;
      best = i;
    }
  }
  return best;
}

std::optional<dmat3> axes_of(const Shape& shape, const std::array<size_t, 3>& anchors) {
  const dvec3 origin = shape.position(anchors[0]);
  const dvec3 along = dvec3(shape.position(anchors[1])) - origin;
  const dvec3 normal = glm::cross(along, dvec3(shape.position(anchors[2])) - origin);
  if (!(glm::length(normal) > 1e-6 * glm::dot(along, along))) return std::nullopt;
  const dvec3 x = glm::normalize(along);
  const dvec3 z = glm::normalize(normal);
  return dmat3(x, glm::cross(z, x), z);
}

/// True if `turn * (from - from_origin)` is near `to - to_origin` at every vertex. NaN counts as far.
bool all_within(const Shape& from, const Shape& to, Stream Shape::* attribute, const mat3& turn,
                const vec3& from_origin, const vec3& to_origin, float tolerance) {
  if (!(from.*attribute)) return true;
  return (from.*attribute).with_reader<3>([&](const auto source) {
    return (to.*attribute).with_reader<3>([&](const auto target) {
      for (size_t i = 0; i < from.vertices.size(); ++i) {
        const vec3 error = turn * (source(from.vertices[i]) - from_origin) - (target(to.vertices[i]) - to_origin);
        if (!(glm::dot(error, error) <= tolerance * tolerance)) return false;
      }
      return true;
    });
  });
}

bool same_handedness(const Shape& a, const Shape& b) {
  for (size_t i = 0; a.tangents && i < a.vertices.size(); ++i) {
    if (a.tangents.get<4>(a.vertices[i]).w != b.tangents.get<4>(b.vertices[i]).w) return false;
  }
  return true;
}

}  // namespace

double rigid_measure(const Shape& shape) {
  constexpr size_t kPairs = 7;
  const size_t count = shape.vertices.size();
  double sum = 0;
  for (size_t k = 0; k < kPairs; ++k) {
    const size_t first = k * count / kPairs;
    sum += glm::distance(dvec3(shape.position(first)), dvec3(shape.position((first + count / 2 + k) % count)));
  }
  return sum / kPairs;
}

RigidMatcher::RigidMatcher(const Shape& prototype) : prototype_(prototype) {
  // Three vertices far apart keep rounding in a copy from being levered into a large error.
  const auto farthest_from = [&](size_t from) {
    const vec3 origin = prototype.position(from);
    return best_vertex(prototype, [&](const vec3& point) { return glm::distance(point, origin); });
  };
  anchors_[0] = farthest_from(0);
  anchors_[1] = farthest_from(anchors_[0]);
  const vec3 origin = prototype.position(anchors_[0]);
  const vec3 along = prototype.position(anchors_[1]) - origin;
  anchors_[2] =
      best_vertex(prototype, [&](const vec3& point) { return glm::length(glm::cross(along, point - origin)); });
  axes_ = axes_of(prototype, anchors_);
}

std::optional<dmat4> RigidMatcher::match(const Shape& copy, double tolerance) const {
  const std::optional<dmat3> axes = axes_of(copy, anchors_);
  const dmat3 turn = axes && axes_ ? *axes * glm::transpose(*axes_) : dmat3(1);
  const vec3 from = prototype_.position(anchors_[0]);
  const vec3 to = copy.position(anchors_[0]);
  if (!all_within(prototype_, copy, &Shape::positions, turn, from, to, static_cast<float>(tolerance)) ||
      !all_within(prototype_, copy, &Shape::normals, turn, {}, {}, kDirectionTolerance) ||
      !all_within(prototype_, copy, &Shape::tangents, turn, {}, {}, kDirectionTolerance) ||
      !same_handedness(prototype_, copy)) {
    return std::nullopt;
  }
  dmat4 motion(turn);
  motion[3] = dvec4(dvec3(to) - turn * dvec3(from), 1);
  return motion;
}

}  // namespace muster::geometry
