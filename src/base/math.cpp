#include "base/math.hpp"

#include <cmath>
#include <glm/gtc/quaternion.hpp>

namespace muster {

dmat4 Trs::matrix() const {
  const dmat3 turn = glm::mat3_cast(rotation);
  return {dvec4(turn[0] * scale.x, 0), dvec4(turn[1] * scale.y, 0), dvec4(turn[2] * scale.z, 0), dvec4(translation, 1)};
}

dmat4 translation(const dvec3& offset) {
  dmat4 matrix(1);
  matrix[3] = dvec4(offset, 1);
  return matrix;
}

dmat3 normal_matrix(const dmat4& matrix) {
  const dmat3 m = dmat3(matrix) / glm::max(largest(axis_scales(matrix)), 1e-300);
  const dmat3 cofactors(glm::cross(m[1], m[2]), glm::cross(m[2], m[0]), glm::cross(m[0], m[1]));
  return glm::dot(m[0], cofactors[0]) < 0 ? -cofactors : cofactors;
}

Aabb transformed(const Aabb& box, const dmat4& matrix) {
  if (box.empty()) return box;
  const dvec3 centre = transform_point(matrix, box.centre());
  const dvec3 half = box.size() / 2.0;
  const dvec3 reach =
      glm::abs(dvec3(matrix[0])) * half.x + glm::abs(dvec3(matrix[1])) * half.y + glm::abs(dvec3(matrix[2])) * half.z;
  return {centre - reach, centre + reach};
}

std::optional<Trs> decompose(const dmat4& matrix, double max_shear) {
  dvec3 scale = axis_scales(matrix);
  if (!(smallest(scale) > 0)) return std::nullopt;
  if (mirrors(matrix)) scale.x = -scale.x;
  dmat3 turn(matrix);
  for (int axis = 0; axis < 3; ++axis) turn[axis] /= scale[axis];
  for (int axis = 0; axis < 3; ++axis) {
    if (std::abs(glm::dot(turn[axis], turn[(axis + 1) % 3])) > max_shear) return std::nullopt;
  }
  return Trs{dvec3(matrix[3]), glm::normalize(glm::quat_cast(turn)), scale};
}

}  // namespace muster
