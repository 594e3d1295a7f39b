#include "optimizer/plan/back_faces.hpp"

#include <algorithm>
#include <atomic>

#include "base/parallel.hpp"
#include "optimizer/plan/batch_key.hpp"

namespace muster::optimizer {
namespace {

// Past this many objects in a shell's box, it is taken to hold one.
constexpr size_t kMostOccupantsTried = 16;
constexpr size_t kMostSiblings = 64;

double volume_of(const Aabb& box) { return box.size().x * box.size().y * box.size().z; }

bool lets_light_through(const Surface& surface) {
  return std::ranges::any_of(surface.settings["extensions"].members(), [](const Json::Member& member) {
    return member.first.ends_with("transmission") || member.first.ends_with("volume");
  });
}

}  // namespace

BackFaceRemover::BackFaceRemover(PlannedParts& planned, const std::vector<Repeat>& repeats)
    : planned_(planned), repeats_(repeats) {
  if (!planned.input.options.single_side || std::ranges::none_of(planned.analysis.surfaces.all, &Surface::two_sided))
    return;
  std::vector<dvec3> points;
  Aabb scene;
  for (const Part& part : planned.analysis.hierarchy.parts) {
    points.push_back(part.world_bounds.centre());
    scene.add(part.world_bounds);
  }
  camera_nodes_ = ids_where(planned.input.survey.order,
                            [&](Id node) { return planned.input.document.nodes[node].camera != kNone; });
  for (const Id node : camera_nodes_) points.emplace_back(planned.input.survey.nodes[node].world[3]);
  occupants_ = std::make_unique<geometry::PointGrid>(std::move(points));
  scene_volume_ = volume_of(scene);
}

bool BackFaceRemover::is_candidate(Id part) const {
  if (!planned_.surface_id(part) || planned_.input.topology(part).corners != 3) return false;
  const Surface& surface = planned_.surface(part);
  return surface.alpha_mode == AlphaMode::opaque && surface.kept == Reason::none && !lets_light_through(surface);
}

/// A solid of several materials is closed only as a whole.
Ids BackFaceRemover::solid_parts_of_node(Id part) const {
  const Id first = part - planned_.input.draw(part).slot;
  const size_t count =
      planned_.input.document.meshes[planned_.input.document.nodes[planned_.input.draw(part).node].mesh]
          .primitives.size();
  Ids parts;
  for (Id sibling = first; count <= kMostSiblings && sibling < first + count; ++sibling) {
    if (is_candidate(sibling)) parts.push_back(sibling);
  }
  return parts;
}

std::vector<geometry::MeshView> BackFaceRemover::views_of(const Ids& parts) const {
  std::vector<geometry::MeshView> views;
  views.reserve(parts.size());
  for (const Id part : parts) views.push_back(planned_.input.view(part));
  return views;
}

bool BackFaceRemover::is_closed(const Ids& parts) const {
  const std::vector<geometry::MeshView> views = views_of(parts);
  if (planned_.input.options.single_side_openness.value_or(0) == 0 && !geometry::edges_may_pair(views)) return false;
  const geometry::Shell shell = geometry::measure_shell(views);
  return shell.faces_outward && shell.unpaired_edges == shell.border_edges &&
         shell.openness() <= planned_.input.options.single_side_openness.value_or(0);
}

bool BackFaceRemover::holds_something(const Ids& parts) const {
  const scene::Draw& draw = planned_.input.draw(parts.front());
  Aabb local;
  for (const Id part : parts) local.add(planned_.input.geometry(part).bounds);
  const dmat4 base =
      planned_.space(parts.front()).skin == kNone ? planned_.input.survey.nodes[draw.node].world : dmat4(1);
  for (size_t copy = 0; copy < draw.copies(); ++copy) {
    const dmat4 world = planned_.input.survey.place(base, draw, copy);
    const Aabb box = transformed(local, world);
    size_t tried = 0;
    const bool holds = occupants_->any_inside(box, [&](Id other) {
      const bool is_camera = other >= planned_.size();
      const Aabb& extent = is_camera ? box : planned_.part(other).world_bounds;
      // Furniture stands on the floor, and may poke a little way through it.
      const dvec3 slack = 0.02 * box.size();
      if (!is_camera && (planned_.input.draw(other).node == draw.node || extent.empty() ||
                         !Aabb{box.low - slack, box.high + slack}.contains(extent)))
        return false;
      const dvec3 point = is_camera
                              ? dvec3(planned_.input.survey.nodes[camera_nodes_[other - planned_.size()]].world[3])
                              : extent.centre();
      return ++tried > kMostOccupantsTried ||
             geometry::encloses(views_of(parts), transform_point(glm::inverse(world), point));
    });
    if (holds) return true;
  }
  return false;
}

/// `last_closed` remembers a shape that was found closed, since a batch is often one shape over and over.
BackFaceRemover::Verdict BackFaceRemover::judge(Id part, Hash& last_closed) const {
  if (!is_candidate(part)) return Verdict::seen;
  Ids shell = {part};
  const Hash shape = Hash{repeats_[planned_.input.draw(part).geometry].shape} + 1;
  if (shape == last_closed || is_closed(shell)) {
    last_closed = shape;
  } else if (shell = solid_parts_of_node(part); shell.size() < 2 || !is_closed(shell)) {
    return Verdict::seen;
  }
  if (holds_something(shell)) return Verdict::seen;
  Aabb bounds;
  for (const Id member : shell) bounds.add(planned_.part(member).world_bounds);
  const bool is_lone = planned_.input.draw(part).copies() == 1 && volume_of(bounds) > scene_volume_ / 2;
  return is_lone && !planned_.input.options.single_side_openness ? Verdict::lone : Verdict::hidden;
}

void BackFaceRemover::convert_where_all_qualify(const std::vector<const Ids*>& sets) {
  std::vector<Verdict> verdicts(sets.size(), Verdict::hidden);
  parallel_for(sets.size(), 1, [&](size_t i) {
    const Ids& parts = *sets[i];
    std::atomic<bool> is_seen = false;
    std::atomic<bool> is_lone = false;
    parallel_ranges(parts.size(), 256, [&](size_t begin, size_t end) {
      Hash last_closed = 0;
      for (size_t k = begin; k < end && !is_seen; ++k) {
        const Verdict verdict = judge(parts[k], last_closed);
        if (verdict != Verdict::hidden) (verdict == Verdict::seen ? is_seen : is_lone) = true;
      }
    });
    verdicts[i] = is_seen ? Verdict::seen : is_lone ? Verdict::lone : Verdict::hidden;
  });
  for (size_t i = 0; i < sets.size(); ++i) {
    spared_ = spared_ || verdicts[i] == Verdict::lone;
    if (verdicts[i] != Verdict::hidden) continue;
    for (const Id id : *sets[i]) {
      PartPlan& part = planned_[id];
      part.is_two_sided = false;
      part.material = planned_.materials.edited(part.material, MaterialEdit::make_one_sided);
      triangles_ += planned_.part(id).weight;
    }
  }
}

void BackFaceRemover::convert_to_join() {
  if (!occupants_ || std::ranges::all_of(planned_.analysis.surfaces.all, &Surface::two_sided)) return;
  std::vector<Ids> joiners;
  for (const Ids& alike :
       group_by(planned_.open(), [&](Id part) { return BatchKey(planned_, part).without(Trait::sides).hash(); })) {
    if (planned_.surface(alike.front()).alpha_mode != AlphaMode::opaque) continue;
    std::vector<Ids> halves = group_by(alike, [&](Id part) { return planned_[part].is_two_sided; });
    if (halves.size() < 2 ||
        planned_.cells(alike).size() > planned_.cells(halves[0]).size() + planned_.cells(halves[1]).size())
      continue;
    joiners.push_back(std::move(halves[planned_[halves[0].front()].is_two_sided ? 0 : 1]));
  }
  std::vector<const Ids*> sets;
  sets.reserve(joiners.size());
  for (const Ids& parts : joiners) sets.push_back(&parts);
  convert_where_all_qualify(sets);
}

void BackFaceRemover::convert_batches(const std::vector<Batch>& batches) {
  std::vector<const Ids*> sets;
  for (const Batch& batch : batches) {
    if (occupants_ && planned_[batch.parts.front()].is_two_sided) sets.push_back(&batch.parts);
  }
  convert_where_all_qualify(sets);
}

}  // namespace muster::optimizer
