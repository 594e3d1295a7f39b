#include "gltf/validate.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/grouping.hpp"
#include "base/parallel.hpp"
#include "gltf/extensions.hpp"
#include "gltf/references.hpp"

namespace muster::gltf {
namespace {

// Names and visibility are inherited, so a node's cost grows with its depth.
constexpr size_t kMostNodeDepth = 4096;
// Nodes, primitives and instances multiply, so a small file can ask for billions.
constexpr uint64_t kMostPlacedPrimitives = uint64_t{1} << 25;

void check_depth(const Document& document, const Ids& parents) {
  Ids level = ids_where(all_ids(parents.size()), [&](Id node) { return parents[node] == kNone; });
  for (size_t depth = 1; !level.empty(); ++depth) {
    if (depth > kMostNodeDepth)
      within("nodes", level.front(), [] { fail("the nodes nest deeper than the limit of {} levels", kMostNodeDepth); });
    for (const Id node : std::exchange(level, {})) extend(level, document.nodes[node].children);
  }
}

void check_node_trees(const Document& document) {
  Ids parents(document.nodes.size(), kNone);
  for (Id node = 0; node < document.nodes.size(); ++node) {
    for (const Id child : document.nodes[node].children) {
      if (parents[child] != kNone) {
        within("nodes", node, [&] { fail("node {} is a child of node {} already", child, parents[child]); });
      }
      parents[child] = node;
    }
  }
  Ids climbed_from(document.nodes.size(), kNone);
  for (Id start = 0; start < document.nodes.size(); ++start) {
    Id node = start;
    for (; node != kNone && climbed_from[node] == kNone; node = parents[node]) climbed_from[node] = start;
    if (node != kNone && climbed_from[node] == start)
      within("nodes", node, [] { fail("the node is its own ancestor"); });
  }
  check_depth(document, parents);
  Ids listed_in(document.nodes.size(), kNone);
  for (Id scene = 0; scene < document.scenes.size(); ++scene) {
    within("scenes", scene, [&] {
      for (const Json& root : document.scenes[scene]["nodes"].items()) {
        if (parents[root.id()] != kNone)
          fail("node {} is not a root: it is a child of node {}", root.id(), parents[root.id()]);
        if (std::exchange(listed_in[root.id()], scene) == scene) fail("node {} is listed twice", root.id());
      }
    });
  }
}

void check_shape(const Stream& stream, uint8_t least_width, uint8_t most_width, size_t least_count) {
  const Format format = stream.format;
  if (format.columns != 1 || format.width < least_width || format.width > most_width) {
    fail("expected a {} accessor, found {}", type_of({.width = most_width}), type_of(format));
  }
  if (stream.count < least_count) fail("it has {} elements where {} are needed", stream.count, least_count);
}

std::pair<uint8_t, uint8_t> widths_of(std::string_view attribute) {
  if (attribute == "POSITION" || attribute == "NORMAL" || attribute == "TRANSLATION" || attribute == "SCALE")
    return {3, 3};
  if (attribute == "TANGENT" || attribute.starts_with("COLOR_")) return {3, 4};
  if (attribute.starts_with("TEXCOORD_")) return {2, 3};
  if (attribute == "ROTATION" || attribute.starts_with("JOINTS_") || attribute.starts_with("WEIGHTS_")) return {4, 4};
  return {0, 0};
}

void check_attribute(std::string_view name, const Stream& stream, size_t count) {
  within(name, [&] {
    if (const auto [least, most] = widths_of(name); most > 0) check_shape(stream, least, most, count);
    if (stream.count < count) fail("it has {} elements where {} are needed", stream.count, count);
  });
}

uint32_t largest_index(const Stream& indices) {
  return with_type(indices.format.component, [&]<class T>(T top) {
    if (indices.stride == sizeof(T)) {  // a constant stride vectorizes
      for (size_t i = 0; i < indices.count; ++i) top = std::max(top, load<T>(indices.data + i * sizeof(T)));
    } else {
      for (size_t i = 0; i < indices.count; ++i) top = std::max(top, load<T>(indices.at(i)));
    }
    return static_cast<uint32_t>(static_cast<int64_t>(top));
  });
}

void check_primitive(const Document& document, const Primitive& primitive) {
  const Stream positions = document.stream(primitive, "POSITION");
  const auto check_all = [&](const Attributes& attributes) {
    for (const auto& [name, accessor] : attributes) check_attribute(name, document.stream(accessor), positions.count);
  };
  within("attributes", [&] { check_all(primitive.attributes); });
  for (size_t i = 0; i < primitive.targets.size(); ++i) within("targets", i, [&] { check_all(primitive.targets[i]); });
  if (primitive.indices == kNone) return;
  within("indices", [&] {
    const Stream indices = document.stream(primitive.indices);
    const Component type = indices.format.component;
    check_shape(indices, 1, 1, 0);
    if (type != Component::u8 && type != Component::u16 && type != Component::u32) fail("expected unsigned integers");
    const uint32_t top = largest_index(indices);
    if (positions && indices.count > 0 && top >= positions.count)
      fail("index {} is past the {} vertices", top, positions.count);
  });
}

/// Returns their number.
size_t check_instances(const Document& document, const Node& node) {
  const Json::Object& attributes = extension(node.rest, kInstancing)["attributes"].members();
  size_t count = 0;
  for (const auto& [name, accessor] : attributes) count = std::max<size_t>(count, document.stream(accessor.id()).count);
  within("extensions.EXT_mesh_gpu_instancing.attributes", [&] {
    for (const auto& [name, accessor] : attributes) check_attribute(name, document.stream(accessor.id()), count);
  });
  return count;
}

void check_nodes(const Document& document) {
  uint64_t placed = 0;
  for (size_t i = 0; i < document.nodes.size(); ++i) {
    within("nodes", i, [&] {
      const Node& node = document.nodes[i];
      const size_t copies = std::max<size_t>(check_instances(document, node), 1);
      if (node.mesh != kNone) placed += copies * std::max<size_t>(document.meshes[node.mesh].primitives.size(), 1);
      if (placed > kMostPlacedPrimitives) {
        throw Error(
            text("the nodes place more than the limit of {} primitives, counting each instance", kMostPlacedPrimitives),
            "split the model");
      }
    });
  }
}

bool has_finite_positions(const Document& document, const Primitive& primitive) {
  const Stream positions = document.stream(primitive, "POSITION");
  const Stream indices = document.stream(primitive.indices);
  for (size_t i = 0; positions && i < (indices ? indices : positions).count; ++i) {
    if (positions.get<3>(indices ? indices.index(i) : i) * 0.0F != vec3(0)) return false;
  }
  return true;
}

void check_skin(const Document& document, const Json& skin) {
  const Stream matrices = document.stream(skin["inverseBindMatrices"].id());
  if (matrices && (matrices.format != Format{Component::f32, 4, 4} || matrices.count < skin["joints"].items().size())) {
    throw Error("expected a float MAT4 for each joint").inside("inverseBindMatrices");
  }
}

void check_animation(const Json& animation) {
  const Json::Array& samplers = animation["samplers"].items();
  for (size_t i = 0; i < samplers.size(); ++i) {
    if (samplers[i].has("input") && samplers[i].has("output")) continue;
    within("samplers", i, [] { fail("a sampler needs an input and an output"); });
  }
  const Json::Array& channels = animation["channels"].items();
  for (size_t i = 0; i < channels.size(); ++i) {
    within("channels", i, [&] {
      channel_target(channels[i]);
      if (channels[i]["sampler"].id() >= samplers.size()) fail("it names no sampler that exists");
    });
  }
}

template <class T, class Check>
void check_each(Kind kind, const std::vector<T>& items, const Check& check) {
  parallel_for(items.size(), 256, [&](size_t i) { within(name_of(kind), i, [&] { check(items[i]); }); });
}

}  // namespace

void check_references(const Document& document, UnusedItems& unused) {
  PerKind<size_t> counts;
  for (const Kind kind : kKinds) counts[kind] = document.count(kind);
  const std::function<void(Kind, Id)> check = [&](Kind target, Id id) {
    if (id >= counts[target]) fail("there is no {}[{}]: the file has {}", name_of(target), id, counts[target]);
  };
  for (const Kind kind : kKinds) {
    if (kind >= Kind::image) break;  // these refer to nothing
    parallel_for(counts[kind], 1024, [&](size_t i) {
      unused.tolerate(kind, i, [&] { for_each_reference(document, kind, static_cast<Id>(i), check); });
    });
  }
  check_node_trees(document);
}

void check_contents(const Document& document, UnusedItems& unused) {
  check_each(Kind::mesh, document.meshes, [&](const Mesh& mesh) {
    unused.tolerate(Kind::mesh, static_cast<size_t>(&mesh - document.meshes.data()), [&] {
      for (size_t i = 0; i < mesh.primitives.size(); ++i) {
        within("primitives", i, [&] { check_primitive(document, mesh.primitives[i]); });
      }
    });
  });
  check_nodes(document);
  check_each(Kind::skin, document.skins, [&](const Json& skin) { check_skin(document, skin); });
  check_each(Kind::animation, document.animations, check_animation);
}

void check_positions(const Document& document) {
  std::vector<bool> is_drawn(document.meshes.size());
  for (const Node& node : document.nodes) {
    if (node.mesh != kNone) is_drawn[node.mesh] = true;
  }
  parallel_for(is_drawn.size(), 16, [&](size_t mesh) {
    const std::vector<Primitive>& primitives = document.meshes[mesh].primitives;
    for (size_t i = 0; is_drawn[mesh] && i < primitives.size(); ++i) {
      if (!has_finite_positions(document, primitives[i])) fail_on_vertex(mesh, i);
    }
  });
}

void fail_on_vertex(size_t mesh, size_t primitive) {
  throw Error("a vertex is NaN or infinite", "repair the mesh and export it again")
      .inside(text("meshes[{}].primitives[{}].attributes.POSITION", mesh, primitive));
}

}  // namespace muster::gltf
