#include "optimizer/reduce/reduce.hpp"

#include "optimizer/plan/plan.hpp"
#include "optimizer/reduce/attributes.hpp"
#include "optimizer/reduce/clips.hpp"
#include "optimizer/reduce/flat_textures.hpp"
#include "optimizer/reduce/simplify.hpp"

namespace muster::optimizer {
namespace {

/// Whether faces that coincide stay on their nodes. three.js then orders them by when their materials are ready, which
/// changes with any material's textures or shader.
bool hangs_on_load_order(const Analysis& analysis) {
  if (analysis.stacks.overlaps.empty()) return false;
  const Plan plan = make_plan(analysis, usual_prices(analysis, 1));
  return std::ranges::any_of(all_ids(plan.parts.size()), [&](Id part) { return plan.parts[part].needs_load_order; });
}

}  // namespace

Reduced reduce_and_analyze(gltf::Document& document, Input& input) {
  const Options& options = input.options;
  scene::Allowances allowances;
  if (!document.images.empty()) allowances = {options.max_texture_size, options.texture_quality};
  allowances.has_etc1s = !document.images.empty() && (options.texture_format == TextureFormat::ktx2 ||
                                                      options.texture_format == TextureFormat::etc1s);
  if (options.simplify_clips && !document.animations.empty()) {
    simplify_clips(document, input.survey, options.simplify_clips->amount);
    allowances.motion = options.simplify_clips->amount;
  }
  Analysis first = analyze(input);
  const bool folds_textures = allowances.max_texture_size || allowances.texture_quality;
  if (!options.simplify && !folds_textures) return {std::move(first), allowances};

  const bool keeps_shaders = hangs_on_load_order(first);

  if (options.simplify) {
    allowances.surface = options.simplify->amount;
    const bool has_dropped = drop_unread_attributes(document, options, keeps_shaders);
    std::optional<Analysis> leaner;
    if (has_dropped) {
      survey_again(input);
      leaner.emplace(analyze(input, first.stacks));
    }
    simplify_meshes(document, leaner ? *leaner : first, options.simplify->amount);
    survey_again(input);
  }
  if (folds_textures && !keeps_shaders) fold_flat_textures(document, options);
  return {analyze(input, std::move(first.stacks)), allowances};
}

}  // namespace muster::optimizer
