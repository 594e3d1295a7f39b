#include "baker/figure.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "gltf/extensions.hpp"
#include "gltf/slots.hpp"

namespace muster::baker {
namespace {

using gltf::Accessor;
using gltf::Deformer;
using gltf::Document;

// Feature ids and the source attribute are floats.
constexpr size_t kMostVertices = 1 << 24;

std::vector<Stream> streams_with_targets(const Document& document, const gltf::Primitive& primitive) {
  std::vector<Stream> streams;
  const auto add = [&](const gltf::Attributes& attributes) {
    for (const gltf::Attribute& attribute : attributes) streams.push_back(document.stream(attribute.accessor));
  };
  add(primitive.attributes);
  std::ranges::for_each(primitive.targets, add);
  return streams;
}

bool reads_tangents(const Json& material) {
  return std::ranges::any_of(gltf::kSlots, [&](const gltf::Slot& slot) {
    const Json& owner = gltf::owner_of(material, slot);
    return slot.content == gltf::Content::direction ? !owner.is_null()
                                                    : slot.content == gltf::Content::normal && owner.has(slot.texture);
  });
}

/// A part that is scaled to nothing has no direction, and any will do.
vec3 unit(const dvec3& direction) { return direction == dvec3(0) ? dvec3(0, 1, 0) : normalize_or_zero(direction); }

}  // namespace

Figure::Figure(const Document& document) : document_(document), survey_(scene::survey(document)), rig_(document) {
  const Id shown_scene = document.root["scene"].id(0);
  std::vector<bool> hidden(document.nodes.size());
  for (const Id node : survey_.order) {
    const Id parent = survey_.nodes[node].parent;
    hidden[node] = (parent != kNone && hidden[parent]) ||
                   !gltf::extension(document.nodes[node].rest, gltf::kVisibility)["visible"].boolean(true) ||
                   std::ranges::count(survey_.scene_sets[survey_.nodes[node].scenes], shown_scene) == 0;
  }
  for (const scene::Draw& draw : survey_.draws) {
    if (!hidden[draw.node] && !survey_.topology_of(draw.geometry).indices.empty()) add_limbs(draw);
  }
  if (limbs_.empty()) fail("the default scene draws nothing");
  find_placement();
}

void Figure::add_limbs(const scene::Draw& draw) {
  const gltf::Primitive& primitive = scene::primitive_of(document_, draw);
  // Many exporters write three vertices for each triangle.
  geometry::Topology topology =
      geometry::welded(survey_.topology_of(draw.geometry), streams_with_targets(document_, primitive));
  if (topology.corners == 3 && mirrors(survey_.nodes[draw.node].world)) {
    for (size_t i = 0; i < topology.indices.size(); i += 3) std::swap(topology.indices[i + 1], topology.indices[i + 2]);
  }
  const bool has_normals = static_cast<bool>(document_.stream(primitive, "NORMAL"));
  const bool has_tangents = has_normals && document_.stream(primitive, "TANGENT") &&
                            reads_tangents(document_.material_body(primitive.material));
  for (size_t copy = 0; copy < draw.copies(); ++copy) {
    limbs_.push_back({&draw, survey_.place(dmat4(1), draw, copy), Deformer(document_, primitive), topology, vertices_,
                      has_normals, has_tangents});
    vertices_ += topology.vertices.size();
    frame_bytes_ += topology.vertices.size() * sizeof(vec3) * (1 + (has_normals ? 1 : 0) + (has_tangents ? 1 : 0));
    if (vertices_ > kMostVertices)
      throw Error("the model has over 16,777,216 vertices", "bake one character at a time");
  }
}

void Figure::find_placement() {
  Id root = kNone;
  for (const Limb& limb : limbs_) {
    const gltf::Node& node = document_.nodes[limb.draw->node];
    const Id mover =
        limb.deformer.has_skin(node) ? document_.skins[node.skin]["joints"].at(0).id(limb.draw->node) : limb.draw->node;
    if (root != kNone && root != rig_.root(mover)) return;
    root = rig_.root(mover);
  }
  const std::optional<Trs> own = decompose(document_.nodes[root].matrix(), 1e-5);
  if (rig_.moves(root) || !own) return;
  // Any other turn, and the scale, are what make the model upright and its true size.
  placement_.translation = own->translation;
  if (std::abs(own->rotation.x) + std::abs(own->rotation.z) < 1e-6) placement_.rotation = own->rotation;
}

std::vector<Vertex> Figure::pose(Id clip, double seconds, size_t stride) const {
  gltf::Pose pose = rig_.pose(clip, seconds);
  const dmat4 unplace = glm::inverse(placement_.matrix());
  for (dmat4& world : pose.worlds) world = unplace * world;
  for (std::vector<dmat4>& palette : pose.palettes) {
    for (dmat4& joint : palette) joint = unplace * joint;
  }
  std::vector<Vertex> posed;
  posed.reserve(vertices_ / stride + limbs_.size());
  for (const Limb& limb : limbs_) {
    const Id node = limb.draw->node;
    const bool has_skin = limb.deformer.has_skin(document_.nodes[node]);
    const Stream tangents = document_.stream(scene::primitive_of(document_, *limb.draw), "TANGENT");
    dmat4 matrix(1);
    dmat3 turn(1);
    for (size_t i = 0; i < limb.topology.vertices.size(); i += stride) {
      const Id vertex = limb.topology.vertices[i];
      if (has_skin || i == 0) {
        matrix = limb.deformer.matrix(vertex, node, limb.instance, pose);
        turn = normal_matrix(matrix);
      }
      Vertex& out = posed.emplace_back();
      out.position = transform_point(matrix, limb.deformer.morphed(Deformer::kPosition, vertex, node, pose));
      if (!std::isfinite(out.position.x + out.position.y + out.position.z))
        fail("at {} s, a vertex is NaN or infinite", seconds);
      if (limb.has_normals) out.normal = unit(turn * limb.deformer.morphed(Deformer::kNormal, vertex, node, pose));
      if (!limb.has_tangents) continue;
      const float hand = (mirrors(matrix) ? -1.0F : 1.0F) * tangents.get<4>(vertex).w;
      out.tangent = {unit(dmat3(matrix) * limb.deformer.morphed(Deformer::kTangent, vertex, node, pose)), hand};
    }
  }
  return posed;
}

gltf::Primitive Figure::still_primitive(const Limb& limb, const std::vector<Vertex>& posed, Document& into) const {
  const gltf::Primitive& source = scene::primitive_of(document_, *limb.draw);
  const size_t count = limb.topology.vertices.size();
  gltf::Primitive primitive{.material = source.material};
  primitive.mode = limb.topology.corners == 3   ? Mode::triangles
                   : limb.topology.corners == 2 ? Mode::lines
                                                : Mode::points;
  primitive.indices = append(into.accessors, Accessor::over(Bytes::from(limb.topology.indices), {Component::u32},
                                                            limb.topology.indices.size()));
  const auto add = [&](std::string_view name, Accessor accessor) {
    primitive.attributes.push_back({std::string(name), append(into.accessors, std::move(accessor))});
  };
  const auto own = std::span(posed).subspan(limb.first, count);
  const Bytes vertices = Bytes::from(std::vector(own.begin(), own.end()));
  const auto field = [&](size_t offset, uint8_t width) {
    return Accessor::over(vertices.slice(offset, vertices.size() - offset), {Component::f32, width}, count,
                          sizeof(Vertex));
  };
  add("POSITION", field(offsetof(Vertex, position), 3));
  if (limb.has_normals) add("NORMAL", field(offsetof(Vertex, normal), 3));
  if (limb.has_tangents) add("TANGENT", field(offsetof(Vertex, tangent), 4));
  for (const auto& [name, accessor] : source.attributes) {
    if (name.starts_with("TEXCOORD_") || name == "COLOR_0")
      add(name, gltf::gathered({.stream = document_.stream(accessor)}, limb.topology.vertices));
  }
  std::vector<float> places(count);
  std::iota(places.begin(), places.end(), static_cast<float>(limb.first));
  add(kSourceAttribute, Accessor::over(Bytes::from(std::move(places)), {}, count));
  return primitive;
}

Document Figure::still(const std::vector<Vertex>& posed) const {
  Document still{.root = Json::object({{"asset", document_.root["asset"]}, {"scene", 0}})};
  if (document_.root.has("extensionsRequired"))
    still.root.edit("extensionsRequired") = document_.root["extensionsRequired"];
  still.materials = document_.materials;
  still.textures = document_.textures;
  still.samplers = document_.samplers;
  still.images = document_.images;
  still.has_undeclared_transforms = document_.has_undeclared_transforms;
  Ids nodes;
  for (const Limb& limb : limbs_) {
    const gltf::Node& source = document_.nodes[limb.draw->node];
    gltf::Node node;
    for (Id above = limb.draw->node; above != kNone && node.name.empty(); above = rig_.parent(above))
      node.name = document_.nodes[above].name;
    if (source.rest.has("extras")) node.rest.edit("extras") = source.rest["extras"];
    gltf::Mesh mesh{document_.meshes[source.mesh].name, {still_primitive(limb, posed, still)}};
    if (Json extras = document_.meshes[source.mesh].rest["extras"]; !extras.is_null()) {
      extras.take("targetNames");
      mesh.rest.edit("extras") = std::move(extras);
    }
    node.mesh = append(still.meshes, std::move(mesh));
    nodes.push_back(append(still.nodes, std::move(node)));
  }
  still.scenes.push_back(Json::object({{"nodes", Json::array_of(nodes)}}));
  still.source_bytes = document_.source_bytes + 2 * frame_bytes_;
  return still;
}

}  // namespace muster::baker
