#include "optimize/glass.hpp"

#include "geometry/charts.hpp"
#include "scene/tint.hpp"

namespace muster::optimizer {
namespace {

using scene::Glass;
using scene::Tint;

constexpr size_t kMostCompared = 256;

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
      ids_where(all_ids(glass.draws.size()), [&](Id i) { return job.parts[glass.draws[i]].refusal == Reason::none; });
  for (const Ids& alike : group_by(open, [&](Id i) { return job.surface(glass.draws[i]).features; })) {
    std::vector<std::vector<const Tint*>> clusters;
    for (const Ids& same : group_by(alike, [&](Id i) { return glass.tint_of[i]; })) {
      const Tint& tint = glass.tints[glass.tint_of[same.front()]];
      Hash key = 0;
      if (!tint.is_known) {
        key = hash_uv_bounds(job, glass.draws[same.front()]);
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
      for (const Id i : same) job.parts[glass.draws[i]].tint = key;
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
  const Glass glass = scene::measure_glass(job.document, job.survey, std::move(parts),
                                           [&](Id part) { return job.parts[part].material; });
  assign_tints(job, glass);
  for (const auto& [a, b] : scene::find_contrasting_layers(job.document, job.survey, glass)) {
    for (const Id part : {a, b}) {
      if (job.parts[part].refusal == Reason::none) job.parts[part].refusal = Reason::stacked_glass;
    }
  }
}

}  // namespace muster::optimizer
