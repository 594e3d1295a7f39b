#include "optimizer/plan/rigid_skins.hpp"

#include <algorithm>

#include "gltf/references.hpp"
#include "optimizer/cost.hpp"
#include "optimizer/plan/batch_key.hpp"
#include "scene/motion.hpp"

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
std::vector<bool> find_steady_nodes(const PlannedParts& planned) {
  const gltf::Document& document = planned.input.document;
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
  const scene::MotionBounds motion(document, planned.input.survey);
  for (const Id id : planned.input.survey.order) {
    const scene::PlacedNode& node = planned.input.survey.nodes[id];
    const std::optional<Trs> rest = decompose(node.world, 1e-4);
    steady[id] = steady[id] && (node.parent == kNone || steady[node.parent]) && rest &&
                 is_even(glm::abs(rest->scale)) && motion.largest_scale(id) <= kMostGrowth * std::abs(rest->scale.y);
  }
  return steady;
}

Hash skin_key(const PlannedParts& planned, Id part) {
  return BatchKey(planned, part).without(Trait::anchor).without(Trait::mirror).hash();
}

/// By part: whether it lies on another that moves with it, and that could not be in its skin.
std::vector<bool> find_tied_parts(const PlannedParts& planned) {
  std::vector<bool> is_tied(planned.size());
  for (const auto& [under, over, is_exact] : planned.analysis.stacks.overlaps) {
    const bool are_open = planned[under].refusal == Reason::none && planned[over].refusal == Reason::none;
    if (!are_open ||
        (planned.space(under) == planned.space(over) && skin_key(planned, under) != skin_key(planned, over)))
      is_tied[under] = is_tied[over] = true;
  }
  return is_tied;
}

/// What the parts of one mover add to the file by joining a skin: joints, weights, and copies of what they share.
double bytes_to_skin(const PlannedParts& planned, const Ids& parts, const Ids& geometry_users) {
  double bytes = 0;
  for (const Id id : parts) {
    const double users = geometry_users[planned.input.draw(id).geometry];
    bytes +=
        planned.filler_bytes(id, cost::kSkinBytes + cost::kIdBytes) + planned.merged_bytes(id) * (users - 1) / users;
  }
  return bytes;
}

/// Parts that could share a skin, by the node that moves them; those that nothing moves come under kNone.
std::vector<std::vector<Ids>> list_candidates(const PlannedParts& planned, const Ids& parts) {
  if (std::ranges::all_of(parts, [&](Id part) { return planned.space(part).anchor == kNone; })) return {};
  const std::vector<bool> steady = find_steady_nodes(planned);
  const std::vector<bool> is_tied = find_tied_parts(planned);
  const Ids eligible = ids_where(parts, [&](Id id) {
    const PartPlan& part = planned[id];
    const Surface& surface = planned.surface(id);
    return !planned.part(id).can_hide && !is_tied[id] && part.placement.space.skin == kNone &&
           (part.placement.space.anchor == kNone || steady[part.placement.space.anchor]) && !surface.has_volume &&
           !(surface.has_tangent_frame && mirrors(planned.input.survey.nodes[planned.input.draw(id).node].world)) &&
           !planned.input.document.stream(planned.input.primitive(id), "JOINTS_0") &&
           glm::length(planned.part(id).world_bounds.centre()) < kFarthestMetres * planned.analysis.units_per_metre;
  });
  std::vector<std::vector<Ids>> candidates;
  for (const Ids& alike : group_by(eligible, [&](Id id) { return skin_key(planned, id); })) {
    std::vector<Ids> movers = group_by(alike, [&](Id id) { return planned.space(id).anchor; });
    // Skinning a large, still scene would cost the GPU more than its draw.
    std::erase_if(movers, [&](const Ids& own) {
      size_t weight = 0;
      for (const Id id : own) weight += planned.part(id).weight;
      return planned.space(own.front()).anchor == kNone && weight > cost::kDrawTriangles;
    });
    if (movers.size() > 1) candidates.push_back(std::move(movers));
  }
  return candidates;
}

}  // namespace

void form_rigid_skins(PlannedParts& planned) {
  Ids geometry_users(planned.input.survey.geometries.size());
  for (const scene::Draw& draw : planned.input.survey.draws)
    geometry_users[draw.geometry] += static_cast<Id>(draw.copies());
  std::vector<bool> overlaps(planned.size());
  for (const Overlap& overlap : planned.analysis.stacks.overlaps)
    overlaps[overlap.under] = overlaps[overlap.over] = true;
  double room = planned.was_optimized()
                    ? 0
                    : planned.prices.most_bytes - static_cast<double>(planned.input.document.source_bytes);
  Id skins = 0;
  for (std::vector<Ids>& movers : list_candidates(planned, planned.open())) {
    std::erase_if(movers, [&](const Ids& own) {
      const double bytes = bytes_to_skin(planned, own, geometry_users);
      const bool pays = bytes <= std::min(planned.prices.draw_bytes, room);
      if (pays) room -= bytes;
      if (!pays) planned[own.front()].asking_price = bytes;
      return !pays;
    });
    if (movers.size() < 2) continue;
    // Parts that coincide keep their order only within one skin.
    std::ranges::stable_partition(
        movers, [&](const Ids& own) { return std::ranges::any_of(own, [&](Id id) { return overlaps[id]; }); });
    for (size_t i = 0; i < movers.size(); ++i) {
      for (const Id id : movers[i]) {
        PartPlan& part = planned[id];
        part.placement.joint = std::exchange(part.placement.space.anchor, kNone);
        part.placement.space.rigid_skin = skins + static_cast<Id>(i / kMostMovers);
        part.placement.matrix = planned.input.survey.nodes[planned.input.draw(id).node].world;
        part.placement.is_mirrored = mirrors(part.placement.matrix);
        part.placement.keeps_mirror = false;
      }
    }
    skins += static_cast<Id>(movers.size() / kMostMovers) + 1;
  }
}

void undo_needless_skins(PlannedParts& planned, const std::vector<Batch>& batches) {
  for (const Batch& batch : batches) {
    const auto source = [&](Id id) -> const Placement& { return planned.part(id).placement; };
    const Id first = batch.parts.front();
    const auto is_like_first = [&](Id id) {
      return source(id).space == source(first).space && !planned.layout(id).keeps_mirror && !planned[id].is_stacked;
    };
    if (planned.space(first).rigid_skin == kNone || !std::ranges::all_of(batch.parts, is_like_first)) continue;
    for (const Id id : batch.parts) planned[id].placement = source(id);
  }
}

size_t draws_skins_could_save(const PlannedParts& planned, const std::vector<Batch>& batches) {
  Ids parts;
  for (const Batch& batch : batches) {
    if (batch.own_texture == Reason::none) extend(parts, batch.parts);
  }
  size_t saved = 0;
  for (const std::vector<Ids>& movers : list_candidates(planned, parts))
    saved += movers.size() - (movers.size() + kMostMovers - 1) / kMostMovers;
  return saved;
}

}  // namespace muster::optimizer
