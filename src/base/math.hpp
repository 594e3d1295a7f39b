#pragma once

#include <cmath>
#include <glm/common.hpp>
#include <glm/ext/quaternion_double.hpp>
#include <glm/geometric.hpp>
#include <glm/mat3x3.hpp>
#include <glm/mat4x4.hpp>
#include <glm/matrix.hpp>
#include <limits>
#include <optional>

namespace muster {

using glm::dmat3;
using glm::dmat4;
using glm::dquat;
using glm::dvec2;
using glm::dvec3;
using glm::dvec4;
using glm::ivec2;
using glm::mat3;
using glm::vec2;
using glm::vec3;
using glm::vec4;

template <class Vector>
struct Bounds {
  using Scalar = typename Vector::value_type;

  Vector low{std::numeric_limits<Scalar>::max()};
  Vector high{std::numeric_limits<Scalar>::lowest()};

  bool empty() const { return low.x > high.x; }
  Vector size() const { return empty() ? Vector(0) : high - low; }
  Vector centre() const { return empty() ? Vector(0) : (low + high) / Scalar{2}; }

  void add(const Vector& point) {
    low = glm::min(low, point);
    high = glm::max(high, point);
  }
  void add(const Bounds& other) {
    low = glm::min(low, other.low);
    high = glm::max(high, other.high);
  }
  bool contains(const Vector& point) const { return glm::max(point, low) == point && glm::min(point, high) == point; }
  bool contains(const Bounds& other) const { return contains(other.low) && contains(other.high); }
};

using Aabb = Bounds<dvec3>;
using Rect = Bounds<dvec2>;

struct Trs {
  dvec3 translation{0};
  dquat rotation{1, 0, 0, 0};
  dvec3 scale{1};

  dmat4 matrix() const;
};

inline dvec3 transform_point(const dmat4& matrix, const dvec3& point) {
  return dvec3(matrix[0]) * point.x + dvec3(matrix[1]) * point.y + dvec3(matrix[2]) * point.z + dvec3(matrix[3]);
}

/// Of the ball around the origin that holds the box.
inline double radius_of(const Aabb& box) { return glm::length(glm::max(glm::abs(box.low), glm::abs(box.high))); }

inline bool mirrors(const dmat4& matrix) { return glm::determinant(dmat3(matrix)) < 0; }

inline dvec3 axis_scales(const dmat4& matrix) {
  return {glm::length(dvec3(matrix[0])), glm::length(dvec3(matrix[1])), glm::length(dvec3(matrix[2]))};
}

template <class Vector>
auto largest(const Vector& vector) {
  auto value = vector[0];
  for (int i = 1; i < Vector::length(); ++i) value = glm::max(value, vector[i]);
  return value;
}

template <class Vector>
auto smallest(const Vector& vector) {
  return -largest(-vector);
}

/// A vector of no length stays so.
template <class Vector>
Vector normalize_or_zero(const Vector& vector) {
  const auto square = glm::dot(vector, vector);
  return square > 0 ? vector / std::sqrt(square) : vector;
}

dmat4 translation(const dvec3& offset);

/// Turns normals, and leaves them of no set length. It exists for a flattening matrix too.
dmat3 normal_matrix(const dmat4& matrix);

/// The box around a transformed box.
Aabb transformed(const Aabb& box, const dmat4& matrix);

/// Nothing if the matrix is singular, or shears by more than `max_shear` (a cosine). A mirror goes on x.
std::optional<Trs> decompose(const dmat4& matrix, double max_shear);

}  // namespace muster
