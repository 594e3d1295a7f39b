#include "optimize/glass.hpp"

#include "base/parallel.hpp"
#include "geometry/charts.hpp"
#include "scene/tint.hpp"

namespace muster::optimizer {
namespace {

using scene::Tint;

constexpr size_t kMostCompared = 256;

/// The blended parts, with one tint for those of one material and geometry.
struct Glass {
  Ids parts;
  Ids tint_of;  ///< by member of `parts`
  std::vector<Tint> tints;
};

Glass measure_glass(const Job& job, Ids parts) {
  Glass glass{std::move(parts)};
  scene::Shaders shaders(job.document);
  Numbering looks;
  std::vector<std::pair<Id, const scene::Shader*>> firsts;
  for (const Id part : glass.parts) {
    const scene::Shader& shader = shaders.of(job.parts[part].material);
    const bool varies = shader.uv_sets != 0 || job.document.stream(job.primitive(part), "COLOR_0");
    const auto [number, is_new] =
        looks.add(hash_of(reinterpret_cast<uintptr_t>(&shader), varies ? job.parts[part].geometry : kNone));
    if (is_new) firsts.emplace_back(part, &shader);
    glass.tint_of.push_back(number);
  }
  glass.tints.resize(firsts.size());
  parallel_for(firsts.size(), 1, [&](size_t i) {
    const auto [part, shader] = firsts[i];
    glass.tints[i] = scene::measure_tint(job.document, job.primitive(part), job.topology(part), *shader);
  });
  return glass;
}

/// A part's own triangles are not sorted either, so a varied tint need match another only as well as it does itself.
bool can_share_a_draw(const Tint& a, const Tint& b) {
  return scene::swap_change(a.mean, b.mean) <=
         std::min(scene::kUnseenChange + std::min(a.spread, b.spread), scene::kPlainChange);
}

/// For texels that cannot be read: parts that show the same part of one image.
Hash hash_uv_bounds(const Job& job, Id part) {
  const Stream uvs = job.uvs(part, 0);
  const Rect bounds = uvs ? geometry::uv_bounds(job.topology(part), uvs) : Rect();
  const dvec4 cells = glm::round(dvec4(bounds.centre(), bounds.size()) * 64.0);
  return hash_of(job.surface(part).identity(), cells.x, cells.y, cells.z, cells.w);
}

void assign_tints(Job& job, const Glass& glass) {
  const Ids open =
      ids_where(all_ids(glass.parts.size()), [&](Id i) { return job.parts[glass.parts[i]].refusal == Reason::none; });
  for (const Ids& alike : group_by(open, [&](Id i) { return job.surface(glass.parts[i]).features; })) {
    std::vector<std::vector<const Tint*>> clusters;
    for (const Ids& same : group_by(alike, [&](Id i) { return glass.tint_of[i]; })) {
      const Tint& tint = glass.tints[glass.tint_of[same.front()]];
      Hash key = 0;
      if (!tint.is_known) {
        key = hash_uv_bounds(job, glass.parts[same.front()]);
      } else if (clusters.size() == kMostCompared) {
        key = hash_factor(glm::round(tint.mean * 128.0F));
      } else {
        auto cluster = std::ranges::find_if(clusters, [&](const std::vector<const Tint*>& members) {
          return std::ranges::all_of(members, [&](const Tint* member) { return can_share_a_draw(*member, tint); });
        });
        if (cluster == clusters.end()) cluster = clusters.emplace(cluster);
        if (cluster->size() < kMostCompared) cluster->push_back(&tint);
        key = 1 + static_cast<Hash>(cluster - clusters.begin());
      }
      for (const Id i : same) job.parts[glass.parts[i]].tint = key;
    }
  }
}

void refuse_layered(Job& job, const Glass& glass) {
  if (glass.tints.size() == 1 && glass.tints.front().spread < scene::kPlainChange) return;
  std::vector<scene::Pane> panes;
  panes.reserve(glass.parts.size());
  for (const Id part : glass.parts) {
    const geometry::Patch patch{&job.topology(part), job.survey.geometries[job.parts[part].geometry].positions};
    panes.push_back(scene::pane_of(patch, job.survey.nodes[job.draw(part).node].world, job.parts[part].world_bounds));
  }
  for (const auto& [a, b] : scene::find_layered(panes)) {
    if (scene::swap_change(glass.tints[glass.tint_of[a]], glass.tints[glass.tint_of[b]]) < scene::kPlainChange)
      continue;
    for (const Id part : {glass.parts[a], glass.parts[b]}) {
      if (job.parts[part].refusal == Reason::none) job.parts[part].refusal = Reason::stacked_glass;
    }
  }
}

}  // namespace

void separate_glass(Job& job) {
  Ids parts = ids_where(all_ids(job.parts.size()), [&](Id part) {
    return gltf::alpha_mode_of(job.document.material_body(job.parts[part].material)) == AlphaMode::blend &&
           !job.topology(part).indices.empty();
  });
  if (parts.size() < 2) return;
  const Glass glass = measure_glass(job, std::move(parts));
  assign_tints(job, glass);
  refuse_layered(job, glass);
}

}  // namespace muster::optimizer
