#include "optimizer/self_check.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "gltf/extensions.hpp"
#include "scene/census.hpp"

namespace muster::optimizer {
namespace {

[[noreturn]] void fail_check(const std::string& what) {
  throw CheckFailure("the result failed its check: " + what, "nothing was written; please report this fault in muster");
}

void check_ids(const gltf::Document& document, const scene::Survey& survey, Id table, size_t objects) {
  std::vector<uint8_t> seen(objects);
  const auto mark = [&](const Json& features, const auto& stream_named) {
    for (const Json& set : features["featureIds"].items()) {
      if (set["propertyTable"] != Json(table)) continue;
      const Stream ids = stream_named("_FEATURE_ID_" + set["attribute"].dump());
      for (size_t i = 0; i < ids.count; ++i) {
        const size_t id = ids.format.component == Component::f32 ? static_cast<size_t>(ids.get<1>(i).x) : ids.index(i);
        if (id >= objects) fail_check(text("feature id {} has no object", id));
        seen[id] = 1;
      }
    }
  };
  for (const scene::Draw& draw : survey.draws) {
    const gltf::Primitive& primitive = scene::primitive_of(document, draw);
    const Json& node = document.nodes[draw.node].rest;
    mark(gltf::extension(primitive.rest, gltf::kMeshFeatures),
         [&](const std::string& name) { return document.stream(primitive, name); });
    mark(gltf::extension(node, gltf::kInstanceFeatures), [&](const std::string& name) {
      return document.stream(gltf::extension(node, gltf::kInstancing)["attributes"][name].id());
    });
  }
  if (const auto missing = std::ranges::count(seen, 0); missing > 0)
    fail_check(text("{} objects have no feature id", missing));
}

}  // namespace

Invariants measure_invariants(const Analysis& analysis) {
  const Counts counts = scene::count(analysis.input.document, analysis.input.survey);
  const Aabb bounds = scene::world_bounds(analysis.input.document, analysis.input.survey);
  return {counts.draws, counts.triangles, bounds, 1e-3 * analysis.units_per_metre + 2e-5 * glm::length(bounds.size())};
}

Counts check_result(const gltf::Document& result, const Invariants& before, const Identities& identities) {
  const scene::Survey survey = scene::survey(result);
  const Counts counts = scene::count(result, survey);
  if (counts.draws > before.draws) fail_check(text("draws rose from {} to {}", before.draws, counts.draws));
  if (counts.triangles != before.triangles)
    fail_check(text("{} triangles became {}", before.triangles, counts.triangles));
  const Aabb bounds = scene::world_bounds(result, survey);
  const double moved =
      std::max(largest(glm::abs(bounds.low - before.bounds.low)), largest(glm::abs(bounds.high - before.bounds.high)));
  if (!(moved <= before.tolerance)) fail_check(text("the bounds moved by {:.3g}", moved));
  for (const auto& [table, objects] : identities.object_counts) check_ids(result, survey, table, objects);
  return counts;
}

}  // namespace muster::optimizer
