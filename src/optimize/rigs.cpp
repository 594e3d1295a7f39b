#include "optimize/rigs.hpp"

#include <algorithm>

#include "gltf/references.hpp"
#include "optimize/cost.hpp"

namespace muster::optimizer {
namespace {

// GPUs skin in floats, in world space.
constexpr double kFarthestMetres = 4000;
// Vertices are stored at rest, so the rounding of floats grows as a part does.
constexpr double kMostGrowth = 16;
// One joint stands still, and holds the bounds.
constexpr size_t kMostMovers = kMostJoints - 1;

bool is_even(const dvec3& scale) { return smallest(scale) >= 0 && largest(scale) <= 1.001 * smallest(scale); }

/// By node: whether all its motion is rigid, up to an even scale. Viewers skin normals wrongly under any other.
std::vector<bool> find_steady_nodes(const Job& job) {
  const gltf::Document& document = job.document;
  std::vector<bool> steady(document.nodes.size(), true);
  for (const Json& animation : document.animations) {
    for (const Json& channel : animation["channels"].items()) {
      const auto target = gltf::channel_target(channel);
      if (!target || target->kind != gltf::Kind::node || target->tail != "scale") continue;
      const Stream scales = document.stream(animation["samplers"].at(channel["sampler"].id())["output"].id());
      for (size_t i = 0; i < scales.count; ++i) steady[target->id] = steady[target->id] && is_even(scales.get<3>(i));
      steady[target->id] = steady[target->id] && !mirrors(document.nodes[target->id].matrix());
    }
  }
  const scene::MotionBounds motion(document, job.survey);
  for (const Id id : job.survey.order) {
    const scene::PlacedNode& node = job.survey.nodes[id];
    const std::optional<Trs> rest = decompose(node.world, 1e-4);
    steady[id] = steady[id] && (node.parent == kNone || steady[node.parent]) && rest &&
                 is_even(glm::abs(rest->scale)) && motion.largest_scale(id) <= kMostGrowth * std::abs(rest->scale.y);
  }
  return steady;
}

/// Parts that could share a skin, by the node that moves them; those that nothing moves come under kNone.
std::vector<std::vector<Ids>> list_candidates(const Job& job, const Ids& parts) {
  if (std::ranges::all_of(parts, [&](Id part) { return job.parts[part].frame.anchor == kNone; })) return {};
  const std::vector<bool> steady = find_steady_nodes(job);
  const Ids eligible = ids_where(parts, [&](Id id) {
    const Part& part = job.parts[id];
    const Surface& surface = job.surface(id);
    return !part.can_hide && !part.is_stacked && part.frame.skin == kNone &&
           (part.frame.anchor == kNone || steady[part.frame.anchor]) && !surface.has_volume &&
           !(surface.has_tangent_frame && mirrors(job.survey.nodes[job.draw(id).node].world)) &&
           !job.document.stream(job.primitive(id), "JOINTS_0") &&
           glm::length(part.world_bounds.centre()) < kFarthestMetres * job.units_per_metre;
  });
  const auto key = [&](Id id) {
    const Surface& surface = job.surface(id);
    return hash_of(job.parts[id].frame.scenes, job.parts[id].layout, job.parts[id].tint, surface.features,
                   surface.alpha_mode, surface.two_sided);
  };
  std::vector<std::vector<Ids>> candidates;
  for (const Ids& alike : group_by(eligible, key)) {
    std::vector<Ids> movers = group_by(alike, [&](Id id) { return job.parts[id].frame.anchor; });
    // Skinning a large, still scene would cost more than its draw.
    std::erase_if(movers, [&](const Ids& own) {
      size_t weight = 0;
      size_t bytes = 0;
      for (const Id id : own) {
        weight += job.parts[id].weight;
        bytes += job.parts[id].bytes * job.draw(id).copies();
      }
      return job.parts[own.front()].frame.anchor == kNone ? weight > cost::kDrawTriangles
                                                          : static_cast<double>(bytes) > 4 * cost::kDrawBytes;
    });
    if (movers.size() > 1) candidates.push_back(std::move(movers));
  }
  return candidates;
}

/// The node above all roots of a set of scenes.
Id common_root(Job& job, Id scenes) {
  if (job.document.foreign.has_single_root) return 0;
  job.common_roots.resize(job.survey.scene_sets.size(), kNone);
  if (job.common_roots[scenes] == kNone) job.common_roots[scenes] = append(job.document.nodes, gltf::Node());
  return job.common_roots[scenes];
}

}  // namespace

void form_rigs(Job& job) {
  Id rigs = 0;
  for (const std::vector<Ids>& movers : list_candidates(job, job.open_parts())) {
    for (size_t i = 0; i < movers.size(); ++i) {
      for (const Id id : movers[i]) {
        Part& part = job.parts[id];
        part.joint = std::exchange(part.frame.anchor, kNone);
        part.frame.rig = rigs + static_cast<Id>(i / kMostMovers);
        part.placement = job.survey.nodes[job.draw(id).node].world;
        part.mirrored = mirrors(part.placement);
        part.flipped = false;
      }
    }
    rigs += static_cast<Id>(movers.size() / kMostMovers) + 1;
  }
}

size_t draws_rigs_could_save(const Job& job, const std::vector<Batch>& batches) {
  Ids parts;
  for (const Batch& batch : batches) {
    if (batch.own_texture == Reason::none) extend(parts, batch.parts);
  }
  size_t saved = 0;
  for (const std::vector<Ids>& movers : list_candidates(job, parts))
    saved += movers.size() - (movers.size() + kMostMovers - 1) / kMostMovers;
  return saved;
}

RigSkin add_rig_skin(Job& job, const scene::MotionBounds& motion, const Batch& batch) {
  RigSkin rig;
  Numbering numbering;
  numbering.add(kNone);
  Ids nodes = {common_root(job, job.parts[batch.parts.front()].frame.scenes)};
  std::vector<glm::mat4> binds = {glm::mat4(1)};
  std::vector<std::pair<Id, Box>> boxes;
  for (const Id id : batch.parts) {
    const Part& part = job.parts[id];
    const auto [joint, is_new] = numbering.add(part.joint);
    rig.joints.push_back(joint);
    if (part.joint == kNone) continue;
    const dmat4 bind = glm::inverse(job.survey.nodes[part.joint].world);
    for (size_t copy = 0; copy < job.draw(id).copies(); ++copy) {
      boxes.emplace_back(part.joint, transformed(job.survey.geometries[part.geometry].bounds,
                                                 job.survey.place(bind * part.placement, job.draw(id), copy)));
    }
    if (!is_new) continue;
    nodes.push_back(part.joint);
    binds.emplace_back(bind)[3][3] = 1;
  }
  rig.bounds = motion.swept(boxes);
  const Id matrices =
      append(job.document.accessors, gltf::Accessor::over(Bytes::from(binds), {Component::f32, 4, 4}, binds.size()));
  rig.skin =
      append(job.document.skins, Json::object({{"joints", Json::array_of(nodes)}, {"inverseBindMatrices", matrices}}));
  return rig;
}

void add_common_roots(Job& job) {
  for (Id scenes = 0; scenes < job.common_roots.size(); ++scenes) {
    const Id root = job.common_roots[scenes];
    if (root == kNone) continue;
    const auto is_below = [&](const Json& node) {
      return node.id() < job.survey.nodes.size() && job.survey.nodes[node.id()].scenes == scenes;
    };
    for (const Id scene : job.survey.scene_sets[scenes]) {
      Json::Array& roots = job.document.scenes[scene].edit("nodes").edit_items();
      for (const Json& node : roots) {
        if (scene == job.survey.scene_sets[scenes].front() && is_below(node))
          job.document.nodes[root].children.push_back(node.id());
      }
      std::erase_if(roots, is_below);
      roots.emplace_back(root);
    }
  }
}

}  // namespace muster::optimizer
