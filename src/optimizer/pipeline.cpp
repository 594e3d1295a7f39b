#include "optimizer/pipeline.hpp"

#include "gltf/draco.hpp"
#include "gltf/extensions.hpp"
#include "optimizer/analyze/keep.hpp"
#include "optimizer/compress/indices.hpp"
#include "optimizer/compress/load_order.hpp"
#include "optimizer/compress/meshopt_order.hpp"
#include "optimizer/compress/precision.hpp"
#include "optimizer/compress/prune.hpp"
#include "optimizer/compress/quantize.hpp"
#include "optimizer/compress/transcode.hpp"
#include "optimizer/emit/emit.hpp"
#include "optimizer/footprint.hpp"
#include "optimizer/options.hpp"
#include "optimizer/plan/rigid_skins.hpp"
#include "optimizer/reduce/cut.hpp"
#include "optimizer/reduce/distances.hpp"
#include "optimizer/reduce/reduce.hpp"
#include "optimizer/self_check.hpp"
#include "scene/allowances.hpp"
#include "scene/census.hpp"

namespace muster::optimizer {
namespace {

using gltf::Document;

void tally(const Plan& plan, Report& report) {
  const Options& options = plan.parts.input.options;
  report.reasons = plan.reasons;
  report.single_sided = plan.single_sided;
  if (plan.single_sided > 0) {
    report.notes.emplace_back(
        "closed shells lost their hidden back faces; for a viewer that cuts sections, pass --no-single-side");
  }
  if (plan.spared_a_lone_shell) {
    report.notes.emplace_back(
        "a closed shell is most of its scene and may be a room, so it stays two-sided; if it is a prop, pass "
        "--single-side-openness 0");
  }
  if (!options.rigid_to_skin) report.rigid_to_skin_saves = draws_skins_could_save(plan.parts, plan.batches);
  for (const Batch& batch : plan.batches) {
    if (!batch.stays) (batch.shape == kNone ? report.merged : report.instanced) += batch.parts.size();
  }
  report.left = plan.parts.size() - report.merged - report.instanced;
  if (plan.parts.analysis.units_per_metre != 1 && options.cell_size == 0 && report.merged + report.instanced > 0) {
    report.notes.emplace_back(
        "the model is too large to be in metres, so cells are 150,000 units wide; set another with --cell-size");
  }
}

void choose_compression(Document& document, Compression compression) {
  if (compression == Compression::keep) return;
  if (compression != Compression::draco) gltf::unpack_draco(document);
  for (gltf::Mesh& mesh : document.meshes) mesh.wants_draco = compression == Compression::draco;
  if (compression != Compression::meshopt) document.meshopt.clear();
  if (compression == Compression::meshopt && document.meshopt.empty()) document.meshopt = gltf::kMeshopt;
}

/// Returns whether it has left accessors unused.
bool compress_geometry(Document& document, const Options& options, const Stacks& stacks, scene::Allowances& allowances,
                       Report& report) {
  const auto needs_work = [](const gltf::Mesh& mesh) { return mesh.wants_draco || mesh.needs_load_order; };
  if (!options.quantize && document.meshopt.empty() && std::ranges::none_of(document.meshes, needs_work)) return false;
  if (options.quantize) {
    auto [error, note] = quantize(document, options.quantize->amount, options, stacks.faces);
    // Otherwise the steps in the file say as much.
    if (options.price_download) allowances.vertices = error;
    if (!note.empty()) report.notes.push_back(std::move(note));
  }
  limit_steps(document);
  if (options.quantize && options.reorder && !document.meshopt.empty()) order_for_meshopt(document);
  gltf::encode_draco(document);
  keep_load_order(document);
  return true;
}

std::string switch_against(std::string_view extension, const Options& options) {
  const bool is_for_images = extension == gltf::kWebp || extension == gltf::kBasisu;
  if (is_for_images && options.texture_format != TextureFormat::keep) return "another --texture-format";
  if (extension == gltf::kInstancing) return "--no-instance";
  if (is_for_images) return "--no-atlas";
  return extension == gltf::kQuantization ? (options.quantize ? "no --quantize" : "") : "--compress none";
}

}  // namespace

PaintedPlan paint_plan(Plan first) {
  const Analysis& analysis = first.parts.analysis;
  std::optional<Plan> plan = std::move(first);
  for (;;) {
    Atlas atlas = paint_atlas(plan->parts, plan->atlas);
    // A plan that meets `max_draws` stands, whatever it costs.
    if (atlas.spending().is_within(plan->atlas.budget) || analysis.input.options.max_draws)
      return {std::move(*plan), std::move(atlas)};
    Prices prices = plan->parts.prices;
    prices.cuts_triangles = false;
    plan.emplace(make_plan(analysis, prices, plan->attempt + 1));
  }
}

gltf::Serialized run_pipeline(Document& document, const Options& chosen, const Destination& destination,
                              Stopwatch& clock, Report& report) {
  const auto lap = [&](const char* stage) { report.passes.push_back({stage, clock.lap()}); };
  lap("read");
  const Json required_before = document.root["extensionsRequired"];
  const bool came_with_draco = document.requires_extension(gltf::kDraco);
  Options options = chosen;
  Pruner pruner(document, options);
  report.patterns = count_pattern_uses(document, options);

  Input input = prepare(document, options, destination.viewer, destination.library);
  report.before = scene::count(document, input.survey);
  report.before.bytes = document.source_bytes;
  const Footprint footprint(document);
  report.before.gpu_bytes = footprint.gpu_bytes();
  options = with_lengths(chosen, document, input.survey);
  auto [first_analysis, allowances] = reduce_and_analyze(document, input);
  std::optional<Analysis> analysis = std::move(first_analysis);
  lap("analyze");

  std::optional<Plan> draft = choose_plan(*analysis, destination.thrift, true);
  if (cut_triangles(document, *draft)) {
    allowances.surface = allowances.surface.value_or(0);
    survey_again(input);
    analysis.emplace(analyze(input, std::move(analysis->stacks)));
    draft.emplace(choose_plan(*analysis, destination.thrift));
  }
  const Invariants invariants = measure_invariants(*analysis);
  const auto [plan, atlas] = paint_plan(std::move(*draft));
  tally(plan, report);

  lap("plan");

  const Emitted emitted = emit(document, plan, atlas);
  if (emitted.repacked_lightmaps > 0) {
    report.notes.emplace_back(
        "unused UV sets would have overlapped once merged, and were repacked; bake lightmaps after optimizing");
  }
  lap("emit");

  choose_compression(document, options.compression);
  document.is_for_download = options.price_download;
  pruner.dedup_and_prune(document);
  report.after = check_result(document, invariants, emitted.identities);
  lap("check");

  narrow_indices(document);

  if (recodes_images(options)) {
    transcode_images(document, input);
    const Counts images = scene::count(document, {});
    report.after.textures = images.textures;
    report.after.texels = images.texels;
  }
  if (compress_geometry(document, options, analysis->stacks, allowances, report)) pruner.prune(document);
  scene::write_allowances(document, allowances);
  report.allowed = allowances.describe();
  gltf::Serialized result = gltf::serialize_to(document, destination.file);
  report.after.bytes = result.size();
  const Footprint new_footprint(document);
  report.after.gpu_bytes = new_footprint.gpu_bytes();
  if (report.after.bytes > report.before.bytes)
    report.growth = explain_growth(footprint, new_footprint, report.after.bytes - report.before.bytes);
  if (came_with_draco && options.compression == Compression::meshopt && report.after.bytes > 2 * report.before.bytes)
    report.notes.emplace_back(
        "the input's Draco is the smaller download, though slower to decode; keep it with --compress draco");
  for (const std::string& name : result.required_extensions) {
    if (std::ranges::count(required_before.items(), Json(name)) == 0)
      report.new_requirements.push_back({name, switch_against(name, options)});
  }
  lap("compress");
  return result;
}

}  // namespace muster::optimizer
