#include "optimizer/analyze/units.hpp"

#include <algorithm>

namespace muster::optimizer {
namespace {

constexpr size_t kSamples = 500;

double median(std::vector<double> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

double sampled_edge(const Input& input, Id part) {
  const geometry::Topology& topology = input.topology(part);
  const Stream& positions = input.geometry(part).positions;
  const dmat3 linear(input.survey.place(input.survey.nodes[input.draw(part).node].world, input.draw(part), 0));
  const size_t first = topology.triangles() / 2 * 3;
  const auto corner = [&](size_t k) { return dvec3(positions.get<3>(topology.vertices[topology.indices[first + k]])); };
  return std::max(glm::length(linear * (corner(1) - corner(0))), glm::length(linear * (corner(2) - corner(0))));
}

/// A site of a few hundred metres is flat, however it is turned; a machine of a few hundred millimetres is not.
bool is_bulky(const std::vector<dvec3>& centres) {
  const auto count = static_cast<double>(centres.size());
  dvec3 mean(0);
  for (const dvec3& centre : centres) mean += centre / count;
  dmat3 spread(0);
  for (const dvec3& centre : centres) spread += glm::outerProduct(centre - mean, centre - mean) / count;
  const double volume = glm::determinant(spread);
  if (!(volume > 0)) return false;
  // For a box filled evenly, these are within a factor of 1.8 of its longest and shortest sides.
  const auto trace = [](const dmat3& matrix) { return matrix[0][0] + matrix[1][1] + matrix[2][2]; };
  const double longest = std::sqrt(12 * trace(spread));
  const double shortest = std::sqrt(12 / trace(glm::inverse(spread)));
  return shortest > 150 && shortest > 0.15 * longest;
}

}  // namespace

double guess_units_per_metre(const Input& input, const Hierarchy& hierarchy) {
  std::vector<double> sizes;
  std::vector<double> edges;
  std::vector<dvec3> centres;
  for (size_t i = 0; i < hierarchy.parts.size(); i += hierarchy.parts.size() / kSamples + 1) {
    if (input.topology(static_cast<Id>(i)).triangles() == 0) continue;
    sizes.push_back(glm::length(hierarchy.parts[i].world_bounds.size()));
    edges.push_back(sampled_edge(input, static_cast<Id>(i)));
    centres.push_back(hierarchy.parts[i].world_bounds.centre());
  }
  if (sizes.empty()) return 1;
  return (median(sizes) > 100 && median(edges) > 40) || is_bulky(centres) ? 1000 : 1;
}

}  // namespace muster::optimizer
