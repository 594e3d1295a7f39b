#include "optimizer/compress/load_order.hpp"

#include "gltf/foreign.hpp"

namespace muster::optimizer {

void keep_load_order(gltf::Document& document) {
  const gltf::Marks frozen = gltf::find_frozen(document);
  for (size_t id = 0; id < document.meshes.size(); ++id) {
    gltf::Mesh& mesh = document.meshes[id];
    if (!mesh.needs_load_order || mesh.primitives.back().attributes.empty() || frozen[gltf::Kind::mesh][id]) continue;
    gltf::Primitive& primitive = mesh.primitives.back();
    Id& last = primitive.indices != kNone ? primitive.indices : primitive.attributes.back().accessor;
    if (document.accessors[last].packed || frozen[gltf::Kind::accessor][last]) continue;
    last = append(document.accessors, gltf::Accessor(document.accessors[last]));
    document.accessors[last].has_own_view = true;
  }
}

}  // namespace muster::optimizer
