#include "optimize/stacks.hpp"

#include "gltf/extensions.hpp"
#include "gltf/foreign.hpp"
#include "optimize/cost.hpp"
#include "optimize/precision.hpp"
#include "scene/coincidence.hpp"

namespace muster::optimizer {
namespace {

using scene::Face;

/// Two parts whose faces coincide.
struct Edge {
  Id under;
  Id over;
  bool is_exact;  ///< they have the same corners, and so one depth only while they have one transform

  auto operator<=>(const Edge&) const = default;
};

/// How far apart faces may be, and still be brought together by the codecs that are asked for.
double codec_gap(const Job& job) {
  Box whole;
  for (const Part& part : job.parts) whole.add(part.world_bounds);
  const double size = largest(whole.size());
  if (job.options.quantize) return 2 * std::min(*job.options.quantize, cost::kMostQuantizingError * size);
  return job.options.compression == Compression::draco ? 2 * std::max(kDracoStepMetres, 0x1p-22 * size) : 0;
}

/// Such a face stays in its plane on any grid, whether it is merged or not.
bool is_square_when_merged(const Job& job, const Face& face) {
  const Part& part = job.parts[face.draw];
  const dvec3 normal =
      geometry::triangle_of({&job.topology(face.draw), job.survey.geometries[part.geometry].positions}, face.triangle)
          .cross();
  const dvec3 placed =
      glm::abs(normal_matrix(job.survey.place(part.placement, job.draw(face.draw), face.copy)) * normal);
  return placed.x + placed.y + placed.z <= (1 + 1e-7) * largest(placed);
}

/// Records what a codec must keep of two faces. Returns whether they have one depth, and if so, whether one shape.
std::optional<bool> relate(Job& job, const scene::Stack& stack, const Face& a, const Face& b) {
  const auto [apart, grid, is_exact, is_square, is_meant] = scene::contact_of(job.document, job.survey, stack, a, b);
  if (!is_meant) return std::nullopt;
  const bool holds_on_any_grid =
      is_exact || (is_square && is_square_when_merged(job, a) && is_square_when_merged(job, b));
  double step = std::numeric_limits<double>::infinity();
  if (apart > 2 * stack.tie) {
    step = apart / 4;
  } else if (!holds_on_any_grid || (apart > 1e-3 * stack.tie && grid <= stack.tie)) {
    step = 0;
  }
  for (const Id part : {a.draw, b.draw}) job.parts[part].coarsest_step = std::min(job.parts[part].coarsest_step, step);
  return apart <= 2 * stack.tie ? std::optional(is_exact) : std::nullopt;
}

std::vector<Edge> find_edges(Job& job) {
  scene::Coincidences found = scene::find_coincidences(job.document, job.survey, codec_gap(job));
  const auto pass_of = [&](Id part) { return scene::pass_of(job.document.material_body(job.parts[part].material)); };
  std::vector<Edge> edges;
  for (scene::Stack& stack : found.stacks) {
    std::ranges::sort(stack.faces, {}, [&](const Face& face) {
      return std::tuple(job.parts[face.draw].rank, face.copy, face.triangle);
    });
    for (size_t i = 1; i < stack.faces.size(); ++i) {
      // Each face follows the last one before it that has its depth.
      for (size_t k = i; k-- > 0 && i - k < 8;) {
        const Id under = stack.faces[k].draw;
        const Id over = stack.faces[i].draw;
        const std::optional<bool> is_exact = relate(job, stack, stack.faces[k], stack.faces[i]);
        if (!is_exact) continue;
        if (under == over) job.parts[over].keeps_order = true;
        if (pass_of(under) != pass_of(over) || pass_of(over) == scene::Pass::blended) continue;
        if (under != over) edges.push_back({under, over, *is_exact});
        break;
      }
    }
  }
  for (Id id = 0; id < job.parts.size(); ++id) {
    Part& part = job.parts[id];
    part.keeps_order = job.parts[found.twins[id]].keeps_order;
    part.coarsest_step = std::min(part.coarsest_step, job.parts[found.twins[id]].coarsest_step);
  }
  std::ranges::sort(edges);
  edges.erase(std::unique(edges.begin(), edges.end()), edges.end());
  return edges;
}

/// Leaves parts on their nodes, with all that their place in the order depends on.
class Holder {
 public:
  Holder(Job& job, const scene::DrawOrder& order, const std::vector<Edge>& edges)
      : job_(job), order_(order), edges_of_(job.parts.size()), is_held_(job.parts.size()) {
    for (const Edge& edge : edges) {
      edges_of_[edge.under].push_back(edge);
      edges_of_[edge.over].push_back(edge);
    }
  }

  bool is_held(Id part) const { return is_held_[part]; }

  void hold(Id first) {
    for (Ids pending = {first}; !pending.empty();) {
      const Id id = pending.back();
      pending.pop_back();
      if (id == kNone || is_held_[id]) continue;
      is_held_[id] = true;
      Part& part = job_.parts[id];
      if (part.refusal == Reason::none) part.refusal = job_.options.merge ? Reason::coincident : Reason::switched_off;
      part.material = job_.primitive(id).material;
      part.needs_load_order = true;
      for (const Edge& edge : edges_of_[id]) {
        if (edge.over == id || !can_follow_in_a_batch(edge))
          pending.push_back(edge.over == id ? edge.under : edge.over);
      }
      if (order_.leaders.empty()) continue;
      pending.insert(pending.end(), {order_.leaders[id], order_.loaders[id]});
      if (part.material < order_.requesters.size()) extend(pending, order_.requesters[part.material]);
    }
  }

 private:
  /// A batch with no anchor is last in its scene, and so is drawn after any mesh that does not have to wait.
  bool can_follow_in_a_batch(const Edge& edge) const {
    const bool waits = (!order_.loaders.empty() && order_.loaders[edge.under] != kNone) ||
                       !gltf::extension(job_.primitive(edge.under).rest, gltf::kDraco).is_null();
    const bool is_opaque =
        scene::pass_of(job_.document.material_body(job_.primitive(edge.over).material)) == scene::Pass::opaque;
    return !edge.is_exact && !waits && is_opaque && job_.parts[edge.over].frame.anchor == kNone;
  }

  Job& job_;
  const scene::DrawOrder& order_;
  std::vector<std::vector<Edge>> edges_of_;
  std::vector<bool> is_held_;
};

/// A stack has one node, and copies of its materials.
bool can_share_a_mesh(const Job& job, const Edge& edge) {
  const auto is_free = [&](Id part) {
    return job.parts[part].refusal == Reason::none && job.surface(part).kept == Reason::none;
  };
  const Part& under = job.parts[edge.under];
  const Part& over = job.parts[edge.over];
  return job.options.merge && is_free(edge.under) && is_free(edge.over) && under.frame.hash() == over.frame.hash() &&
         under.flipped == over.flipped;
}

/// Stacked parts are never instanced, so one that is repeated often would cost more to merge than a file may grow by.
Ids find_costly_copies(const Job& job, const std::vector<Edge>& edges) {
  std::vector<bool> is_stacked(job.parts.size());
  for (const Edge& edge : edges) is_stacked[edge.under] = is_stacked[edge.over] = true;
  std::vector<std::pair<double, Ids>> shapes;
  for (Ids& users : group_by(ids_where(job.open_parts(), [&](Id part) { return is_stacked[part]; }),
                             [&](Id part) { return job.parts[part].geometry; })) {
    size_t copies = 0;
    for (const Id part : users) copies += job.draw(part).copies();
    shapes.emplace_back(static_cast<double>(job.parts[users.front()].bytes * (copies - 1)), std::move(users));
  }
  std::ranges::sort(shapes);
  Ids costly;
  double room = cost::kGeometryMargin;
  for (auto& [bytes, users] : shapes) {
    room -= bytes;
    if (room < 0) extend(costly, std::move(users));
  }
  return costly;
}

/// By part: the round in which its batch draws it. Each round draws the batches in their order.
Ids find_rounds(const Job& job, const Ids& batch_of, const std::vector<double>& places) {
  std::vector<std::pair<Id, Id>> edges = job.stacked;
  std::ranges::sort(edges, {}, [&](const std::pair<Id, Id>& edge) { return job.parts[edge.second].rank; });
  Ids rounds(job.parts.size());
  for (const auto& [under, over] : edges) {
    const auto place = [&](Id part) { return std::pair(places[batch_of[part]], batch_of[part]); };
    rounds[over] = std::max(rounds[over], rounds[under] + (place(over) < place(under) ? 1 : 0));
  }
  return rounds;
}

}  // namespace

void find_stacks(Job& job, const scene::DrawOrder& order) {
  for (Id id = 0; id < job.parts.size(); ++id) job.parts[id].rank = order.ranks[id];
  const std::vector<Edge> edges = find_edges(job);
  if (edges.empty() || job.viewer == Viewer::crowd) return;
  Holder holder(job, order, edges);
  for (const Id part : find_costly_copies(job, edges)) holder.hold(part);
  for (const Edge& edge : edges) {
    if (can_share_a_mesh(job, edge)) continue;
    holder.hold(edge.under);
    if (job.parts[edge.over].refusal != Reason::none || job.surface(edge.over).kept != Reason::none ||
        !job.options.merge)
      holder.hold(edge.over);
  }
  for (const auto& [under, over, is_exact] : edges) {
    job.parts[under].is_stacked = job.parts[over].is_stacked = true;
    if (!holder.is_held(under)) {
      job.stacked.emplace_back(under, over);
    } else if (job.draw(under).node != job.draw(over).node || !holder.is_held(over)) {
      job.parts[over].needs_load_order = true;
      job.parts[under].coarsest_step = job.parts[over].coarsest_step = 0;  // two meshes have no grid in common
    }
  }
}

void order_batches(const Job& job, std::vector<Batch>& batches) {
  const auto rank_of = [&](Id part) { return job.parts[part].rank; };
  Ids batch_of(job.parts.size(), kNone);
  std::vector<double> places(batches.size());
  std::vector<bool> is_in_a_stack(batches.size());
  for (Id id = 0; id < batches.size(); ++id) {
    Ids& parts = batches[id].parts;
    if (!std::ranges::is_sorted(parts, {}, rank_of)) std::ranges::sort(parts, {}, rank_of);
    double count = 0;
    for (const Id part : parts) {
      batch_of[part] = id;
      if (job.parts[part].needs_load_order) is_in_a_stack[id] = true;
      if (job.parts[part].is_stacked) places[id] += (rank_of(part) - places[id]) / ++count;
    }
  }
  Ids stacks = all_ids(batches.size());
  for (const auto& [under, over] : job.stacked) {
    if (batch_of[under] == batch_of[over]) continue;
    is_in_a_stack[batch_of[under]] = is_in_a_stack[batch_of[over]] = true;
    const Id root = find_root(stacks, batch_of[under]);
    stacks[root] = find_root(stacks, batch_of[over]);
  }
  const Ids rounds = find_rounds(job, batch_of, places);

  Ids order = ids_where(all_ids(batches.size()), [&](Id id) { return is_in_a_stack[id]; });
  std::ranges::stable_sort(order, {}, [&](Id id) { return places[id]; });
  std::vector<Batch> layers;
  for (const Id id : order) {
    const Ids all = std::exchange(batches[id].parts, {});
    for (Ids& parts : group_by(all, [&](Id part) { return rounds[part]; })) {
      Batch& layer = layers.emplace_back(batches[id]);
      layer.round = rounds[parts.front()];
      layer.parts = std::move(parts);
      layer.stack = find_root(stacks, id);
      layer.stays = false;
    }
  }
  std::ranges::stable_sort(layers, {}, &Batch::round);
  std::erase_if(batches, [](const Batch& batch) { return batch.parts.empty(); });
  extend(batches, std::move(layers));
}

void keep_load_order(gltf::Document& document) {
  const gltf::Marks frozen = gltf::find_frozen(document);
  for (size_t id = 0; id < document.meshes.size(); ++id) {
    gltf::Mesh& mesh = document.meshes[id];
    if (!mesh.needs_load_order || mesh.primitives.back().attributes.empty() || frozen[gltf::Kind::mesh][id]) continue;
    gltf::Primitive& primitive = mesh.primitives.back();
    Id& last = primitive.indices != kNone ? primitive.indices : primitive.attributes.back().accessor;
    if (document.accessors[last].packed || frozen[gltf::Kind::accessor][last]) continue;
    last = append(document.accessors, gltf::Accessor(document.accessors[last]));
    document.accessors[last].has_own_view = true;
  }
}

}  // namespace muster::optimizer
