#include "verifier/compare.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "gltf/extensions.hpp"
#include "image/ktx2/ktx2.hpp"
#include "scene/allowances.hpp"
#include "scene/image_roles.hpp"
#include "scene/palettes.hpp"
#include "verifier/clips.hpp"
#include "verifier/extensions.hpp"
#include "verifier/order.hpp"
#include "verifier/pictures.hpp"

namespace muster::verifier {
namespace {

using gltf::Document;

constexpr size_t kMostProbes = 8;
constexpr float kQualityForAnotherTolerance = 32;

struct Fixture {
  const char* kind;
  Id node;
};

/// Cameras, lights and named markers: what a scene holds besides triangles.
std::multimap<Hash, Fixture> fixtures_of(const Model& model, bool any_node_is_marker) {
  const Document& document = model.document;
  std::multimap<Hash, Fixture> fixtures;
  const Json& lights = gltf::extension(document.root, "KHR_lights_punctual")["lights"];
  for (const Id id : model.nodes) {
    const gltf::Node& node = document.nodes[id];
    const Json& light = gltf::extension(node.rest, "KHR_lights_punctual")["light"];
    if (node.camera != kNone)
      fixtures.emplace(hash_of("camera", document.cameras[node.camera]["type"].hash()), Fixture{"camera", id});
    if (light.is_integer())
      fixtures.emplace(hash_of("light", lights.at(light.id())["type"].hash()), Fixture{"light", id});
    const bool is_marker = any_node_is_marker || (node.mesh == kNone && node.children.empty());
    if (is_marker && !node.name.empty())
      fixtures.emplace(hash_of(node.name, node.rest["extras"].hash()), Fixture{"marker", id});
  }
  return fixtures;
}

/// Returns the nodes that were paired.
std::vector<std::pair<Id, Id>> compare_fixtures(const Sides& sides, Findings& findings) {
  std::vector<std::pair<Id, Id>> pairs;
  std::multimap<Hash, Fixture> others = fixtures_of(sides.after, true);
  for (const auto& [key, fixture] : fixtures_of(sides.before, false)) {
    if (!sides.options.picking && std::string_view(fixture.kind) == "marker") continue;
    const dmat4& world = sides.before.rest.worlds[fixture.node];
    const auto [first, last] = others.equal_range(key);
    const auto found = std::find_if(first, last, [&](const auto& other) {
      const dmat4 change = sides.after.rest.worlds[other.second.node] - world;
      return glm::length(change[3]) <= 1e-3 && largest(axis_scales(change)) <= 1e-3 * largest(axis_scales(world));
    });
    if (found != last) {
      pairs.emplace_back(fixture.node, found->second.node);
      others.erase(found);
      continue;
    }
    findings.add(SIZE_MAX / 2 + fixture.node, "scene", sides.before.document.nodes[fixture.node].name,
                 text("this {} is gone, or has moved or changed", fixture.kind));
  }
  return pairs;
}

/// Triangles that coincide at rest may have taken each other's partners, so a pose in which partners part is given to
/// the matching, which starts again. If that does not end in a clean result, the first one stands.
Matching match_in_every_pose(Sides& sides, Partners& partners, Verdict& verdict) {
  Matching matching = match_triangles(sides, partners);
  Motion motion = compare_poses(sides, matching.witnesses);
  verdict.poses += motion.poses;
  std::optional<std::pair<Pose, Pose>> parting = std::move(motion.first_parting);
  while (parting && matching.findings.empty() && sides.probes.size() < kMostProbes) {
    sides.probes.push_back(std::move(*parting));
    const Matching again = match_triangles(sides, partners);
    if (!again.findings.empty()) break;
    Motion retried = compare_poses(sides, again.witnesses);
    parting = std::move(retried.first_parting);
    if (!parting) motion.findings = std::move(retried.findings);
  }
  matching.findings.take(std::move(motion.findings));
  return matching;
}

}  // namespace

void add_difference(Verdict& verdict, std::string kind, std::string object, std::string detail) {
  add_verdict(verdict,
              {.difference_count = 1, .differences = {{{}, std::move(kind), std::move(object), std::move(detail)}}},
              {});
}

void add_verdict(Verdict& total, Verdict part, const std::string& file) {
  total.files += part.files;
  total.allowed = std::max(total.allowed, part.allowed);
  total.triangles += part.triangles;
  total.poses += part.poses;
  total.difference_count += part.difference_count;
  for (Difference& difference : part.differences) {
    if (!file.empty()) difference.file = file;
    if (total.differences.size() < kDifferencesShown) total.differences.push_back(std::move(difference));
  }
}

Verdict compare(const Subject& first_subject, const Subject& second_subject, const VerifyOptions& options,
                const std::string& picture_stem) {
  const Document& before = first_subject.document;
  const Document& after = second_subject.document;
  Verdict verdict{.files = 1};
  if (before.scenes.size() != after.scenes.size()) {
    add_difference(verdict, "scene", {},
                   text("there were {} scenes and there are {}", before.scenes.size(), after.scenes.size()));
  } else if (before.root["scene"].id(0) != after.root["scene"].id(0)) {
    add_difference(verdict, "scene", {}, "another scene is the default");
  }
  if (gltf::extension(before.root, "CESIUM_RTC").hash() != gltf::extension(after.root, "CESIUM_RTC").hash()) {
    add_difference(verdict, "scene", {}, "CESIUM_RTC, which places the whole model, is gone or has changed");
  }
  compare_extensions(before, after, verdict);
  compare_declarations(before, after, verdict);
  const scene::Survey survey = scene::survey(before);
  const scene::Allowances allowances = scene::read_allowances(after);
  verdict.allowed = allowances.describe();
  const int quality = std::min(allowances.texture_quality.value_or(image::kFullQuality),
                               allowances.has_etc1s ? image::ktx2::kUsualEtc1sQuality : image::kFullQuality);
  const TextureRules textures{
      scene::find_palettes(before, survey, allowances.texture_quality || allowances.max_texture_size),
      1 + static_cast<float>(image::kFullQuality - quality) / kQualityForAnotherTolerance};
  Subject resized_subject = first_subject;
  if (allowances.max_texture_size)
    resized_subject.resizes =
        scene::find_resizes(before, scene::find_image_roles(before, textures.palettes), *allowances.max_texture_size);
  std::optional<OrderCheck> order;
  const bool same_clips = compare_clip_lists(before, after, verdict);
  for (Id scene = 0; scene < std::min(before.scenes.size(), after.scenes.size()); ++scene) {
    std::unique_ptr<Model> first;
    std::unique_ptr<Model> second;
    in_parallel([&] { first = std::make_unique<Model>(resized_subject, scene); },
                [&] { second = std::make_unique<Model>(second_subject, scene); });
    second->limit_grown_slack();
    if (allowances.vertices) second->set_slack(*allowances.vertices);
    Sides sides{*first, *second, options, textures, allowances};
    if (!order) order.emplace(before, survey, after, first_subject.is_tile, second->widest_slack);
    Partners partners = order->ask(*first);
    Matching matching = same_clips ? match_in_every_pose(sides, partners, verdict) : match_triangles(sides, partners);
    order->compare(sides, partners, matching.findings);
    const std::vector<std::pair<Id, Id>> fixtures = compare_fixtures(sides, matching.findings);
    if (same_clips) compare_fixture_motion(sides, fixtures, matching.findings);
    matching.findings.report(verdict);
    verdict.triangles += matching.triangles;
    if (!options.pictures.empty() && scene == before.root["scene"].id(0))
      write_pictures(*first, *second, options.pictures / picture_stem);
  }
  return verdict;
}

}  // namespace muster::verifier
