#include "optimizer/analyze/layered_faces.hpp"

#include "base/parallel.hpp"

namespace muster::optimizer {
namespace {

// About 25 degrees.
constexpr double kLeastCosineOfANeighbour = 0.9;

/// `seeds` are triangles and their steps, finest first.
std::vector<LayeredFace> spread_in_copy(const Input& input, Id part, Id copy,
                                        const std::vector<std::pair<double, Id>>& seeds) {
  const geometry::MeshView view = input.view(part);
  const geometry::Topology places = geometry::welded(*view.topology, std::array{view.positions});
  Ids first_corner(places.vertices.size(), kNone);
  Ids next_corner(places.indices.size());
  for (Id corner = 0; corner < next_corner.size(); ++corner)
    next_corner[corner] = std::exchange(first_corner[places.indices[corner]], corner);
  const auto normal_of = [&](Id triangle) { return normalize_or_zero(geometry::triangle_of(view, triangle).cross()); };
  std::vector<LayeredFace> faces;
  std::vector<bool> is_taken(places.triangles());
  std::vector<bool> has_spread(is_taken.size());
  std::vector<uint8_t> visits(places.vertices.size());
  for (const auto& [step, seed] : seeds) {
    const dvec3 plane = normal_of(seed);
    for (Ids pending = {seed}; !pending.empty();) {
      const Id triangle = pending.back();
      pending.pop_back();
      if (!is_taken[triangle])
        faces.push_back(
            {part, triangle, step, scene::triangle_of(input.document, input.survey, {part, copy, triangle})});
      is_taken[triangle] = true;
      if (has_spread[triangle] || (triangle != seed && !geometry::are_parallel(plane, normal_of(triangle)))) continue;
      has_spread[triangle] = true;
      for (const Id place : std::span(places.indices).subspan(size_t{3} * triangle, 3)) {
        // The middle of a large fan is not searched again for each of its triangles.
        if (visits[place] == 8) continue;
        ++visits[place];
        for (Id corner = first_corner[place]; corner != kNone; corner = next_corner[corner]) {
          if (!has_spread[corner / 3] && glm::dot(plane, normal_of(corner / 3)) > kLeastCosineOfANeighbour)
            pending.push_back(corner / 3);
        }
      }
    }
  }
  return faces;
}

}  // namespace

std::vector<LayeredFace> spread_layers(const Input& input, const std::vector<std::pair<scene::Face, double>>& steps) {
  const std::vector<Ids> copies =
      group_by(all_ids(steps.size()), [&](Id i) { return hash_of(steps[i].first.draw, steps[i].first.copy); });
  std::vector<std::vector<LayeredFace>> found(copies.size());
  parallel_for(copies.size(), 1, [&](size_t i) {
    std::vector<std::pair<double, Id>> seeds;
    for (const Id member : copies[i]) seeds.emplace_back(steps[member].second, steps[member].first.triangle);
    std::ranges::sort(seeds);
    const scene::Face& first = steps[copies[i].front()].first;
    found[i] = spread_in_copy(input, first.draw, first.copy, seeds);
  });
  std::vector<LayeredFace> faces;
  for (std::vector<LayeredFace>& some : found) extend(faces, std::move(some));
  return faces;
}

}  // namespace muster::optimizer
