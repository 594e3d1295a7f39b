#include "optimize/glass.hpp"

#include <algorithm>

namespace muster::optimizer {
namespace {

// Swapping two layers changes a pixel by the product of their alphas and the difference of their colours.
constexpr float kUnseenChange = 2.0F / 255;
constexpr float kPlainChange = 0.1F;
constexpr size_t kMostCompared = 256;

vec4 shown_colour(const Surface& surface) {
  const vec4& base = surface.factors[kBaseColour];
  return {image::linear_to_srgb(base.r), image::linear_to_srgb(base.g), image::linear_to_srgb(base.b), base.a};
}

float swap_change(const vec4& a, const vec4& b) { return a.a * b.a * largest(glm::abs(vec3(a) - vec3(b))); }

void assign_tints(Job& job, const Ids& parts) {
  struct Cluster {
    Hash features;
    std::vector<vec4> colours;
  };
  std::vector<Cluster> clusters;
  const auto is_plain = [&](Id part) {
    return job.surface(part).fixed_images.empty() && !job.document.stream(job.primitive(part), "COLOR_0");
  };
  for (const Ids& same :
       group_by(parts, [&](Id part) { return hash_of(job.surface(part).identity(), is_plain(part)); })) {
    const Surface& surface = job.surface(same.front());
    Hash tint = surface.identity();
    if (is_plain(same.front()) && clusters.size() < kMostCompared) {
      const vec4 colour = shown_colour(surface);
      auto cluster = std::ranges::find_if(clusters, [&](const Cluster& other) {
        return other.features == surface.features && other.colours.size() < kMostCompared &&
               std::ranges::all_of(
                   other.colours, [&](const vec4& member) { return swap_change(member, colour) <= kUnseenChange; });
      });
      if (cluster == clusters.end()) cluster = clusters.insert(cluster, {surface.features, {}});
      cluster->colours.push_back(colour);
      tint = 1 + static_cast<Hash>(cluster - clusters.begin());
    }
    for (const Id part : same) job.parts[part].tint = tint;
  }
}

struct Pane {
  Id part;
  dvec3 centre;
  dvec3 normal;
  double size;
  vec4 colour;
};

Pane pane_of(const Job& job, Id part) {
  const geometry::Topology& topology = job.topology(part);
  const Stream& positions = job.survey.geometries[job.parts[part].geometry].positions;
  const dmat3 linear(job.survey.nodes[job.draw(part).node].world);
  dvec3 widest(0);
  for (size_t i = 0; i < std::min<size_t>(topology.triangles(), 64); ++i) {
    const auto corner = [&](size_t k) {
      return linear * dvec3(positions.get<3>(topology.vertices[topology.indices[3 * i + k]]));
    };
    const dvec3 normal = glm::cross(corner(1) - corner(0), corner(2) - corner(0));
    if (glm::length(normal) > glm::length(widest)) widest = normal;
  }
  const Box& bounds = job.parts[part].world_bounds;
  return {part, bounds.centre(), widest / std::max(glm::length(widest), 1e-300), glm::length(bounds.size()),
          shown_colour(job.surface(part))};
}

/// One hides much of the other from many directions.
bool are_layered(const Pane& a, const Pane& b) {
  const dvec3 offset = b.centre - a.centre;
  const double size = std::min(a.size, b.size);
  const double depth = std::abs(glm::dot(offset, a.normal));
  return size > 0.3 * std::max(a.size, b.size) && std::abs(glm::dot(a.normal, b.normal)) > 0.9 && depth > 1e-4 * size &&
         depth < size && glm::length(glm::cross(offset, a.normal)) < 0.3 * size;
}

void refuse_layered(Job& job, const Ids& parts) {
  std::vector<Pane> panes;
  panes.reserve(parts.size());
  for (const Id part : parts) panes.push_back(pane_of(job, part));
  const auto along = [](const Pane& pane) { return glm::dot(pane.centre, dvec3(0.7, 0.2, 0.6)); };
  std::ranges::stable_sort(panes, {}, along);
  for (size_t i = 0; i < panes.size(); ++i) {
    const size_t end = std::min(panes.size(), i + kMostCompared);
    for (size_t k = i + 1; k < end && along(panes[k]) - along(panes[i]) < panes[i].size; ++k) {
      if (swap_change(panes[i].colour, panes[k].colour) < kPlainChange || !are_layered(panes[i], panes[k])) continue;
      job.parts[panes[i].part].refusal = job.parts[panes[k].part].refusal = Reason::stacked_glass;
    }
  }
}

}  // namespace

void separate_glass(Job& job) {
  const Ids parts =
      ids_where(job.open_parts(), [&](Id part) { return job.surface(part).alpha_mode == AlphaMode::blend; });
  assign_tints(job, parts);
  if (std::ranges::any_of(parts, [&](Id part) { return job.parts[part].tint != job.parts[parts.front()].tint; }))
    refuse_layered(job, parts);
}

}  // namespace muster::optimizer
