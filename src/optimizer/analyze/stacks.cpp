#include "optimizer/analyze/stacks.hpp"

#include "optimizer/compress/precision.hpp"
#include "optimizer/cost.hpp"
#include "scene/coincidence.hpp"

namespace muster::optimizer {
namespace {

using scene::Face;

/// How far apart faces may be, and still be brought together by the codecs that are asked for.
double codec_gap(const Input& input, const Hierarchy& hierarchy) {
  Aabb whole;
  for (const Part& part : hierarchy.parts) whole.add(part.world_bounds);
  const double size = largest(whole.size());
  double step = input.options.compression == Compression::draco ? std::max(kDracoStepMetres, 0x1p-22 * size) : 0;
  if (input.options.quantize) step = *input.options.quantize;
  // Parts that came on a grid go on another when they are merged.
  for (Id part = 0; input.options.compression != Compression::none && part < input.part_count(); ++part) {
    const Id positions = gltf::find_attribute(input.primitive(part).attributes, "POSITION");
    const double own = positions == kNone ? 0 : input.document.accessors[positions].precision();
    if (own > 0)
      step = std::max(step, own * largest(axis_scales(scene::placement_of(input.document, input.survey, part, 0))));
  }
  return 2 * std::min(step, cost::kMostQuantizingError * size);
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
                           const Face& b, std::vector<OrderNeeds>& needs) {
  const auto [apart, grid, is_exact, is_square, is_meant] =
      scene::contact_of(input.document, input.survey, stack, a, b);
  if (!is_meant) return std::nullopt;
  const bool holds_on_any_grid = is_exact || (is_square && is_square_when_merged(input, hierarchy, a) &&
                                              is_square_when_merged(input, hierarchy, b));
  double step = std::numeric_limits<double>::infinity();
  if (apart > 2 * stack.tie) {
    step = apart / 2;  // rounding moves each face by under 0.87 of a step
  } else if (!holds_on_any_grid || (apart > 1e-3 * stack.tie && grid <= stack.tie)) {
    step = 0;
  }
  for (const Id part : {a.draw, b.draw}) needs[part].coarsest_step = std::min(needs[part].coarsest_step, step);
  return apart <= 2 * stack.tie ? std::optional(is_exact) : std::nullopt;
}

}  // namespace

Stacks analyze_stacks(const Input& input, const Hierarchy& hierarchy, const Materials& materials) {
  std::vector<OrderNeeds> needs(input.part_count());
  scene::Coincidences found = scene::find_coincidences(input.document, input.survey, codec_gap(input, hierarchy));
  const auto pass_of = [&](Id part) { return scene::pass_of(materials.body_of(part)); };
  std::vector<Overlap> overlaps;
  for (scene::Stack& stack : found.stacks) {
    std::ranges::sort(stack.faces, {}, [&](const Face& face) {
      return std::tuple(input.order.ranks[face.draw], face.copy, face.triangle);
    });
    for (size_t i = 1; i < stack.faces.size(); ++i) {
      // Each face follows the last one before it that has its depth.
      for (size_t back = 1; back <= std::min<size_t>(i, 7); ++back) {
        const size_t k = i - back;
        const Id under = stack.faces[k].draw;
        const Id over = stack.faces[i].draw;
        const std::optional<bool> is_exact = relate(input, hierarchy, stack, stack.faces[k], stack.faces[i], needs);
        if (!is_exact) continue;
        if (under == over) needs[over].keeps_order = true;
        if (pass_of(under) != pass_of(over) || pass_of(over) == scene::Pass::blended) continue;
        if (under != over) overlaps.push_back({under, over, *is_exact});
        break;
      }
    }
  }
  for (Id id = 0; id < needs.size(); ++id) {
    OrderNeeds& part = needs[id];
    part.keeps_order = needs[found.twins[id]].keeps_order;
    part.coarsest_step = std::min(part.coarsest_step, needs[found.twins[id]].coarsest_step);
  }
  std::ranges::sort(overlaps);
  overlaps.erase(std::unique(overlaps.begin(), overlaps.end()), overlaps.end());
  return {std::move(overlaps), std::move(needs)};
}

}  // namespace muster::optimizer
