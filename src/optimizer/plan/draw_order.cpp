#include "optimizer/plan/draw_order.hpp"

#include "gltf/extensions.hpp"

namespace muster::optimizer {
namespace {

/// Leaves parts on their nodes, with all that their place in the order depends on.
class Holder {
 public:
  Holder(PlannedParts& planned, const std::vector<Overlap>& overlaps)
      : planned_(planned), order_(planned.input.order), overlaps_of_(planned.size()), is_held_(planned.size()) {
    for (const Overlap& overlap : overlaps) {
      overlaps_of_[overlap.under].push_back(overlap);
      overlaps_of_[overlap.over].push_back(overlap);
    }
  }

  bool is_held(Id part) const { return is_held_[part]; }

  void hold(Id first) {
    for (Ids pending = {first}; !pending.empty();) {
      const Id id = pending.back();
      pending.pop_back();
      if (id == kNone || is_held_[id]) continue;
      is_held_[id] = true;
      PartPlan& part = planned_[id];
      if (part.refusal == Reason::none)
        part.refusal = planned_.input.options.merge ? Reason::coincident : Reason::switched_off;
      part.material = planned_.input.primitive(id).material;
      part.needs_load_order = true;
      for (const Overlap& overlap : overlaps_of_[id]) {
        if (overlap.over == id || !can_follow_in_a_batch(overlap))
          pending.push_back(overlap.over == id ? overlap.under : overlap.over);
      }
      if (order_.leaders.empty()) continue;
      pending.insert(pending.end(), {order_.leaders[id], order_.loaders[id]});
      if (part.material < order_.requesters.size()) extend(pending, order_.requesters[part.material]);
    }
  }

 private:
  /// A batch with no anchor is last in its scene, and so is drawn after any mesh that does not have to wait.
  bool can_follow_in_a_batch(const Overlap& overlap) const {
    const bool waits = (!order_.loaders.empty() && order_.loaders[overlap.under] != kNone) ||
                       !gltf::extension(planned_.input.primitive(overlap.under).rest, gltf::kDraco).is_null();
    const bool is_opaque =
        scene::pass_of(planned_.input.document.material_body(planned_.input.primitive(overlap.over).material)) ==
        scene::Pass::opaque;
    return !overlap.is_exact && !waits && is_opaque && planned_.space(overlap.over).anchor == kNone;
  }

  PlannedParts& planned_;
  const scene::DrawOrder& order_;
  std::vector<std::vector<Overlap>> overlaps_of_;
  std::vector<bool> is_held_;
};

/// A stack has one node, and copies of its materials.
bool can_share_a_mesh(const PlannedParts& planned, const Overlap& overlap) {
  const auto is_free = [&](Id part) {
    return planned[part].refusal == Reason::none && planned.surface(part).kept == Reason::none;
  };
  const PartPlan& under = planned[overlap.under];
  const PartPlan& over = planned[overlap.over];
  return planned.input.options.merge && is_free(overlap.under) && is_free(overlap.over) &&
         under.placement.space == over.placement.space && under.placement.keeps_mirror == over.placement.keeps_mirror;
}

/// Stacked parts are never instanced, so one that is repeated often would cost more to merge than a file may grow by.
Ids find_costly_copies(const PlannedParts& planned, const std::vector<Overlap>& overlaps) {
  std::vector<bool> is_stacked(planned.size());
  for (const Overlap& overlap : overlaps) is_stacked[overlap.under] = is_stacked[overlap.over] = true;
  std::vector<std::pair<double, Ids>> shapes;
  for (Ids& users : group_by(ids_where(planned.open(), [&](Id part) { return is_stacked[part]; }),
                             [&](Id part) { return planned.input.draw(part).geometry; })) {
    size_t copies = 0;
    for (const Id part : users) copies += planned.input.draw(part).copies();
    shapes.emplace_back(
        static_cast<double>(planned.layout(users.front()).bytes * (copies - 1)) * planned.prices.stored_share,
        std::move(users));
  }
  std::ranges::sort(shapes);
  Ids costly;
  double room = planned.prices.stack_bytes;
  for (auto& [bytes, users] : shapes) {
    room -= bytes;
    if (room < 0) extend(costly, std::move(users));
  }
  return costly;
}

/// gzip and brotli find a copy of a shape only if it is near. Parts whose order shows keep it.
void bring_copies_together(const PlannedParts& planned, const std::vector<Repeat>& repeats, Ids& parts) {
  if (!planned.input.options.reorder || planned.surface(parts.front()).alpha_mode == AlphaMode::blend) return;
  const std::vector<Ids> shapes = group_by(parts, [&](Id part) {
    return planned[part].is_stacked ? hash_of(part)
                                    : hash_of(repeats[planned.input.draw(part).geometry].shape, planned.look(part));
  });
  parts.clear();
  for (const Ids& copies : shapes) extend(parts, copies);
}

/// By part: the round in which its batch draws it. Each round draws the batches in their order.
Ids find_rounds(const PlannedParts& planned, std::vector<Overlap> overlaps, const Ids& batch_of,
                const std::vector<double>& places) {
  std::ranges::sort(overlaps, {}, [&](const Overlap& overlap) { return planned.input.order.ranks[overlap.over]; });
  Ids rounds(planned.size());
  for (const auto& [under, over, is_exact] : overlaps) {
    const auto place = [&](Id part) { return std::pair(places[batch_of[part]], batch_of[part]); };
    rounds[over] = std::max(rounds[over], rounds[under] + (place(over) < place(under) ? 1 : 0));
  }
  return rounds;
}

}  // namespace

std::vector<Overlap> hold_stacks(PlannedParts& planned) {
  const std::vector<Overlap>& overlaps = planned.analysis.stacks.overlaps;
  if (overlaps.empty() || planned.input.viewer == Viewer::crowd) return {};
  std::vector<Overlap> open;
  Holder holder(planned, overlaps);
  for (const Id part : find_costly_copies(planned, overlaps)) holder.hold(part);
  for (const Overlap& overlap : overlaps) {
    if (can_share_a_mesh(planned, overlap)) continue;
    holder.hold(overlap.under);
    if (planned[overlap.over].refusal != Reason::none || planned.surface(overlap.over).kept != Reason::none ||
        !planned.input.options.merge)
      holder.hold(overlap.over);
  }
  // An earlier run may have left parts for an order that its output no longer shows.
  if (planned.was_optimized() && std::ranges::any_of(overlaps, [&](const Overlap& overlap) {
        return planned[overlap.under].refusal == Reason::coincident;
      })) {
    for (const Id part : planned.open()) holder.hold(part);
  }
  for (const auto& [under, over, is_exact] : overlaps) {
    planned[under].is_stacked = planned[over].is_stacked = true;
    if (!holder.is_held(under)) {
      open.push_back({under, over, is_exact});
    } else if (planned.input.draw(under).node != planned.input.draw(over).node || !holder.is_held(over)) {
      planned[over].needs_load_order = true;
      planned[under].coarsest_step = planned[over].coarsest_step = 0;  // two meshes have no grid in common
    }
  }
  return open;
}

void order_batches(const PlannedParts& planned, const std::vector<Repeat>& repeats,
                   const std::vector<Overlap>& overlaps, std::vector<Batch>& batches) {
  const auto rank_of = [&](Id part) { return planned.input.order.ranks[part]; };
  Ids batch_of(planned.size(), kNone);
  std::vector<double> places(batches.size());
  std::vector<bool> is_in_a_stack(batches.size());
  for (Id id = 0; id < batches.size(); ++id) {
    Ids& parts = batches[id].parts;
    if (!std::ranges::is_sorted(parts, {}, rank_of)) std::ranges::sort(parts, {}, rank_of);
    if (batches[id].shape == kNone) bring_copies_together(planned, repeats, parts);
    double count = 0;
    for (const Id part : parts) {
      batch_of[part] = id;
      if (planned[part].needs_load_order) is_in_a_stack[id] = true;
      if (planned[part].is_stacked) places[id] += (rank_of(part) - places[id]) / ++count;
    }
  }
  Ids stacks = all_ids(batches.size());
  for (const auto& [under, over, is_exact] : overlaps) {
    if (batch_of[under] == batch_of[over]) continue;
    is_in_a_stack[batch_of[under]] = is_in_a_stack[batch_of[over]] = true;
    const Id root = find_root(stacks, batch_of[under]);
    stacks[root] = find_root(stacks, batch_of[over]);
  }
  const Ids rounds = find_rounds(planned, overlaps, batch_of, places);

  Ids order = ids_where(all_ids(batches.size()), [&](Id id) { return is_in_a_stack[id]; });
  std::ranges::stable_sort(order, {}, [&](Id id) { return places[id]; });
  std::vector<Batch> split;
  for (const Id id : order) {
    const Ids all = std::exchange(batches[id].parts, {});
    for (Ids& parts : group_by(all, [&](Id part) { return rounds[part]; })) {
      Batch& piece = split.emplace_back(batches[id]);
      piece.round = rounds[parts.front()];
      piece.parts = std::move(parts);
      piece.stack = find_root(stacks, id);
      piece.stays = false;
    }
  }
  std::ranges::stable_sort(split, {}, &Batch::round);
  std::erase_if(batches, [](const Batch& batch) { return batch.parts.empty(); });
  extend(batches, std::move(split));
}

}  // namespace muster::optimizer
