#include "optimize/sides.hpp"

#include <algorithm>
#include <atomic>

#include "base/parallel.hpp"

namespace muster::optimizer {
namespace {

// Past this many objects in a shell's box, it is taken to hold one.
constexpr size_t kMostOccupantsTried = 16;
constexpr size_t kMostSiblings = 64;

double volume_of(const Box& box) { return box.size().x * box.size().y * box.size().z; }

bool lets_light_through(const Surface& surface) {
  return std::ranges::any_of(surface.residue["extensions"].members(), [](const Json::Member& member) {
    return member.first.ends_with("transmission") || member.first.ends_with("volume");
  });
}

}  // namespace

SingleSider::SingleSider(Job& job, const std::vector<Repeat>& repeats)
    : job_(job),
      repeats_(repeats),
      one_sided_(job.document, [](Json& body) { body.take("doubleSided"); }),
      one_sided_surfaces_(job.surfaces.size(), kNone) {
  if (!job.options.single_side || std::ranges::none_of(job.surfaces, &Surface::two_sided)) return;
  std::vector<dvec3> points;
  Box scene;
  for (const Part& part : job.parts) {
    points.push_back(part.world_bounds.centre());
    scene.add(part.world_bounds);
  }
  camera_nodes_ = ids_where(job.survey.order, [&](Id node) { return job.document.nodes[node].camera != kNone; });
  for (const Id node : camera_nodes_) points.emplace_back(job.survey.nodes[node].world[3]);
  occupants_ = std::make_unique<geometry::PointGrid>(std::move(points));
  scene_volume_ = volume_of(scene);
}

bool SingleSider::is_candidate(Id part) const {
  if (job_.parts[part].surface == kNone || job_.topology(part).corners != 3) return false;
  const Surface& surface = job_.surface(part);
  return surface.alpha_mode == AlphaMode::opaque && surface.kept == Reason::none && !lets_light_through(surface);
}

/// A solid of several materials is closed only as a whole.
Ids SingleSider::solid_parts_of_node(Id part) const {
  const Id first = part - job_.draw(part).slot;
  const size_t count = job_.document.meshes[job_.document.nodes[job_.draw(part).node].mesh].primitives.size();
  Ids parts;
  for (Id sibling = first; count <= kMostSiblings && sibling < first + count; ++sibling) {
    if (is_candidate(sibling)) parts.push_back(sibling);
  }
  return parts;
}

std::vector<geometry::Patch> SingleSider::patches_of(const Ids& parts) const {
  std::vector<geometry::Patch> patches;
  patches.reserve(parts.size());
  for (const Id part : parts)
    patches.push_back({&job_.topology(part), job_.survey.geometries[job_.parts[part].geometry].positions});
  return patches;
}

bool SingleSider::is_closed(const Ids& parts) const {
  const std::vector<geometry::Patch> patches = patches_of(parts);
  if (job_.options.single_side_openness.value_or(0) == 0 && !geometry::edges_may_pair(patches)) return false;
  const geometry::Shell shell = geometry::measure_shell(patches);
  return shell.faces_outward && shell.unpaired_edges == shell.border_edges &&
         shell.openness() <= job_.options.single_side_openness.value_or(0);
}

bool SingleSider::holds_something(const Ids& parts) const {
  const scene::Draw& draw = job_.draw(parts.front());
  Box local;
  for (const Id part : parts) local.add(job_.survey.geometries[job_.parts[part].geometry].bounds);
  const dmat4 base = job_.parts[parts.front()].frame.skin == kNone ? job_.survey.nodes[draw.node].world : dmat4(1);
  for (size_t copy = 0; copy < draw.copies(); ++copy) {
    const dmat4 world = job_.survey.place(base, draw, copy);
    const Box box = transformed(local, world);
    size_t tried = 0;
    const bool holds = occupants_->any_inside(box, [&](Id other) {
      const bool is_camera = other >= job_.parts.size();
      const Box& extent = is_camera ? box : job_.parts[other].world_bounds;
      // Furniture stands on the floor, and may poke a little way through it.
      const dvec3 slack = 0.02 * box.size();
      if (!is_camera && (job_.draw(other).node == draw.node || extent.empty() ||
                         !Box{box.low - slack, box.high + slack}.contains(extent)))
        return false;
      const dvec3 point =
          is_camera ? dvec3(job_.survey.nodes[camera_nodes_[other - job_.parts.size()]].world[3]) : extent.centre();
      return ++tried > kMostOccupantsTried ||
             geometry::encloses(patches_of(parts), transform_point(glm::inverse(world), point));
    });
    if (holds) return true;
  }
  return false;
}

/// `last_closed` remembers a shape that was found closed, since a batch is often one shape over and over.
SingleSider::Verdict SingleSider::judge(Id part, Hash& last_closed) const {
  if (!is_candidate(part)) return Verdict::seen;
  Ids shell = {part};
  const Hash shape = Hash{repeats_[job_.parts[part].geometry].shape} + 1;
  if (shape == last_closed || is_closed(shell)) {
    last_closed = shape;
  } else if (shell = solid_parts_of_node(part); shell.size() < 2 || !is_closed(shell)) {
    return Verdict::seen;
  }
  if (holds_something(shell)) return Verdict::seen;
  Box bounds;
  for (const Id member : shell) bounds.add(job_.parts[member].world_bounds);
  const bool is_lone = job_.draw(part).copies() == 1 && volume_of(bounds) > scene_volume_ / 2;
  return is_lone && !job_.options.single_side_openness ? Verdict::lone : Verdict::hidden;
}

void SingleSider::convert_where_all_qualify(const std::vector<const Ids*>& sets) {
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
      Part& part = job_.parts[id];
      Id& surface = one_sided_surfaces_[part.surface];
      if (surface == kNone) {
        surface = append(job_.surfaces, Surface(job_.surfaces[part.surface]));
        job_.surfaces[surface].two_sided = false;
      }
      part.surface = surface;
      part.material = one_sided_.of(part.material);
      triangles_ += part.weight;
    }
  }
}

void SingleSider::convert_classes() {
  if (!occupants_ || std::ranges::all_of(job_.surfaces, &Surface::two_sided)) return;
  std::vector<Ids> joiners;
  for (const Ids& alike : group_by(job_.open_parts(), [&](Id part) { return job_.merge_class_but_sides(part); })) {
    if (job_.surface(alike.front()).alpha_mode != AlphaMode::opaque) continue;
    std::vector<Ids> halves = group_by(alike, [&](Id part) { return job_.surface(part).two_sided; });
    if (halves.size() < 2 || job_.cells(alike).size() > job_.cells(halves[0]).size() + job_.cells(halves[1]).size())
      continue;
    joiners.push_back(std::move(halves[job_.surface(halves[0].front()).two_sided ? 0 : 1]));
  }
  std::vector<const Ids*> sets;
  sets.reserve(joiners.size());
  for (const Ids& parts : joiners) sets.push_back(&parts);
  convert_where_all_qualify(sets);
}

void SingleSider::convert_batches(const std::vector<Batch>& batches) {
  std::vector<const Ids*> sets;
  for (const Batch& batch : batches) {
    if (occupants_ && job_.surface(batch.parts.front()).two_sided) sets.push_back(&batch.parts);
  }
  convert_where_all_qualify(sets);
}

}  // namespace muster::optimizer
