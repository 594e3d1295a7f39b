#include "scene/tint.hpp"

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "scene/coincidence.hpp"

namespace muster::scene {
namespace {

constexpr size_t kSamples = 32;
constexpr size_t kMostCompared = 256;

vec4 colour_at(const Shader& shader, const SurfacePoint& point) {
  const size_t slot = base_colour_slot(shader);
  const vec4 base =
      filtered(shader.channels[slot], gltf::Content::colour, point) * base_colour_factor(shader) * point.colour;
  const Channel& emission = shader.channels[gltf::kEmission];
  const vec3 glow = vec3(emission.factor) == vec3(0)
                        ? vec3(0)
                        : vec3(filtered(emission, gltf::Content::colour, point) * emission.factor);
  const vec3 linear = glm::clamp(vec3(base) + glow, 0.0F, 1.0F);
  return {image::linear_to_srgb(linear.r), image::linear_to_srgb(linear.g), image::linear_to_srgb(linear.b), base.a};
}

/// A blended part, as the plane of its largest triangle.
struct Pane {
  dvec3 centre;
  dvec3 normal;
  double size;
};

bool are_layered(const Pane& a, const Pane& b) {
  const dvec3 offset = b.centre - a.centre;
  const double size = std::min(a.size, b.size);
  return size > 0.3 * std::max(a.size, b.size) && std::abs(glm::dot(a.normal, b.normal)) > 0.9 &&
         std::abs(glm::dot(offset, a.normal)) < size && glm::length(glm::cross(offset, a.normal)) < 0.3 * size;
}

Tint measure_tint(const gltf::Document& document, const gltf::Primitive& primitive, const geometry::Topology& topology,
                  const Shader& shader) {
  Tint tint;
  const Stream colours = document.stream(primitive, "COLOR_0");
  const Channel& base = shader.channels[base_colour_slot(shader)];
  tint.is_known = base.picture == nullptr || is_sampled(base);
  std::array<Stream, kUvSets> uvs{};
  for (size_t set = 0; shader.uv_sets >> set != 0; ++set)
    uvs[set] = document.stream(primitive, text("TEXCOORD_{}", set));
  Ids picks;
  if (colours || shader.uv_sets != 0) {
    picks = geometry::sample_triangles({&topology, document.stream(primitive, "POSITION")}, kSamples);
  }
  for (const Id triangle : picks) {
    const vec3 weights = geometry::sample_weights(tint.samples.size());
    const auto [a, b, c] = topology.triangle(triangle);
    const auto value = [&](const Stream& stream) {
      return weights.x * stream.get<4>(a) + weights.y * stream.get<4>(b) + weights.z * stream.get<4>(c);
    };
    SurfacePoint point;
    if (colours) point.colour = value(colours);
    for (size_t set = 0; set < kUvSets; ++set) point.uvs[set] = uvs[set] ? vec2(value(uvs[set])) : vec2(0);
    tint.samples.push_back(colour_at(shader, point));
  }
  if (picks.empty())
    tint.samples.push_back(
        colour_at(shader, {.colour = colours ? colours.get<4>(topology.vertices.front()) : vec4(1)}));
  for (const vec4& sample : tint.samples) tint.mean += vec4(vec3(sample) * sample.a, sample.a);
  tint.mean = {vec3(tint.mean) / std::max(tint.mean.a, 1e-6F), tint.mean.a / static_cast<float>(tint.samples.size())};
  tint.spread = swap_change(tint, tint);
  if (tint.spread < 1e-4F) tint.samples.resize(1);
  return tint;
}

Pane pane_of(const geometry::MeshView& view, const dmat4& world, const Aabb& world_bounds) {
  const dmat3 turn = normal_matrix(world);
  dvec3 widest(0);
  for (size_t i = 0; i < std::min<size_t>(view.topology->triangles(), 64); ++i) {
    const dvec3 normal = turn * geometry::triangle_of(view, i).cross();
    if (glm::length(normal) > glm::length(widest)) widest = normal;
  }
  return {world_bounds.centre(), widest / std::max(glm::length(widest), 1e-300), glm::length(world_bounds.size())};
}

std::vector<std::pair<Id, Id>> find_layered(const std::vector<Pane>& panes) {
  const auto along = [&](Id pane) { return glm::dot(panes[pane].centre, dvec3(0.7, 0.2, 0.6)); };
  Ids order = all_ids(panes.size());
  std::ranges::stable_sort(order, {}, along);
  std::vector<std::pair<Id, Id>> pairs;
  for (size_t i = 0; i < order.size(); ++i) {
    const size_t end = std::min(order.size(), i + kMostCompared);
    for (size_t k = i + 1; k < end && along(order[k]) - along(order[i]) < panes[order[i]].size; ++k) {
      if (are_layered(panes[order[i]], panes[order[k]])) pairs.emplace_back(order[i], order[k]);
    }
  }
  return pairs;
}

}  // namespace

float swap_change(const Tint& a, const Tint& b) {
  float sum = 0;
  for (const vec4& first : a.samples) {
    for (const vec4& second : b.samples) sum += swap_change(first, second);
  }
  return sum / static_cast<float>(a.samples.size() * b.samples.size());
}

Glass measure_glass(const gltf::Document& document, const Survey& survey, Ids draws) {
  Glass glass{std::move(draws)};
  Shaders shaders(document);
  Numbering looks;
  std::vector<std::pair<const Draw*, const Shader*>> firsts;
  for (const Id id : glass.draws) {
    const Draw& draw = survey.draws[id];
    const Shader& shader = shaders.of(primitive_of(document, draw).material);
    const bool varies = shader.uv_sets != 0 || document.stream(primitive_of(document, draw), "COLOR_0");
    const auto [number, is_new] =
        looks.add(hash_of(reinterpret_cast<uintptr_t>(&shader), varies ? draw.geometry : kNone));
    if (is_new) firsts.emplace_back(&draw, &shader);
    glass.tint_of.push_back(number);
  }
  glass.tints.resize(firsts.size());
  parallel_for(firsts.size(), 1, [&](size_t i) {
    const auto [draw, shader] = firsts[i];
    glass.tints[i] = measure_tint(document, primitive_of(document, *draw), survey.topology_of(draw->geometry), *shader);
  });
  return glass;
}

std::vector<std::pair<Id, Id>> find_contrasting_layers(const gltf::Document& document, const Survey& survey,
                                                       const Glass& glass) {
  if (glass.tints.size() == 1 && glass.tints.front().spread < kPlainChange) return {};
  std::vector<Pane> panes;
  panes.reserve(glass.draws.size());
  for (const Id id : glass.draws) {
    const Draw& draw = survey.draws[id];
    const Geometry& shape = survey.geometries[draw.geometry];
    Aabb bounds;
    for (Id copy = 0; copy < draw.copies(); ++copy)
      bounds.add(transformed(shape.bounds, placement_of(document, survey, id, copy)));
    panes.push_back(
        pane_of({&survey.topology_of(draw.geometry), shape.positions}, survey.nodes[draw.node].world, bounds));
  }
  std::vector<std::pair<Id, Id>> pairs;
  for (const auto& [a, b] : find_layered(panes)) {
    if (swap_change(glass.tints[glass.tint_of[a]], glass.tints[glass.tint_of[b]]) >= kPlainChange)
      pairs.emplace_back(glass.draws[a], glass.draws[b]);
  }
  return pairs;
}

}  // namespace muster::scene
