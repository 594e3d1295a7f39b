#include "optimizer/emit/batches.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "gltf/extensions.hpp"
#include "optimizer/emit/sources.hpp"
#include "optimizer/markers.hpp"

namespace muster::optimizer {
namespace {

using gltf::Accessor;
using gltf::Document;

struct BatchMesh {
  const Batch* batch;
  BatchMaterial material;
  Trs transform;
  size_t vertex_owner;  ///< batches of one shape share its vertices
  RigidSkin skin;
  MergedVertices vertices;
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
Json own_features(const PlannedParts& planned, const BatchMesh& built) {
  Json features = gltf::extension(planned.input.primitive(built.batch->parts.front()).rest, gltf::kMeshFeatures);
  if (features.is_null()) return features;
  for (Json& set : features.edit("featureIds").edit_items()) {
    const std::string name = "_FEATURE_ID_" + set["attribute"].dump();
    const auto ids = std::ranges::find(built.vertices.attributes, name, &std::pair<std::string, Accessor>::first);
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
void refine_exact_positions(const PlannedParts& planned, BatchMesh& built) {
  Aabb bounds;
  for (const Id part : built.batch->parts)
    bounds.add(transformed(planned.input.geometry(part).bounds, planned[part].placement.matrix));
  for (auto& [name, accessor] : built.vertices.attributes) {
    if (name == "POSITION" && accessor.step == 0)
      accessor.step = largest(bounds.size()) / built.transform.scale.y / 0x1p23;
  }
}

void merge(const Plan& plan, const Atlas& atlas, const IndexOrders& orders, const Identities& identities,
           BatchMesh& built) {
  const PlannedParts& planned = plan.parts;
  const Batch& batch = *built.batch;
  MergeSpec spec =
      merge_spec(plan, atlas, orders, batch, built.material, built.transform, identities.row, built.skin.joints);
  spec.skin_bounds = built.skin.bounds;
  const size_t attribute = free_feature_number(planned.input.primitive(batch.parts.front()));
  if (!identities.row.empty()) spec.feature_attribute = text("_FEATURE_ID_{}", attribute);
  built.vertices = merge_vertices(planned.input, spec);
  built.repacks_lightmap = spec.repacks_lightmap;
  if (built.came_packed) refine_exact_positions(planned, built);
  built.features = own_features(planned, built);
  if (!identities.row.empty())
    built.features.edit("featureIds").edit_items().push_back(feature_set(batch, identities, attribute));
}

void instance(const PlannedParts& planned, const std::vector<Repeat>& repeats, const Identities& identities,
              BatchMesh& built) {
  const std::vector<std::pair<Trs, Id>> instances = place_instances(planned, repeats, *built.batch, built.transform);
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
      built.instance_attributes.emplace_back(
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

gltf::Primitive add_primitive(Document& document, const PlannedParts& planned, std::vector<BatchMesh>& all_built,
                              size_t index) {
  BatchMesh& built = all_built[index];
  BatchMesh& maker = all_built[built.vertex_owner];
  if (&maker == &built) {
    for (const auto& [name, accessor] : built.vertices.attributes)
      built.attributes.push_back({name, append(document.accessors, accessor)});
  }
  // three.js has shared one geometry, ids and all, between instanced nodes whose accessors are the same. An index
  // accessor for each, over the same bytes, keeps them apart.
  gltf::Primitive primitive{maker.attributes, append(document.accessors, maker.vertices.indices),
                            built.material.material, maker.vertices.mode};
  if (!maker.features.is_null()) gltf::edit_extension(primitive.rest, gltf::kMeshFeatures) = maker.features;

  primitive.keeps_order = std::ranges::any_of(built.batch->parts, [&](Id part) { return planned.is_ordered(part); });
  return primitive;
}

/// `members` are one batch, or those of a stack, in their order.
Id add_node(Document& document, const PlannedParts& planned, const Identities& identities,
            std::vector<BatchMesh>& all_built, const Ids& members) {
  BatchMesh& built = all_built[members.front()];
  gltf::Node node{.name = text("{}{}", kBatchPrefix, members.front()), .skin = built.skin.skin};
  node.transform = built.transform;
  gltf::Mesh mesh{node.name};
  for (const Id member : members) {
    mesh.primitives.push_back(add_primitive(document, planned, all_built, member));
    if (identities.row.empty()) mark_as_batch(mesh.primitives.back());
    mesh.wants_draco = mesh.wants_draco || all_built[member].came_packed;
    for (const Id part : all_built[member].batch->parts) {
      mesh.needs_load_order = mesh.needs_load_order || planned[part].needs_load_order;
      mesh.coarsest_step = std::min(mesh.coarsest_step, planned[part].coarsest_step);
    }
  }
  node.mesh = append(document.meshes, std::move(mesh));
  for (auto& [name, accessor] : built.instance_attributes) {
    gltf::edit_extension(node.rest, gltf::kInstancing).edit("attributes").edit(name) =
        append(document.accessors, std::move(accessor));
  }
  if (built.batch->shape != kNone) document.require_extension(gltf::kInstancing);
  if (built.batch->shape != kNone && !identities.row.empty()) {
    gltf::edit_extension(node.rest, gltf::kInstanceFeatures).edit("featureIds") =
        Json::array({feature_set(*built.batch, identities, 0)});
  }
  return append(document.nodes, std::move(node));
}

/// The batches of one mesh, as one.
Batch joined(const std::vector<BatchMesh>& all_built, const Ids& members) {
  Batch whole = *all_built[members.front()].batch;
  for (const Id member : std::span(members).subspan(1)) extend(whole.parts, all_built[member].batch->parts);
  return whole;
}

/// A mesh has one skin, which its batches share.
void add_skin(const PlannedParts& planned, SkinMaker& skins, std::vector<BatchMesh>& all_built, const Ids& members) {
  const Space& space = planned.space(all_built[members.front()].batch->parts.front());
  const RigidSkin skin = space.rigid_skin != kNone ? skins.add(joined(all_built, members)) : RigidSkin{space.skin};
  auto joints = skin.joints.begin();
  for (const Id member : members) {
    const auto first =
        std::exchange(joints, joints + (skin.joints.empty() ? 0 : std::ssize(all_built[member].batch->parts)));
    all_built[member].skin = {skin.skin, Ids(first, joints), skin.bounds};
  }
}

}  // namespace

BatchNodes add_batches(Document& document, const Plan& plan, const Atlas& atlas, const Identities& identities,
                       SkinMaker& skins) {
  const PlannedParts& planned = plan.parts;
  MaterialMaker materials(document, plan, atlas);
  std::vector<BatchMesh> all_built;
  std::vector<const Batch*> changing;
  Numbering shapes;
  std::vector<size_t> shape_makers;
  for (const Batch& batch : plan.batches) {
    if (batch.stays) continue;
    BatchMesh built{&batch, materials.add(batch), {}, all_built.size()};

    if (batch.shape != kNone) {
      const Id first = batch.parts.front();
      const auto [shape, is_new] = shapes.add(hash_of(batch.shape, planned.surface(first).alpha_mode,
                                                      planned.layout(first).key, planned.keeps_order(first)));
      if (is_new) shape_makers.push_back(all_built.size());
      built.vertex_owner = shape_makers[shape];
    }
    all_built.push_back(std::move(built));
    changing.push_back(&batch);
  }

  const IndexOrders orders(planned, changing);
  const std::vector<Ids> meshes = group_by(all_ids(all_built.size()), [&](Id i) {
    return all_built[i].batch->stack == kNone ? hash_of(i) : hash_of("stack", all_built[i].batch->stack);
  });
  for (const Ids& members : meshes) add_skin(planned, skins, all_built, members);
  parallel_for(meshes.size(), 1, [&](size_t i) {
    const Trs transform = batch_transform(planned, joined(all_built, meshes[i]));
    for (const Id member : meshes[i]) all_built[member].transform = transform;
  });
  parallel_for(all_built.size(), 1, [&](size_t i) {
    BatchMesh& built = all_built[i];
    const Batch& batch = *built.batch;

    built.came_packed = std::ranges::any_of(batch.parts, [&](Id part) {
      // With a fallback, Draco was not required, and must not become so.
      const gltf::Accessor& positions =
          planned.input.document.accessors[gltf::find_attribute(planned.input.primitive(part).attributes, "POSITION")];
      const gltf::Document& source = planned.input.document;
      return (positions.packed && !positions.fallback) ||
             source.meshes[source.nodes[planned.input.draw(part).node].mesh].wants_draco;
    });
    if (batch.shape == kNone) {
      merge(plan, atlas, orders, identities, built);
      return;
    }
    instance(planned, plan.repeats, identities, built);
    if (built.vertex_owner != i) return;
    built.vertices = merge_vertices(planned.input, shape_spec(planned, orders, batch));
    built.features = own_features(planned, built);
  });

  BatchNodes batch_nodes;
  for (const Ids& members : meshes) {
    batch_nodes.nodes.emplace_back(add_node(document, planned, identities, all_built, members),
                                   planned.space(all_built[members.front()].batch->parts.front()));
  }
  batch_nodes.repacked_lightmaps = static_cast<size_t>(std::ranges::count_if(all_built, &BatchMesh::repacks_lightmap));
  return batch_nodes;
}

}  // namespace muster::optimizer
