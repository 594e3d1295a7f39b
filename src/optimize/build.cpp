#include "optimize/build.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "gltf/extensions.hpp"
#include "optimize/parts.hpp"
#include "optimize/recipes.hpp"
#include "optimize/rigs.hpp"

namespace muster::optimizer {
namespace {

using gltf::Accessor;
using gltf::Document;

struct Work {
  const Batch* batch;
  Finish finish;
  Trs transform;
  size_t assembled_by;  ///< batches of one shape share its vertices
  RigSkin rig;
  Assembly assembly;
  gltf::Attributes attributes;
  Json features;
  std::vector<std::pair<std::string, Accessor>> instance_attributes;
  bool came_packed = false;
  bool repacks_lightmap = false;
};

size_t count_distinct(const Stream& ids, const Json& null_id) {
  Numbering distinct;
  for (size_t i = 0; i < ids.count; ++i) {
    if (const float id = ids.get<1>(i).x; !null_id.is_number() || id != null_id.number()) distinct.add(hash_of(id));
  }
  return std::max<size_t>(distinct.size(), 1);
}

Json feature_set(const Batch& batch, const Identities& identities, size_t attribute) {
  const size_t count = group_by(batch.parts, [&](Id part) { return identities.row[part]; }).size();
  return Json::object({{"label", kFeatureLabel},
                       {"featureCount", count},
                       {"attribute", attribute},
                       {"propertyTable", identities.table[batch.parts.front()]}});
}

/// The parts' own feature id sets, counted again over the whole batch.
Json own_features(const Job& job, const Work& work) {
  Json features = gltf::extension(job.primitive(work.batch->parts.front()).rest, gltf::kMeshFeatures);
  if (features.is_null()) return features;
  for (Json& set : features.edit("featureIds").edit_items()) {
    const std::string name = "_FEATURE_ID_" + set["attribute"].dump();
    const auto ids = std::ranges::find(work.assembly.attributes, name, &std::pair<std::string, Accessor>::first);
    set.edit("featureCount") = count_distinct(ids->second.stream, set["nullFeatureId"]);
  }
  return features;
}

size_t free_feature_number(const gltf::Primitive& primitive) {
  size_t number = 0;
  while (gltf::find_attribute(primitive.attributes, text("_FEATURE_ID_{}", number)) != kNone) ++number;
  return number;
}

/// Draco quantizes every position, so those that came exact get the precision of a float.
void refine_exact_positions(const Job& job, Work& work) {
  Box bounds;
  for (const Id part : work.batch->parts)
    bounds.add(transformed(job.survey.geometries[job.parts[part].geometry].bounds, job.parts[part].placement));
  for (auto& [name, accessor] : work.assembly.attributes) {
    if (name == "POSITION" && accessor.step == 0)
      accessor.step = largest(bounds.size()) / work.transform.scale.y / 0x1p23;
  }
}

void merge(const Job& job, const MergePlan& plan, const Orderings& orderings, const Identities& identities,
           Work& work) {
  const Batch& batch = *work.batch;
  Recipe recipe =
      merge_recipe(job, plan, orderings, batch, work.finish, work.transform, identities.row, work.rig.joints);
  recipe.skin_bounds = work.rig.bounds;
  const size_t attribute = free_feature_number(job.primitive(batch.parts.front()));
  if (!identities.row.empty()) recipe.feature_attribute = text("_FEATURE_ID_{}", attribute);
  work.assembly = assemble(job, recipe);
  work.repacks_lightmap = recipe.repacks_lightmap;
  if (work.came_packed) refine_exact_positions(job, work);
  work.features = own_features(job, work);
  if (!identities.row.empty())
    work.features.edit("featureIds").edit_items().push_back(feature_set(batch, identities, attribute));
}

void instance(const Job& job, const std::vector<Repeat>& repeats, const Identities& identities, Work& work) {
  const std::vector<std::pair<Trs, Id>> instances = place_instances(job, repeats, *work.batch, work.transform);
  const auto add = [&](const char* name, uint8_t width, const std::optional<vec4>& usual, const auto& value_of) {
    std::vector<float> values;
    values.reserve(width * instances.size());
    bool is_needed = !usual;
    for (const auto& [trs, part] : instances) {
      const vec4 value = value_of(trs, part);
      is_needed = is_needed || glm::distance(value, *usual) > 2e-7F;
      for (int k = 0; k < width; ++k) values.push_back(value[k]);
    }
    if (is_needed)
      work.instance_attributes.emplace_back(
          name, Accessor::over(Bytes::from(std::move(values)), {Component::f32, width}, instances.size()));
  };
  add("TRANSLATION", 3, std::nullopt, [](const Trs& trs, Id) { return vec4(trs.translation, 0); });
  add("ROTATION", 4, vec4(0, 0, 0, 1),
      [](const Trs& trs, Id) { return vec4(trs.rotation.x, trs.rotation.y, trs.rotation.z, trs.rotation.w); });
  add("SCALE", 3, vec4(1), [](const Trs& trs, Id) { return vec4(trs.scale, 1); });
  if (identities.row.empty()) return;
  add("_FEATURE_ID_0", 1, std::nullopt,
      [&](const Trs&, Id part) { return vec4(static_cast<float>(identities.row[part])); });
}

gltf::Primitive add_primitive(Job& job, std::vector<Work>& works, size_t index) {
  Document& document = job.document;
  Work& work = works[index];
  Work& maker = works[work.assembled_by];
  if (&maker == &work) {
    for (const auto& [name, accessor] : work.assembly.attributes)
      work.attributes.push_back({name, append(document.accessors, accessor)});
  }
  // three.js has shared one geometry, ids and all, between instanced nodes whose accessors are the same. An index
  // accessor for each, over the same bytes, keeps them apart.
  gltf::Primitive primitive{maker.attributes, append(document.accessors, maker.assembly.indices), work.finish.material,
                            maker.assembly.mode};
  if (!maker.features.is_null()) gltf::edit_extension(primitive.rest, gltf::kMeshFeatures) = maker.features;

  primitive.keeps_order = std::ranges::any_of(work.batch->parts, [&](Id part) { return job.parts[part].is_ordered(); });
  return primitive;
}

/// `members` are one batch, or those of a stack, in their order.
Id add_node(Job& job, const Identities& identities, std::vector<Work>& works, const Ids& members) {
  Document& document = job.document;
  Work& work = works[members.front()];
  gltf::Node node{.name = text("{}{}", kBatchPrefix, members.front()), .skin = work.rig.skin};
  node.transform = work.transform;
  gltf::Mesh mesh{node.name};
  for (const Id member : members) {
    mesh.primitives.push_back(add_primitive(job, works, member));
    mesh.wants_draco = mesh.wants_draco || works[member].came_packed;
    for (const Id part : works[member].batch->parts) {
      mesh.needs_load_order = mesh.needs_load_order || job.parts[part].needs_load_order;
      mesh.coarsest_step = std::min(mesh.coarsest_step, job.parts[part].coarsest_step);
    }
  }
  node.mesh = append(document.meshes, std::move(mesh));
  for (auto& [name, accessor] : work.instance_attributes) {
    gltf::edit_extension(node.rest, gltf::kInstancing).edit("attributes").edit(name) =
        append(document.accessors, std::move(accessor));
  }
  if (work.batch->shape != kNone) document.require_extension(gltf::kInstancing);
  if (work.batch->shape != kNone && !identities.row.empty()) {
    gltf::edit_extension(node.rest, gltf::kInstanceFeatures).edit("featureIds") =
        Json::array({feature_set(*work.batch, identities, 0)});
  }
  return append(document.nodes, std::move(node));
}

}  // namespace

Built build_batches(Job& job, const std::vector<Batch>& batches, const MergePlan& plan,
                    const std::vector<Repeat>& repeats, const Identities& identities) {
  MaterialMaker materials(job, plan);
  std::optional<scene::MotionBounds> motion;
  std::vector<Work> works;
  std::vector<const Batch*> changing;
  Numbering shapes;
  std::vector<size_t> shape_makers;
  for (const Batch& batch : batches) {
    if (batch.stays) continue;
    Work work{&batch, materials.finish(batch), {}, works.size()};
    const Frame& frame = job.parts[batch.parts.front()].frame;
    if (frame.rig != kNone && !motion) motion.emplace(job.document, job.survey);
    work.rig = motion && frame.rig != kNone ? add_rig_skin(job, *motion, batch) : RigSkin{frame.skin};
    if (batch.shape != kNone) {
      const Id first = batch.parts.front();
      const auto [shape, is_new] = shapes.add(
          hash_of(batch.shape, job.surface(first).alpha_mode, job.parts[first].layout, job.parts[first].keeps_order));
      if (is_new) shape_makers.push_back(works.size());
      work.assembled_by = shape_makers[shape];
    }
    works.push_back(std::move(work));
    changing.push_back(&batch);
  }

  const Orderings orderings(job, changing);
  const std::vector<Ids> meshes = group_by(all_ids(works.size()), [&](Id i) {
    return works[i].batch->stack == kNone ? hash_of(i) : hash_of("stack", works[i].batch->stack);
  });
  parallel_for(meshes.size(), 1, [&](size_t i) {
    Batch whole{.shape = works[meshes[i].front()].batch->shape};
    for (const Id member : meshes[i]) extend(whole.parts, works[member].batch->parts);
    const Trs transform = batch_transform(job, whole);
    for (const Id member : meshes[i]) works[member].transform = transform;
  });
  parallel_for(works.size(), 1, [&](size_t i) {
    Work& work = works[i];
    const Batch& batch = *work.batch;

    work.came_packed = std::ranges::any_of(batch.parts, [&](Id part) {
      // With a fallback, Draco was not required, and must not become so.
      const gltf::Accessor& positions =
          job.document.accessors[gltf::find_attribute(job.primitive(part).attributes, "POSITION")];
      return positions.packed && !positions.fallback;
    });
    if (batch.shape == kNone) {
      merge(job, plan, orderings, identities, work);
      return;
    }
    instance(job, repeats, identities, work);
    if (work.assembled_by != i) return;
    work.assembly = assemble(job, shape_recipe(job, orderings, batch));
    work.features = own_features(job, work);
  });

  Built built;
  for (const Ids& members : meshes) {
    built.nodes.emplace_back(add_node(job, identities, works, members),
                             job.parts[works[members.front()].batch->parts.front()].frame);
  }
  built.repacked_lightmaps = static_cast<size_t>(std::ranges::count_if(works, &Work::repacks_lightmap));
  return built;
}

}  // namespace muster::optimizer
