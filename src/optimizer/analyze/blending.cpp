#include "optimizer/analyze/blending.hpp"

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
Hash hash_uv_bounds(const Input& input, const Surface& surface, Id part) {
  const Stream uvs = input.uvs(part, 0);
  const Rect bounds = uvs ? geometry::uv_bounds(input.topology(part), uvs) : Rect();
  const dvec4 cells = glm::round(dvec4(bounds.centre(), bounds.size()) * 64.0);
  return hash_of(surface.front, surface.two_sided, cells.x, cells.y, cells.z, cells.w);
}

std::vector<Hash> cluster_tints(const Input& input, const Surfaces& surfaces, const Glass& glass,
                                const Ids& open_parts) {
  std::vector<Hash> keys(input.part_count());
  const Ids open = ids_where(all_ids(glass.draws.size()),
                             [&](Id i) { return std::ranges::binary_search(open_parts, glass.draws[i]); });
  for (const Ids& alike : group_by(open, [&](Id i) { return surfaces.of(glass.draws[i]).features; })) {
    std::vector<std::vector<const Tint*>> clusters;
    for (const Ids& same : group_by(alike, [&](Id i) { return glass.tint_of[i]; })) {
      const Tint& tint = glass.tints[glass.tint_of[same.front()]];
      Hash key = 0;
      if (!tint.is_known) {
        key = hash_uv_bounds(input, surfaces.of(glass.draws[same.front()]), glass.draws[same.front()]);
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
      for (const Id i : same) keys[glass.draws[i]] = key;
    }
  }
  return keys;
}

}  // namespace

Blending analyze_blending(const Input& input, const Materials& materials, const Surfaces& surfaces, const Ids& open) {
  Ids parts = ids_where(all_ids(input.part_count()), [&](Id part) {
    return gltf::alpha_mode_of(materials.body_of(part)) == AlphaMode::blend && !input.topology(part).indices.empty();
  });
  if (parts.size() < 2) return {std::vector<Hash>(input.part_count())};
  const Glass glass = scene::measure_glass(input.document, input.survey, std::move(parts));
  Blending blending{cluster_tints(input, surfaces, glass, open)};
  for (const auto& [a, b] : scene::find_contrasting_layers(input.document, input.survey, glass))
    blending.layered.insert(blending.layered.end(), {a, b});
  return blending;
}

}  // namespace muster::optimizer
