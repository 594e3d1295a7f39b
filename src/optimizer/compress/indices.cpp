#include "optimizer/compress/indices.hpp"

#include "gltf/foreign.hpp"

namespace muster::optimizer {

void narrow_indices(gltf::Document& document) {
  std::optional<gltf::Marks> frozen;
  for (const gltf::Mesh& mesh : document.meshes) {
    for (const gltf::Primitive& primitive : mesh.primitives) {
      const Stream stream = document.stream(primitive.indices);
      const size_t vertices = document.stream(primitive, "POSITION").count;
      if (stream.format.component != Component::u32 || vertices == 0 || gltf::index_format(vertices) == stream.format)
        continue;
      if (!frozen) frozen = gltf::find_frozen(document);
      gltf::Accessor& accessor = document.accessors[primitive.indices];
      if (accessor.packed || (*frozen)[gltf::Kind::accessor][primitive.indices]) continue;
      Ids indices(stream.count);
      for (size_t i = 0; i < indices.size(); ++i) indices[i] = stream.index(i);
      const Json rest = accessor.rest;
      accessor = gltf::index_accessor(indices, vertices);
      accessor.rest = rest;
    }
  }
}

}  // namespace muster::optimizer
