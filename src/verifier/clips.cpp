#include "verifier/clips.hpp"

#include <algorithm>
#include <map>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "gltf/references.hpp"
#include "verifier/compare.hpp"

namespace muster::verifier {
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

/// By piece of AFTER: for one that was rigid and is skinned, the box that viewers cull it by, in its node's space. They
/// take that from all the vertices of its primitive at rest.
std::vector<Aabb> find_culling_boxes(const Sides& sides, const std::vector<Witness>& witnesses) {
  std::vector<Aabb> boxes(sides.after.pieces.size());
  std::map<std::pair<Id, const PrimitiveData*>, Aabb> known;
  for (const Witness& witness : witnesses) {
    const Piece& piece = sides.after.pieces[witness.after_piece];
    if (!boxes[witness.after_piece].empty() || sides.before.pieces[witness.before_piece].deforms ||
        !piece.source->deformer.has_skin(sides.after.document.nodes[piece.node]))
      continue;
    Aabb& box = known[{piece.node, piece.source}];
    if (box.empty()) {
      const dmat4 to_node = glm::inverse(sides.after.still.worlds[piece.node]);
      for (Id vertex = 0; vertex < piece.source->positions.count; ++vertex)
        box.add(transform_point(to_node, place(piece, vertex, sides.after.still)));
    }
    boxes[witness.after_piece] = box;
  }
  return boxes;
}

/// The node whose transform alone places a vertex; kNone if it is blended or morphed.
Id driver_of(const Model& model, const Piece& piece, Id vertex) {
  if (!piece.deforms) return piece.node;
  if (piece.source->deformer.has_morphs()) return kNone;
  const Id joint = piece.source->deformer.sole_joint(vertex);
  return joint == kNone ? kNone : model.document.skins[model.document.nodes[piece.node].skin]["joints"].at(joint).id();
}

Id driver_of(const Model& model, const Piece& piece, const Corners& vertices) {
  const Id first = driver_of(model, piece, vertices[0]);
  return std::ranges::all_of(
             vertices, [&](Id vertex) { return vertex == vertices[0] || driver_of(model, piece, vertex) == first; })
             ? first
             : kNone;
}

/// Witnesses that the same two nodes place.
struct Followers {
  std::array<Id, 2> drivers;
  Ids witnesses;
};

std::vector<Followers> group_by_drivers(const Sides& sides, const std::vector<Witness>& witnesses) {
  std::vector<Followers> groups;
  Numbering numbers;
  for (Id i = 0; i < witnesses.size(); ++i) {
    const Witness& witness = witnesses[i];
    const std::array drivers = {
        driver_of(sides.before, sides.before.pieces[witness.before_piece], witness.before_vertex),
        driver_of(sides.after, sides.after.pieces[witness.after_piece], witness.after_vertices)};
    const auto [number, is_new] = numbers.add(hash_of(drivers[0], drivers[1]));
    if (is_new) groups.push_back({drivers});
    groups[number].witnesses.push_back(i);
  }
  return groups;
}

/// The witnesses that may not be where they were matched.
Ids find_moved(const Sides& sides, const std::vector<Followers>& groups, const Pose& first, const Pose& second) {
  const auto is_at_rest = [](const Model& model, const Pose& pose, Id node) {
    return node != kNone && pose.worlds[node] == model.rest.worlds[node];
  };
  Ids moved;
  for (const auto& [drivers, witnesses] : groups) {
    if (!is_at_rest(sides.before, first, drivers[0]) || !is_at_rest(sides.after, second, drivers[1]))
      extend(moved, witnesses);
  }
  return moved;
}

/// How far a point in the world is outside a box in a node's space.
double distance_outside(const Aabb& box, const dmat4& world, const dvec3& point) {
  const dvec3 local = transform_point(glm::inverse(world), point);
  return glm::length(dmat3(world) * (local - glm::clamp(local, box.low, box.high)));
}

}  // namespace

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

void compare_fixture_motion(const Sides& sides, const std::vector<std::pair<Id, Id>>& nodes, Findings& findings) {
  const Document& document = sides.before.document;
  const Ids moving = ids_where(all_ids(nodes.size()), [&](Id i) {
    return sides.before.rig.moves(nodes[i].first) || sides.after.rig.moves(nodes[i].second);
  });
  for (Id clip = 0; !moving.empty() && clip < document.animations.size(); ++clip) {
    for (const double time :
         moments(sides, clip,
                 std::max(kFewestPoses, kPoseWork / 64 / document.animations.size() / document.nodes.size()))) {
      const Pose first = sides.before.rig.pose(clip, time);
      const Pose second = sides.after.rig.pose(clip, time);
      for (const Id i : moving) {
        const dmat4& world = first.worlds[nodes[i].first];
        const dmat4 change = second.worlds[nodes[i].second] - world;
        const gltf::Node& node = document.nodes[nodes[i].first];
        const bool is_aimed = node.camera != kNone || node.rest["extensions"].has("KHR_lights_punctual");
        if (glm::length(change[3]) > 2e-3 + sides.allowances.motion.value_or(0) ||
            (is_aimed && largest(axis_scales(change)) > 2e-3 * largest(axis_scales(world))))
          findings.add(SIZE_MAX / 2 + nodes[i].first, "pose", node.name,
                       text("in {} at {:.3g} s, this node is elsewhere", clip_name(document, clip), time));
      }
    }
  }
}

Motion compare_poses(const Sides& sides, const std::vector<Witness>& witnesses) {
  const Document& document = sides.before.document;
  const size_t clips = document.animations.size();
  if (witnesses.empty()) return {};
  const size_t most = std::max(kFewestPoses, kPoseWork / clips / (witnesses.size() + 8 * document.nodes.size()));
  std::vector<std::pair<Id, double>> poses;
  if (sides.before.still.worlds != sides.before.rest.worlds) poses.emplace_back(kNone, 0);
  for (Id clip = 0; clip < clips; ++clip) {
    for (const double time : moments(sides, clip, most)) poses.emplace_back(clip, time);
  }
  const auto poses_at = [&](size_t i) {
    const auto [clip, time] = poses[i];
    return std::pair(sides.before.rig.pose(clip, time), sides.after.rig.pose(clip, time));
  };
  const std::vector<Aabb> boxes = find_culling_boxes(sides, witnesses);
  const std::vector<Followers> groups = group_by_drivers(sides, witnesses);
  std::vector<Findings> findings(poses.size());
  std::vector<uint8_t> has_parting(poses.size());
  parallel_for(poses.size(), 1, [&](size_t i) {
    const auto [first, second] = poses_at(i);
    for (const Id moved : find_moved(sides, groups, first, second)) {
      const Witness& witness = witnesses[moved];
      const Piece& a = sides.before.pieces[witness.before_piece];
      const Piece& b = sides.after.pieces[witness.after_piece];
      const auto note = [&](const char* kind, double distance, std::string_view where) {
        if (!(distance > pose_tolerance(sides, a, b, witness.is_paired))) return false;
        if (findings[i].has(witness.before_piece, kind)) return true;
        const auto [clip, time] = poses[i];
        const std::string when = clip == kNone ? "at rest" : text("in {} at {:.3g} s", clip_name(document, clip), time);
        findings[i].add(witness.before_piece, kind, sides.before.name(a),
                        text("{}, a vertex is {:.3g} {}", when, distance, where));
        return true;
      };
      const dvec3 point = place(b, witness.after_vertices, witness.weights, second);
      if (note("pose", glm::distance(place(a, witness.before_vertex, first), point), "away")) has_parting[i] = 1;
      if (const Aabb& box = boxes[witness.after_piece]; !box.empty())
        note("bounds", distance_outside(box, second.worlds[b.node], point), "outside the bounds of its skin at rest");
    }
  });
  Motion motion{.poses = poses.size()};
  for (size_t i = 0; i < poses.size(); ++i) {
    if (has_parting[i] != 0 && !motion.first_parting) motion.first_parting = poses_at(i);
    motion.findings.take(std::move(findings[i]));
  }
  return motion;
}

}  // namespace muster::verifier
