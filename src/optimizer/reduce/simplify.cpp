#include "optimizer/reduce/simplify.hpp"

#include <cassert>

#include "base/parallel.hpp"
#include "geometry/simplify.hpp"
#include "gltf/foreign.hpp"
#include "optimizer/compress/precision.hpp"
#include "optimizer/plan/repeats.hpp"
#include "optimizer/reduce/poses.hpp"
#include "optimizer/reduce/primitives.hpp"

namespace muster::optimizer {
namespace {

using geometry::Topology;

// Of an object's own size: small things keep their shape, for someone who comes close.
constexpr double kMostErrorOfAnObject = 0.01;
constexpr float kNormalTolerance = 0.1F;
constexpr float kColourTolerance = 1.5F / 255;
constexpr float kNormalWeight = 0.5F;
constexpr float kColourWeight = 2;

/// What all the parts that draw one geometry allow.
struct Limits {
  Id part = kNone;  ///< one of them; a skinned one, if any is
  double scale = 0;
  double error = std::numeric_limits<double>::infinity();  ///< in the geometry's units
  bool is_free = true;
  bool is_blended = false;
  bool keeps_order = false;
  Ids locked;  ///< triangles that lie on others, where the very corners decide which shows
  std::vector<std::pair<Id, Id>> primitives;
};

std::vector<Limits> find_limits(const Analysis& analysis, double error) {
  const Input& input = analysis.input;
  const gltf::Document& document = input.document;
  const gltf::Marks frozen = gltf::find_frozen(document);
  const std::vector<double> scales = largest_mesh_scales(document, input.survey);
  std::vector<Limits> all(input.survey.geometries.size());
  for (const LayeredFace& face : analysis.stacks.faces)
    all[input.draw(face.part).geometry].locked.push_back(face.triangle);
  Numbering primitives;
  for (Id part = 0; part < input.part_count(); ++part) {
    const scene::Draw& draw = input.draw(part);
    const Id mesh = document.nodes[draw.node].mesh;

    Limits& limits = all[draw.geometry];
    if (limits.part == kNone || scene::is_skinned(document, draw)) limits.part = part;
    limits.scale = std::max(limits.scale, scales[mesh]);
    limits.error = std::min(
        {limits.error, error / scales[mesh], kMostErrorOfAnObject * glm::length(input.geometry(part).bounds.size())});
    limits.is_blended = limits.is_blended || gltf::alpha_mode_of(analysis.materials.body_of(part)) == AlphaMode::blend;
    limits.keeps_order = limits.keeps_order || analysis.stacks.of_part[part].keeps_order;
    // An engine builds its colliders and LODs from the very triangles.
    limits.is_free =
        limits.is_free && scales[mesh] > 0 && analysis.hierarchy.kept_nodes[draw.node] != Reason::engine_name;
    if (!primitives.add(hash_of(mesh, draw.slot)).is_new) continue;
    limits.primitives.emplace_back(mesh, draw.slot);
    limits.is_free = limits.is_free && input.topology(part).triangles() > 0 &&
                     can_rebuild(document, frozen, mesh, input.primitive(part)) &&
                     vertex_accessors(input.primitive(part)) == vertex_accessors(input.primitive(limits.part));
  }
  return all;
}

geometry::DetailedMesh read_mesh(const gltf::Document& document, const gltf::Primitive& primitive, const Ids& vertices,
                                 double uv_step) {
  geometry::DetailedMesh mesh;
  for (const auto& [name, accessor] : primitive.attributes) {
    const Stream stream = document.stream(accessor);
    const auto add = [&](int width, double tolerance, float weight, const auto& convert) {
      geometry::VertexValues& attribute = mesh.attributes.emplace_back(std::vector<vec4>(), width, tolerance, weight);
      attribute.values.reserve(vertices.size());
      for (const Id vertex : vertices) {
        const vec4 value = convert(stream.get<4>(vertex));
        attribute.values.push_back(std::isfinite(glm::dot(value, value)) ? value : vec4(0));
      }
    };
    if (name == "POSITION") {
      std::ranges::transform(vertices, std::back_inserter(mesh.positions),
                             [&](Id vertex) { return stream.get<3>(vertex); });
    } else if (name == "NORMAL" || name == "TANGENT") {
      add(stream.format.width, kNormalTolerance, name == "NORMAL" ? kNormalWeight : kNormalWeight / 4,
          [](const vec4& value) { return vec4(normalize_or_zero(vec3(value)), value.w); });
    } else if (name == "COLOR_0") {
      add(stream.format.width, kColourTolerance, kColourWeight,
          [](const vec4& value) { return vec4(glm::sqrt(glm::abs(vec3(value))), value.a); });
    } else if (!name.starts_with("JOINTS_") && !name.starts_with("WEIGHTS_") && !gltf::is_id_attribute(name)) {
      add(stream.format.width, uv_step, 0, std::identity());
    }
  }
  return mesh;
}

/// Triangles by the ids that the primitive came with, so that each feature is simplified as an object of its own.
std::vector<Ids> split_by_feature(const gltf::Document& document, const gltf::Primitive& primitive,
                                  const Topology& topology) {
  std::vector<Stream> ids;
  for (const auto& [name, accessor] : primitive.attributes) {
    if (gltf::is_id_attribute(name)) ids.push_back(document.stream(accessor));
  }
  if (ids.empty()) return {topology.indices};
  std::vector<Ids> features = group_by(all_ids(topology.triangles()), [&](Id triangle) {
    Hash key = 0;
    for (const Id vertex : topology.triangle(triangle)) {
      for (const Stream& stream : ids) key = hash_of(key, stream.get<1>(vertex).x);
    }
    return key;
  });
  for (Ids& feature : features) {
    Ids indices;
    for (const size_t triangle : feature)
      std::ranges::copy(std::span(topology.indices).subspan(3 * triangle, 3), std::back_inserter(indices));
    feature = std::move(indices);
  }
  return features;
}

/// Over the local vertices of the part's topology, which its copies share.
std::optional<Topology> simplify_shape(const Input& input, const Limits& limits, const TrialPoses& poses,
                                       double uv_step) {
  const gltf::Primitive& primitive = input.primitive(limits.part);
  const Topology& source = input.topology(limits.part);
  std::vector<Stream> streams;
  for (const Id accessor : vertex_accessors(primitive)) streams.push_back(input.document.stream(accessor));
  const Topology welded = geometry::welded(source, streams);
  geometry::DetailedMesh mesh = read_mesh(input.document, primitive, welded.vertices, uv_step);
  mesh.is_locked.resize(mesh.positions.size());
  for (const size_t triangle : limits.locked) {
    for (size_t k = 0; k < 3; ++k) mesh.is_locked[welded.indices[3 * triangle + k]] = true;
  }
  mesh.poses = poses.of(input.draw(limits.part).node, primitive, welded.vertices, limits.scale);
  std::vector<Ids> features = split_by_feature(input.document, primitive, welded);
  const bool would_reorder = features.size() > 1 || source.triangles() > geometry::kMostTrianglesInAPatch;
  if ((limits.keeps_order || limits.is_blended) && would_reorder) return std::nullopt;
  parallel_for(features.size(), 1, [&](size_t i) {
    // A pose may open a triangle that is empty at rest.
    const Ids needed = mesh.poses.empty()
                           ? geometry::without_needless_triangles(mesh.positions, features[i], !limits.is_blended)
                           : features[i];
    Bounds<vec3> bounds;
    for (const Id index : needed) bounds.add(mesh.positions[index]);
    if (!needed.empty())
      features[i] =
          geometry::simplified(mesh, needed, std::min(limits.error, kMostErrorOfAnObject * glm::length(bounds.size())));
  });
  Ids indices;
  for (Ids& feature : features) extend(indices, std::move(feature));
  if (indices.size() == source.indices.size()) return std::nullopt;
  Topology result = geometry::make_topology(indices);
  for (Id& vertex : result.vertices)
    vertex =
        static_cast<Id>(std::ranges::lower_bound(source.vertices, welded.vertices[vertex]) - source.vertices.begin());
  return result;
}

}  // namespace

void simplify_meshes(gltf::Document& document, const Analysis& analysis, double error) {
  const Input& input = analysis.input;
  assert(&document == &input.document);
  const std::vector<Limits> limits = find_limits(analysis, error);
  const std::vector<Repeat> repeats = find_repeats(PlannedParts(analysis, usual_prices(analysis, 1)));
  const std::vector<Ids> shapes =
      group_by(ids_where(all_ids(limits.size()), [&](Id geometry) { return limits[geometry].is_free; }),
               [&](Id geometry) { return repeats[geometry].shape; });
  const TrialPoses poses(document);
  const double uv_step = coarsest_uv_step(document);
  std::vector<Rebuilt> results(limits.size());
  parallel_for(shapes.size(), 1, [&](size_t i) {
    Limits strictest = limits[shapes[i].front()];
    for (const Id copy : shapes[i]) {
      strictest.error = std::min(strictest.error, limits[copy].error);
      strictest.is_blended = strictest.is_blended || limits[copy].is_blended;
      strictest.keeps_order = strictest.keeps_order || limits[copy].keeps_order;
      extend(strictest.locked, limits[copy].locked);
    }
    const std::optional<Topology> shape = simplify_shape(input, strictest, poses, uv_step);
    if (!shape) return;
    for (const Id copy : shapes[i]) {
      Topology own = *shape;
      for (Id& vertex : own.vertices) vertex = input.survey.topology_of(copy).vertices[vertex];
      results[copy] = gather(document, input.primitive(limits[copy].part), std::move(own));
    }
  });

  for (size_t geometry = 0; geometry < results.size(); ++geometry) {
    if (!results[geometry].indices.empty())
      rebuild(document, limits[geometry].primitives, std::move(results[geometry]));
  }
}

}  // namespace muster::optimizer
