#include "scene/faces.hpp"

#include <algorithm>

namespace muster::scene {
namespace {

using geometry::Triangle;

// About a 4,000th of the model.
constexpr double kSpeckInTies = 1024;

}  // namespace

dmat4 placement_of(const gltf::Document& document, const Survey& survey, Id draw, Id copy) {
  const Draw& own = survey.draws[draw];
  return is_skinned(document, own) ? dmat4(1) : survey.place(survey.nodes[own.node].world, own, copy);
}

Triangle triangle_of(const gltf::Document& document, const Survey& survey, const Face& face) {
  const dmat4 matrix = placement_of(document, survey, face.draw, face.copy);
  Triangle triangle = geometry::triangle_of(view_of(survey, survey.draws[face.draw].geometry), face.triangle);
  for (dvec3& corner : triangle.corners) corner = transform_point(matrix, corner);
  if (mirrors(matrix)) std::swap(triangle.corners[1], triangle.corners[2]);
  return triangle;
}

Contact contact_of(const gltf::Document& document, const Survey& survey, const Stack& stack, const Face& a,
                   const Face& b) {
  const Triangle first = triangle_of(document, survey, a);
  const Triangle second = triangle_of(document, survey, b);
  const auto height = [&](const Triangle& triangle) {
    const dvec3 normal = glm::normalize(triangle.cross());
    return glm::dot(normal, triangle.corners[0] - stack.point) * glm::sign(glm::dot(normal, first.cross()));
  };
  Contact contact{.apart = std::abs(height(first) - height(second)), .is_square = true};
  contact.is_exact = std::ranges::all_of(first.corners, [&](const dvec3& corner) {
    return std::ranges::any_of(second.corners,
                               [&](const dvec3& other) { return glm::distance(corner, other) <= stack.tie; });
  });
  for (const auto& [face, cross] : {std::pair(a, first.cross()), {b, second.cross()}}) {
    const Draw& draw = survey.draws[face.draw];
    const Id positions = gltf::find_attribute(primitive_of(document, draw).attributes, "POSITION");
    if (const double step = document.accessors[positions].precision(); step > 0)
      contact.grid =
          std::max(contact.grid, step * largest(axis_scales(placement_of(document, survey, face.draw, face.copy))));
    const dvec3 normal = geometry::triangle_of(view_of(survey, draw.geometry), face.triangle).cross();
    const dvec3 placed = glm::abs(cross);
    contact.is_square = contact.is_square && (normal.x != 0) + (normal.y != 0) + (normal.z != 0) == 1 &&
                        placed.x + placed.y + placed.z <= (1 + 1e-6) * largest(placed);
  }
  contact.is_speck = contact.grid > 0 && std::min(glm::length(first.cross()), glm::length(second.cross())) <
                                             std::pow(kSpeckInTies * stack.tie, 2);
  if (contact.is_speck) return contact;
  contact.is_meant = contact.grid <= stack.tie || contact.apart > 1.01 * contact.grid ||
                     (contact.apart <= 2 * stack.tie && (contact.is_exact || contact.is_square));
  return contact;
}

}  // namespace muster::scene
