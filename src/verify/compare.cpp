#include "verify/compare.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "gltf/extensions.hpp"
#include "gltf/references.hpp"
#include "verify/matching.hpp"
#include "verify/pictures.hpp"

namespace muster::check {
namespace {

using gltf::Document;

// Vertices and nodes placed over all clips; every key is visited if that fits.
constexpr size_t kPoseWork = 20'000'000;
constexpr size_t kFewestPoses = 12;

std::string clip_name(const Document& document, size_t clip) {
  const Json& name = document.animations[clip]["name"];
  return name.is_string() ? std::string(name.string()) : text("clip {}", clip);
}

/// Of the channels that change something other than a pose.
Hash other_channels(const Document& document, const Json& clip) {
  Hash sum = 0;
  for (const Json& channel : clip["channels"].items()) {
    const auto target = gltf::channel_target(channel);
    if (gltf::poses_a_node(channel)) continue;
    const Json& sampler = clip["samplers"].at(channel["sampler"].id());
    sum += hash_of(target ? target->tail : "", document.stream(sampler["input"].id()).hash(),
                   document.stream(sampler["output"].id()).hash());
  }
  return sum;
}

bool compare_clip_lists(const Document& before, const Document& after, Verdict& verdict) {
  if (before.animations.size() != after.animations.size()) {
    size_t first = 0;
    while (first < std::min(before.animations.size(), after.animations.size()) &&
           clip_name(before, first) == clip_name(after, first))
      ++first;
    add_difference(verdict, "clips", clip_name(first < before.animations.size() ? before : after, first),
                   text("there were {} clips and there are {}", before.animations.size(), after.animations.size()));
    return false;
  }
  for (size_t clip = 0; clip < before.animations.size(); ++clip) {
    const std::string name = clip_name(before, clip);
    if (name != clip_name(after, clip))
      add_difference(verdict, "clips", name, "it is now named " + clip_name(after, clip));
    if (other_channels(before, before.animations[clip]) != other_channels(after, after.animations[clip])) {
      add_difference(verdict, "clips", name, "it animates materials, lights, cameras or visibility differently");
    }
  }
  return true;
}

/// Keys and the moments between them, thinned evenly to `most`.
std::vector<double> moments(const Sides& sides, Id clip, size_t most) {
  std::vector<float> keys = sides.before.rig.key_times(clip);
  extend(keys, sides.after.rig.key_times(clip));
  std::ranges::sort(keys);
  keys.erase(std::unique(keys.begin(), keys.end()), keys.end());
  std::vector<double> times;
  const size_t all = keys.empty() ? 0 : 2 * keys.size() - 1;
  for (size_t i = 0, count = std::min(all, most); i < count; ++i) {
    const size_t at = count == all ? i : i * (all - 1) / (count - 1);
    times.push_back(at % 2 == 0 ? keys[at / 2] : glm::mix<double>(keys[at / 2], keys[at / 2 + 1], 0.4));
  }
  return times;
}

void compare_poses(const Sides& sides, Matching& matching, Verdict& verdict) {
  const Document& document = sides.before.document;
  const size_t clips = document.animations.size();
  if (matching.witnesses.empty()) return;
  const size_t most =
      std::max(kFewestPoses, kPoseWork / clips / (matching.witnesses.size() + 8 * document.nodes.size()));
  std::vector<std::pair<Id, double>> poses;
  for (Id clip = 0; clip < clips; ++clip) {
    for (const double time : moments(sides, clip, most)) poses.emplace_back(clip, time);
  }
  std::vector<Findings> findings(poses.size());
  parallel_for(poses.size(), 1, [&](size_t i) {
    const auto [clip, time] = poses[i];
    const Pose first = sides.before.rig.pose(clip, time);
    const Pose second = sides.after.rig.pose(clip, time);
    dmat4 matrix;
    for (const Witness& witness : matching.witnesses) {
      const Piece& a = sides.before.pieces[witness.before_piece];
      const Piece& b = sides.after.pieces[witness.after_piece];
      const double apart =
          glm::distance(place(a, witness.before_vertex, first, matrix), place(b, witness.after_vertex, second, matrix));
      if (!(apart > 2 * tolerance_between(a, b)) || findings[i].has(witness.before_piece, "pose")) continue;
      findings[i].add(witness.before_piece, "pose", sides.before.name(a),
                      text("in {} at {:.3g} s, a vertex is {:.3g} away", clip_name(document, clip), time, apart));
    }
  });
  for (Findings& found : findings) matching.findings.take(std::move(found));
  verdict.poses += poses.size();
}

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

void compare_fixtures(const Sides& sides, Findings& findings) {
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
      others.erase(found);
      continue;
    }
    findings.add(SIZE_MAX / 2 + fixture.node, "scene", sides.before.document.nodes[fixture.node].name,
                 text("this {} is gone, or has moved or changed", fixture.kind));
  }
}

}  // namespace

void add_difference(Verdict& verdict, std::string kind, std::string object, std::string detail) {
  add_verdict(verdict,
              {.difference_count = 1, .differences = {{{}, std::move(kind), std::move(object), std::move(detail)}}},
              {});
}

void add_verdict(Verdict& total, Verdict part, const std::string& file) {
  total.files += part.files;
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
  const bool same_clips = compare_clip_lists(before, after, verdict);
  for (Id scene = 0; scene < std::min(before.scenes.size(), after.scenes.size()); ++scene) {
    std::unique_ptr<Model> first;
    std::unique_ptr<Model> second;
    in_parallel([&] { first = std::make_unique<Model>(first_subject, scene); },
                [&] { second = std::make_unique<Model>(second_subject, scene); });
    const Sides sides{*first, *second, options};
    Matching matching = match_triangles(sides);
    if (same_clips) compare_poses(sides, matching, verdict);
    compare_fixtures(sides, matching.findings);
    matching.findings.report(verdict);
    verdict.triangles += matching.triangles;
    if (!options.pictures.empty() && scene == before.root["scene"].id(0))
      write_pictures(*first, *second, options.pictures / picture_stem);
  }
  return verdict;
}

}  // namespace muster::check
