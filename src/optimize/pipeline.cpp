#include "optimize/pipeline.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "gltf/compact.hpp"
#include "gltf/draco.hpp"
#include "gltf/extensions.hpp"
#include "optimize/dedup.hpp"
#include "optimize/graph.hpp"
#include "optimize/keep.hpp"
#include "optimize/parts.hpp"
#include "optimize/plan.hpp"
#include "optimize/precision.hpp"
#include "optimize/quantize.hpp"
#include "optimize/rigs.hpp"
#include "optimize/self_check.hpp"
#include "optimize/stacks.hpp"
#include "optimize/tighten.hpp"
#include "optimize/transcode.hpp"
#include "scene/census.hpp"

namespace muster::optimizer {
namespace {

using gltf::Document;
using gltf::Kind;

gltf::PerKind<Ids> find_unused(const Document& document) {
  gltf::PerKind<Ids> unused;
  const gltf::Marks used = gltf::find_reachable(document);
  for (const Kind kind : gltf::kKinds) {
    if (kind != Kind::view)
      unused[kind] = ids_where(all_ids(document.count(kind)), [&](Id id) { return !used[kind][id]; });
  }
  return unused;
}

/// A configurator may swap in a kept material that nothing uses yet.
void prune(Document& document, const Options& options, gltf::PerKind<Ids> spared) {
  const std::vector<Reason> kept = find_kept_materials(document, options);
  extend(spared[Kind::material],
         ids_where(all_ids(kept.size()), [&](Id id) { return kept[id] == Reason::kept_material; }));
  gltf::compact(document, spared);
}

void sign(Document& document) {
  Json& generator = document.root.edit("asset").edit("generator");
  const std::string_view source = generator.is_string() ? generator.string() : "";
  if (source.starts_with(kGeneratorPrefix) && source.find_first_of("0123456789") == kGeneratorPrefix.size()) return;
  generator = text("{}{}{}{}", kGeneratorPrefix, MUSTER_VERSION, source.empty() ? "" : ", from ", source);
}

void tally(const Job& job, const Plan& plan, Report& report) {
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
  if (!job.options.rigid_to_skin) report.rigid_to_skin_saves = draws_rigs_could_save(job, plan.batches);
  for (const Batch& batch : plan.batches) {
    if (!batch.stays) (batch.shape == kNone ? report.merged : report.instanced) += batch.parts.size();
  }
  report.left = job.parts.size() - report.merged - report.instanced;
  if (job.units_per_metre != 1 && job.options.cell_size == 0 && report.merged + report.instanced > 0) {
    report.notes.emplace_back(
        "the model is too large to be in metres, so cells are 150,000 units wide; set another with --cell-size");
  }
}

void choose_compression(Document& document, Compression compression) {
  if (compression == Compression::keep) return;
  for (gltf::Mesh& mesh : document.meshes) mesh.wants_draco = compression == Compression::draco;
  if (compression != Compression::draco) gltf::unpack_draco(document);
  if (compression != Compression::meshopt) document.meshopt.clear();
  if (compression == Compression::meshopt && document.meshopt.empty()) document.meshopt = gltf::kMeshopt;
}

std::string switch_against(std::string_view extension, const Options& options) {
  if (extension == gltf::kWebp && options.texture_format == TextureFormat::webp) return "another --texture-format";
  if (extension == gltf::kInstancing) return "--no-instance";
  if (extension == gltf::kWebp) return "--no-atlas";
  return extension == gltf::kQuantization ? (options.quantize ? "no --quantize" : "") : "--compress none";
}

}  // namespace

void check_options(const Options& options) {
  if (options.page_size < 64 || options.page_size > 16384) fail("--page-size must be from 64 to 16384");
  if (!(options.texture_budget >= 1 && options.texture_budget <= 1e6))
    fail("--texture-budget must be from 1 to 1000000");
  if (const double openness = options.single_side_openness.value_or(0); !(openness >= 0 && openness <= 1))
    fail("--single-side-openness must be from 0 to 1");
  if (options.shard_count == 0 || options.shard > options.shard_count) fail("--shard must be K/N, with K from 1 to N");
  if (!(options.quantize.value_or(1) > 0)) fail("--quantize must be more than 0 metres");
  if (!(options.cell_size >= 0)) fail("--cell-size must not be negative");
}

gltf::Serialized run_passes(Document& document, const Options& options, const Destination& destination,
                            Stopwatch& clock, Report& report) {
  const Lap lap = [&](const char* pass) { report.passes.push_back({pass, clock.lap()}); };
  lap("read");
  const Json required_before = document.root["extensionsRequired"];
  // A file that draws nothing is a library of meshes or materials, and is never pruned.
  const bool prunes =
      options.prune && std::ranges::any_of(document.nodes, [](const gltf::Node& node) { return node.mesh != kNone; });
  const gltf::PerKind<Ids> unused = prunes ? gltf::PerKind<Ids>() : find_unused(document);
  report.patterns = count_pattern_uses(document, options);
  const size_t materials_before = document.materials.size();

  Job job = prepare(document, options, destination.shared, destination.viewer, lap);
  report.before = scene::count(document, job.survey);
  report.before.materials = materials_before;
  report.before.bytes = document.source_bytes;
  const Invariants invariants = measure_invariants(job);
  const Plan plan = make_plan(job, true, lap);
  tally(job, plan, report);

  const Identities identities = options.ids ? identify(job, plan.batches) : Identities();
  lap("identify");
  const Built built = build_batches(job, plan.batches, plan.merges, plan.repeats, identities);
  if (built.repacked_lightmaps > 0) {
    report.notes.emplace_back(
        "unused UV sets would have overlapped once merged, and were repacked; bake lightmaps after optimizing");
  }
  rewire_nodes(job, plan.batches, built);
  lap("merge");

  choose_compression(document, options.compression);
  sign(document);
  const bool keeps_unused = !std::ranges::all_of(unused.values, &Ids::empty);
  if (options.dedup) dedup_textures(document);
  prune(document, options, unused);
  if (options.dedup && !keeps_unused && dedup_meshes(document)) prune(document, options, {});
  lap("prune");

  report.after = check_result(document, invariants, identities);
  lap("check");
  const bool packs = std::ranges::any_of(document.meshes, &gltf::Mesh::wants_draco);
  if (packs || options.quantize || !document.meshopt.empty() ||
      std::ranges::any_of(document.meshes, &gltf::Mesh::needs_load_order)) {
    const gltf::PerKind<Ids> still_unused = keeps_unused ? find_unused(document) : gltf::PerKind<Ids>();
    if (options.quantize) quantize(document, *options.quantize, options);
    limit_steps(document);
    if (options.quantize && options.reorder && !document.meshopt.empty()) tighten(document);
    gltf::encode_draco(document);
    keep_load_order(document);
    prune(document, options, still_unused);
  }
  if (options.texture_format != TextureFormat::keep) transcode_images(document, options.texture_format);
  gltf::Serialized result = gltf::serialize_to(document, destination.file);
  report.after.bytes = result.size();
  for (const std::string& name : result.required_extensions) {
    if (std::ranges::count(required_before.items(), Json(name)) == 0)
      report.new_requirements.push_back({name, switch_against(name, options)});
  }
  lap("encode");
  return result;
}

}  // namespace muster::optimizer
