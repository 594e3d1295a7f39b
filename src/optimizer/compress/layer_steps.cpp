#include "optimizer/compress/layer_steps.hpp"

#include <algorithm>
#include <numbers>

namespace muster::optimizer {
namespace {

constexpr double kAnyStep = std::numeric_limits<double>::infinity();

/// Only rounding that crosses a face's plane matters, and the axes that do share its step.
dvec3 steps_across(const dvec3& normal, double step) {
  const dvec3 across = glm::abs(normalize_or_zero(normal));
  const dvec3 crosses = glm::step(1e-6, across);
  dvec3 steps(kAnyStep);
  for (int k = 0; k < 3; ++k)
    steps[k] = crosses[k] > 0 ? step * std::numbers::sqrt3 / (across[k] * glm::dot(crosses, crosses)) : kAnyStep;
  return steps;
}

std::vector<LayeredFace> finer_than(double step, std::span<const LayeredFace> faces) {
  std::vector<LayeredFace> finer;
  std::ranges::copy_if(faces, std::back_inserter(finer), [&](const LayeredFace& face) { return face.step < step; });
  return finer;
}

std::vector<Aabb> boxes_of(const std::vector<LayeredFace>& faces) {
  std::vector<Aabb> boxes;
  std::ranges::transform(faces, std::back_inserter(boxes),
                         [](const LayeredFace& face) { return face.placed.bounds(); });
  return boxes;
}

}  // namespace

LayerSteps::LayerSteps(std::span<const LayeredFace> faces, double error)
    : faces_(finer_than(2 * error, faces)), reach_(error / 3), tree_(boxes_of(faces_)) {}

dvec3 LayerSteps::at(const dmat4& placement, const dvec3& vertex, double least) const {
  const dvec3 point = transform_point(placement, vertex);
  dvec3 steps(kAnyStep);
  tree_.any_near(point, reach_, [&](Id id) {
    const auto& [part, triangle, step, placed] = faces_[id];
    const dvec3 needed = glm::min(steps, steps_across(placed.cross() * dmat3(placement), std::max(step, least)));
    if (needed != steps && glm::distance(placed.at(placed.nearest_weights(point)), point) <= reach_) steps = needed;
    return false;
  });
  return steps;
}

}  // namespace muster::optimizer
