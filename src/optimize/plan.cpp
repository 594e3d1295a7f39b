#include "optimize/plan.hpp"

#include "base/parallel.hpp"
#include "optimize/cost.hpp"
#include "optimize/dedup.hpp"
#include "optimize/explain.hpp"
#include "optimize/glass.hpp"
#include "optimize/instancing.hpp"
#include "optimize/keep.hpp"
#include "optimize/opacity.hpp"
#include "optimize/parts.hpp"
#include "optimize/rigs.hpp"
#include "optimize/sides.hpp"
#include "optimize/stacks.hpp"
#include "optimize/surfaces.hpp"
#include "optimize/units.hpp"
#include "scene/palettes.hpp"

namespace muster::optimizer {

Job prepare(gltf::Document& document, const Options& options, SharedImages* shared, Viewer viewer, const Lap& lap) {
  Job job{document, options, shared, viewer, scene::survey(document)};
  job.images.resize(document.images.size());
  parallel_for(job.images.size(), 256,
               [&](size_t i) { job.images[i] = image::probe(document.images[i].bytes.span()); });
  list_parts(job);
  job.units_per_metre = guess_units_per_metre(job);
  lap("survey");

  const scene::DrawOrder order = scene::draw_order(document, job.survey, viewer == Viewer::three);
  if (options.dedup) dedup_textures(document);
  job.image_uses = gltf::find_image_uses(document);
  const std::vector<bool> palettes = scene::find_palettes(document, job.survey);
  for (size_t i = 0; i < palettes.size(); ++i) document.images[i].is_palette = palettes[i];
  job.kept_materials = find_kept_materials(document, options);
  if (options.fold) apply_opaque(job, plan_opaque(job));
  job.kept_materials.resize(document.materials.size(), Reason::none);
  find_surfaces(job);
  finish_parts(job);
  separate_glass(job);
  lap("materials");
  find_stacks(job, order);
  if (options.rigid_to_skin && options.merge) form_rigs(job);
  lap("order");
  return job;
}

Plan make_plan(Job& job, bool paint, const Lap& lap) {
  Plan plan{find_repeats(job)};
  SingleSider sider(job, plan.repeats);
  sider.convert_classes();
  InstancePlan instances = plan_instances(job, plan.repeats);
  for (const auto& [part, reason] : instances.refused) job.parts[part].refusal = reason;
  lap("repeats");

  double image_bytes = 0;
  for (const gltf::Image& image : job.document.images) image_bytes += static_cast<double>(image.bytes.size());
  const double room =
      job.options.texture_format == TextureFormat::png
          ? std::numeric_limits<double>::max()
          : cost::byte_limit(static_cast<double>(job.document.source_bytes)) - instances.bytes - image_bytes;
  // Someone who raises the texture budget, or wants PNG, has asked for a larger file.
  plan.merges =
      plan_merges(job, instances.to_merge, std::max(room, 1e6) * std::max(job.options.texture_budget - 1, 1.0), paint);
  plan.batches = std::move(plan.merges.batches);
  extend(plan.batches, std::move(instances.batches));
  order_batches(job, plan.batches);
  lap("atlas");

  plan.reasons = explain(job, plan.batches);  // before sides differ between batches that they did not part
  sider.convert_batches(plan.batches);
  plan.single_sided = sider.triangles();
  plan.spared_a_lone_shell = sider.spared_a_lone_shell();
  lap("sides");
  return plan;
}

}  // namespace muster::optimizer
