#include "samples/builder.hpp"

#include <cmath>
#include <numbers>

#include "gltf/extensions.hpp"
#include "gltf/write.hpp"

namespace muster::samples {
namespace {

void overlay(Json& base, const Json& more) {
  for (const auto& [key, value] : more.members()) {
    if (value.is_object() && base[key].is_object()) {
      overlay(base.edit(key), value);
    } else {
      base.edit(key) = value;
    }
  }
}

}  // namespace

void Shape::add_face(const std::vector<vec3>& corners, const std::vector<vec2>& corner_uvs) {
  const auto first = static_cast<Id>(positions.size());
  extend(positions, corners);
  extend(uvs, corner_uvs);
  normals.resize(positions.size(), glm::normalize(glm::cross(corners[1] - corners[0], corners[2] - corners[0])));
  for (Id i = 2; i < corners.size(); ++i) indices.insert(indices.end(), {first, first + i - 1, first + i});
}

void Shape::add(const Shape& other, const dmat4& transform) {
  for (const Id index : other.indices) indices.push_back(static_cast<Id>(positions.size()) + index);
  for (const vec3& position : other.positions) positions.emplace_back(transform_point(transform, position));
  for (const vec3& normal : other.normals) normals.emplace_back(dmat3(transform) * dvec3(normal));
  extend(uvs, other.uvs);
}

Shape Shape::plain() const {
  Shape copy = *this;
  copy.uvs.clear();
  return copy;
}

Shape column(int sides, float radius, float height, vec2 repeats) {
  const auto rim = [&](int i) {
    const double angle = 2 * std::numbers::pi * (i % sides + 0.5) / sides;
    return vec2(std::sin(angle), std::cos(angle));
  };
  const auto corner = [&](int i, float y) { return vec3(radius * rim(i).x, y, radius * rim(i).y); };
  Shape shape;
  std::vector<vec3> roof;
  std::vector<vec3> floor;
  std::vector<vec2> cap_uvs;
  for (int i = 0; i < sides; ++i) {
    shape.add_face({corner(i, 0), corner(i + 1, 0), corner(i + 1, height), corner(i, height)},
                   {{0, repeats.y}, repeats, {repeats.x, 0}, {0, 0}});
    roof.push_back(corner(i, height));
    floor.push_back(corner(sides - i, 0));
    cap_uvs.push_back(0.04F * rim(i) + 0.05F);
  }
  shape.add_face(roof, cap_uvs);
  shape.add_face(floor, cap_uvs);
  return shape;
}

Shape spindle(const vec3& centre, const vec3& radii, double roundness) {
  constexpr Id kRings = 9;
  constexpr Id kAround = 12;
  Shape shape;
  for (Id ring = 0; ring <= kRings; ++ring) {
    const double down = std::numbers::pi * ring / kRings;
    const double girth = ring == kRings ? 0 : std::pow(std::sin(down), roundness);
    for (Id i = 0; i < kAround; ++i) {
      const double around = 2 * std::numbers::pi * i / kAround;
      const vec3 unit(girth * std::sin(around), std::cos(down), girth * std::cos(around));
      shape.positions.push_back(centre + radii * unit);
      shape.normals.push_back(glm::normalize(unit / radii));
      const Id here = ring * kAround + i;
      const Id beside = ring * kAround + (i + 1) % kAround;
      if (ring + 1 < kRings) shape.indices.insert(shape.indices.end(), {here, here + kAround, beside + kAround});
      if (ring > 0 && ring < kRings) shape.indices.insert(shape.indices.end(), {here, beside + kAround, beside});
    }
  }
  return shape;
}

Shape panel(float size) {
  Shape shape;
  shape.add_face({{0, 0, 0}, {size, 0, 0}, {size, size, 0}, {0, size, 0}}, {{0, 1}, {1, 1}, {1, 0}, {0, 0}});
  return shape;
}

dquat yaw(double angle) { return {std::cos(angle / 2), 0, std::sin(angle / 2), 0}; }

Trs at(const dvec3& place, double angle, const dvec3& scale) { return {place, yaw(angle), scale}; }

Bytes paint(ivec2 size, image::Encoding encoding, const Painter& painter) {
  const image::Pixels pixels(size.x, size.y);
  for (int y = 0; y < size.y; ++y) {
    for (int x = 0; x < size.x; ++x) store_element(pixels.at(x, y), {Component::u8, 4, 1, true}, painter(x, y));
  }
  return image::encode(pixels, encoding, pixels.lowest_alpha() < UINT8_MAX);
}

Bytes facade(Random& random, ivec2 size, image::Encoding encoding) {
  const vec3 wall = 0.45F + 0.5F * vec3(random.colour());
  const vec2 windows{random.whole(2, 4), random.whole(3, 6)};
  return paint(size, encoding, [&](int x, int y) {
    const vec2 inside = glm::abs(glm::fract(vec2(x, y) / vec2(size) * windows) - 0.5F);
    const vec3 colour = largest(inside) < 0.24F ? vec3(0.2F, 0.27F, 0.36F) + 0.3F * inside.y : wall;
    return vec4(colour + static_cast<float>(random.between(-0.015, 0.015)), 1);
  });
}

Builder::Builder() {
  document.root =
      Json::object({{"asset", Json::object({{"version", "2.0"}, {"generator", "muster-samples"}})}, {"scene", 0}});
  document.scenes.push_back(Json::object());
}

Id Builder::texture(Bytes image, Json sampler) {
  Json texture;
  gltf::set_image(document, texture, append(document.images, gltf::Image{std::move(image)}));
  if (!sampler.is_null()) texture.edit("sampler") = append(document.samplers, std::move(sampler));
  return append(document.textures, std::move(texture));
}

Id Builder::material(const vec4& colour, Id texture, const Json& more) {
  Json pbr = Json::object({{"baseColorFactor", Json::array({colour.r, colour.g, colour.b, colour.a})},
                           {"metallicFactor", 0},
                           {"roughnessFactor", 0.8}});
  if (texture != kNone) pbr.edit("baseColorTexture").edit("index") = texture;
  Json body = Json::object({{"pbrMetallicRoughness", pbr}});
  overlay(body, more);
  return append(document.materials,
                gltf::Material::from(std::move(body), "material_" + std::to_string(document.materials.size())));
}

Id Builder::mesh(const Shape& shape, Id material) {
  gltf::Primitive primitive{.material = material};
  const auto add = [&]<class Vector>(const char* name, const std::vector<Vector>& values) {
    if (!values.empty()) primitive.attributes.push_back({name, accessor(values, {Component::f32, Vector::length()})});
  };
  add("POSITION", shape.positions);
  add("NORMAL", shape.normals);
  add("TANGENT", shape.tangents);
  add("TEXCOORD_0", shape.uvs);
  add("TEXCOORD_1", shape.second_uvs);
  add("COLOR_0", shape.colours);
  if (shape.positions.size() >= UINT16_MAX) {
    primitive.indices = accessor(shape.indices, {Component::u32});
  } else if (!shape.indices.empty()) {
    primitive.indices = accessor(std::vector<uint16_t>(shape.indices.begin(), shape.indices.end()), {Component::u16});
  }
  return append(document.meshes, gltf::Mesh{{}, {std::move(primitive)}});
}

Id Builder::node(std::string name, Id mesh, const Trs& transform, Id parent, Json extras) {
  gltf::Node node{.name = std::move(name), .mesh = mesh};
  node.transform = transform;
  if (!extras.is_null()) node.rest.edit("extras") = std::move(extras);
  const Id id = append(document.nodes, std::move(node));
  if (parent == kNone) {
    document.scenes.back().edit("nodes").edit_items().emplace_back(id);
  } else {
    document.nodes[parent].children.push_back(id);
  }
  return id;
}

void Builder::animate(Id node, std::string_view path, std::vector<float> values, uint8_t width) {
  std::vector<float> times(values.size() / width);
  std::iota(times.begin(), times.end(), 0.0F);
  const Id input = accessor(times, {});
  add_channel(document.animations.emplace_back(), node, path, input,
              accessor(std::move(values), {Component::f32, width}));
}

void Builder::add_channel(Json& clip, Id node, std::string_view path, Id times, Id values) {
  const Id sampler = append(clip.edit("samplers").edit_items(), Json::object({{"input", times}, {"output", values}}));
  const Json target = Json::object({{"node", node}, {"path", path}});
  clip.edit("channels").edit_items().push_back(Json::object({{"sampler", sampler}, {"target", target}}));
}

Bytes Builder::glb() const { return gltf::serialize(document, {}).files.back().joined(); }

}  // namespace muster::samples
