#include "optimizer/reduce/distances.hpp"

#include <algorithm>
#include "base/parallel.hpp"
#include "geometry/bulk.hpp"
#include "optimizer/compress/precision.hpp"
#include "scene/model_size.hpp"

namespace muster::optimizer {
namespace {

/// An automatic distance is a share of the model's thickness, which keeps the share of pixels that change about the
/// same for a house and a bicycle. The limits are percentages of its size.
struct Rule {
  double thickness_share;
  double object_share;  ///< of the size of the object that the median vertex is in, which a wide ground does not sway
  double least;
  double most;
};
constexpr Rule kQuantizing = {0.009, 0.0025, 0.003, 0.018};
constexpr Rule kSimplifying = {0.038, 0.01, 0.02, 0.09};
constexpr Rule kClips = {0.3, 0.05, 0.15, 0.5};

struct Measures {
  double thickness;
  double object_size;
};

Measures measure(const gltf::Document& document, const scene::Survey& survey) {
  std::vector<geometry::Bulk> shapes(survey.geometries.size());
  parallel_for(shapes.size(), 1, [&](size_t i) {
    shapes[i] = geometry::bulk_of({&survey.topology_of(static_cast<Id>(i)), survey.geometries[i].positions});
  });
  const std::vector<double> scales = largest_mesh_scales(document, survey);
  geometry::Bulk whole;
  std::vector<std::pair<double, size_t>> sizes;
  size_t vertices = 0;
  for (const scene::Draw& draw : survey.draws) {
    for (size_t copy = 0; copy < draw.copies(); ++copy) {
      const dmat3 world(survey.place(survey.nodes[draw.node].world, draw, copy));
      const double scale = scene::is_skinned(document, draw) ? scales[document.nodes[draw.node].mesh]
                                                             : std::cbrt(std::abs(glm::determinant(world)));
      whole.area += scale * scale * shapes[draw.geometry].area;
      whole.outline += scale * shapes[draw.geometry].outline;
      vertices += sizes
                      .emplace_back(scale * glm::length(survey.geometries[draw.geometry].bounds.size()),
                                    survey.topology_of(draw.geometry).vertices.size())
                      .second;
    }
  }
  std::ranges::sort(sizes);
  size_t below = 0;
  const auto median =
      std::ranges::find_if(sizes, [&](const auto& entry) { return 2 * (below += entry.second) >= vertices; });
  return {whole.thickness(), median == sizes.end() ? 0 : median->first};
}

}  // namespace

Options with_lengths(Options options, const gltf::Document& document, const scene::Survey& survey) {
  std::optional<double> size;
  std::optional<Measures> measures;
  for (const auto& [member, rule] : {std::pair(&options.quantize, kQuantizing),
                                     {&options.simplify, kSimplifying},
                                     {&options.simplify_clips, kClips}}) {
    std::optional<Distance>& distance = *member;
    if (!distance || distance->unit == Distance::Unit::length) continue;
    if (!size) size = scene::model_size(document, survey);
    if (distance->unit == Distance::Unit::percent) {
      distance = distance->amount / 100 * *size;
      continue;
    }
    if (!measures) measures = measure(document, survey);
    const double wanted =
        std::min(rule.thickness_share * measures->thickness, rule.object_share * measures->object_size);
    distance = std::min(std::max(rule.least / 100 * *size, wanted), rule.most / 100 * *size);
  }
  return options;
}

}  // namespace muster::optimizer
