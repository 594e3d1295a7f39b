#include "optimizer/analyze/stacks.hpp"

#include "base/parallel.hpp"
#include "optimizer/analyze/layered_faces.hpp"
#include "optimizer/compress/precision.hpp"
#include "optimizer/cost.hpp"
#include "scene/coincidence.hpp"

namespace muster::optimizer {
namespace {

using scene::Face;

/// How far apart faces may be, and still be brought together by the codecs and the simplifying that are asked for.
double codec_gap(const Input& input, const Hierarchy& hierarchy) {
  Aabb whole;
  for (const Part& part : hierarchy.parts) whole.add(part.world_bounds);
  const double size = largest(whole.size());
  double step = input.options.compression == Compression::draco ? std::max(kDracoStepMetres, 0x1p-22 * size) : 0;
  if (input.options.quantize) step = input.options.quantize->amount;
  // Parts that came on a grid go on another when they are merged.
  for (Id part = 0; input.options.compression != Compression::none && part < input.part_count(); ++part) {
    const Id positions = gltf::find_attribute(input.primitive(part).attributes, "POSITION");
    const double own = positions == kNone ? 0 : input.document.accessors[positions].precision();
    if (own > 0)
      step = std::max(step, own * largest(axis_scales(scene::placement_of(input.document, input.survey, part, 0))));
  }
  return 2 * std::max(std::min(step, cost::kMostQuantizingError * size), input.options.simplify.value_or(0).amount);
}

/// Such a face stays in its plane on any grid, whether it is merged or not.
bool is_square_when_merged(const Input& input, const Hierarchy& hierarchy, const Face& face) {
  const dmat4& matrix = hierarchy.parts[face.draw].placement.matrix;
  const dvec3 normal = geometry::triangle_of(input.view(face.draw), face.triangle).cross();
  const dvec3 placed = glm::abs(normal_matrix(input.survey.place(matrix, input.draw(face.draw), face.copy)) * normal);
  return placed.x + placed.y + placed.z <= (1 + 1e-7) * largest(placed);
}

/// Records what a codec must keep of two faces. Returns whether they have one depth, and if so, whether one shape.
std::optional<bool> relate(const Input& input, const Hierarchy& hierarchy, const scene::Stack& stack, const Face& a,
                           const Face& b, std::vector<std::pair<Face, double>>& steps) {
  const auto [apart, grid, is_exact, is_square, is_speck, is_meant] =
      scene::contact_of(input.document, input.survey, stack, a, b);
  // A download pays for a finer step only at the faces themselves, so it keeps any gap that shows.
  if (!is_meant && (!input.options.price_download || is_speck || !is_square || apart <= 2 * stack.tie))
    return std::nullopt;
  // In a download, each vertex may have a step of its own, so a plane stays one only if it is exact.
  const bool holds_on_any_grid =
      is_exact || (!input.options.price_download && is_square && is_square_when_merged(input, hierarchy, a) &&
                   is_square_when_merged(input, hierarchy, b));
  double step = std::numeric_limits<double>::infinity();
  if (apart > 2 * stack.tie) {
    step = apart / 2;  // rounding moves each face by under 0.87 of a step
  } else if (!holds_on_any_grid || (apart > 1e-3 * stack.tie && grid <= stack.tie)) {
    step = 0;
  }

  steps.insert(steps.end(), {{a, step}, {b, step}});
  return apart <= 2 * stack.tie ? std::optional(is_exact) : std::nullopt;
}

/// Copies have the stacks within them that their twin has.
void add_twins(const Input& input, const Ids& twins, std::vector<std::pair<Face, double>>& steps) {
  std::vector<Ids> by_part(steps.empty() ? 0 : twins.size());
  for (Id i = 0; i < steps.size(); ++i) {
    if (steps[i].first.draw == steps[i ^ 1U].first.draw) by_part[steps[i].first.draw].push_back(i);
  }
  for (Id part = 0; part < by_part.size(); ++part) {
    for (Id copy = twins[part] == part ? 1 : 0; copy < input.draw(part).copies(); ++copy) {
      for (const Id i : by_part[twins[part]])
        steps.emplace_back(Face{part, copy, steps[i].first.triangle}, double{steps[i].second});
    }
  }
}

/// What some stacks ask for.
struct Findings {
  std::vector<Overlap> overlaps;
  Ids ordered_parts;
  std::vector<std::pair<Face, double>> steps;
};

void note_stack(const Input& input, const Hierarchy& hierarchy, const Materials& materials, scene::Stack& stack,
                Findings& found) {
  const auto pass_of = [&](Id part) { return scene::pass_of(materials.body_of(part)); };
  std::ranges::sort(stack.faces, {}, [&](const Face& face) {
    return std::tuple(input.order.ranks[face.draw], face.copy, face.triangle);
  });
  for (size_t i = 1; i < stack.faces.size(); ++i) {
    // Each face follows the last one before it that has its depth.
    bool follows = false;
    for (size_t back = 1; back <= std::min<size_t>(i, 7); ++back) {
      const size_t k = i - back;
      const Id under = stack.faces[k].draw;
      const Id over = stack.faces[i].draw;
      const std::optional<bool> is_exact = relate(input, hierarchy, stack, stack.faces[k], stack.faces[i], found.steps);
      if (!is_exact) continue;
      if (under == over) found.ordered_parts.push_back(over);
      if (pass_of(under) != pass_of(over) || pass_of(over) == scene::Pass::blended) continue;
      if (!std::exchange(follows, true) && under != over) found.overlaps.push_back({under, over, *is_exact});
      if (!input.options.price_download) break;
    }
  }
}

/// A beam just under a floor must stay under it. Where a gap is too narrow for a depth buffer, nothing is lost with it.
void note_crossing(const Input& input, const scene::Stack& stack, double gap, Findings& found) {
  for (const Face& face : std::span(stack.faces).subspan(1)) {
    const double apart = scene::contact_of(input.document, input.survey, stack, stack.faces.front(), face).apart;
    if (apart > std::max(2 * stack.tie, gap / 256))
      found.steps.insert(found.steps.end(), {{stack.faces.front(), apart / 2}, {face, apart / 2}});
  }
}

}  // namespace

Stacks analyze_stacks(const Input& input, const Hierarchy& hierarchy, const Materials& materials) {
  std::vector<OrderNeeds> needs(input.part_count());
  const double gap = codec_gap(input, hierarchy);
  scene::Coincidences found = scene::find_coincidences(input.document, input.survey, gap, input.options.price_download);
  constexpr size_t kStacksInATask = 256;
  const size_t count = found.stacks.size() + found.crossings.size();
  std::vector<Findings> findings(count / kStacksInATask + 1);
  parallel_for(findings.size(), 1, [&](size_t task) {
    for (size_t i = task * kStacksInATask; i < std::min(count, (task + 1) * kStacksInATask); ++i) {
      if (i < found.stacks.size()) {
        note_stack(input, hierarchy, materials, found.stacks[i], findings[task]);
      } else {
        note_crossing(input, found.crossings[i - found.stacks.size()], gap, findings[task]);
      }
    }
  });
  std::vector<Overlap> overlaps;
  std::vector<std::pair<Face, double>> steps;
  for (Findings& some : findings) {
    extend(overlaps, std::move(some.overlaps));
    extend(steps, std::move(some.steps));
    for (const Id part : some.ordered_parts) needs[part].keeps_order = true;
  }
  for (const auto& [face, step] : steps)
    needs[face.draw].coarsest_step = std::min(needs[face.draw].coarsest_step, step);
  for (Id id = 0; id < needs.size(); ++id) {
    OrderNeeds& part = needs[id];
    part.keeps_order = needs[found.twins[id]].keeps_order;
    part.coarsest_step = std::min(part.coarsest_step, needs[found.twins[id]].coarsest_step);
  }
  std::ranges::sort(overlaps);
  overlaps.erase(std::unique(overlaps.begin(), overlaps.end()), overlaps.end());
  if (!input.options.simplify && !input.options.price_download) steps.clear();
  add_twins(input, found.twins, steps);
  return {std::move(overlaps), std::move(needs), spread_layers(input, steps)};
}

}  // namespace muster::optimizer
