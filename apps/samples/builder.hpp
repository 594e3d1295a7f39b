#pragma once

// Makes glTF from code, for the demo, the benchmarks and the tests.

#include <functional>
#include <random>

#include "gltf/document.hpp"
#include "image/image.hpp"

namespace muster::samples {

/// The same numbers from the same seed with any standard library.
class Random {
 public:
  explicit Random(uint32_t seed) : engine_(seed) {}

  double between(double low, double high) { return low + (high - low) * (static_cast<double>(engine_()) / 0x1p32); }
  int whole(int low, int high) { return low + static_cast<int>(between(0, high - low + 1)); }
  bool chance(double probability) { return between(0, 1) < probability; }
  dvec3 point(const dvec3& high) { return {between(0, high.x), between(0, high.y), between(0, high.z)}; }
  vec4 colour() { return {point(dvec3(0.8)) + 0.1, 1}; }

 private:
  std::mt19937 engine_;
};

/// Attributes that are left empty are not written.
struct Shape {
  std::vector<vec3> positions;
  std::vector<vec3> normals;
  std::vector<vec2> uvs;
  std::vector<vec2> second_uvs;
  std::vector<vec4> tangents;
  std::vector<vec4> colours;
  Ids indices;

  /// A flat, convex face; its corners wind counter-clockwise.
  void add_face(const std::vector<vec3>& corners, const std::vector<vec2>& corner_uvs);
  /// Adds another shape, moved by a rigid transform.
  void add(const Shape& other, const dmat4& transform);
  Shape plain() const;
};

/// A closed prism on the ground. Each wall shows the texture `repeats` times.
Shape column(int sides, float radius, float height, vec2 repeats = vec2(1));
/// Smooth and closed, along y. A roundness of 1 is a ball.
Shape spindle(const vec3& centre, const vec3& radii, double roundness = 0.5);
/// An upright square that faces +z.
Shape panel(float size);

dquat yaw(double angle);
Trs at(const dvec3& place, double angle = 0, const dvec3& scale = dvec3(1));

using Painter = std::function<vec4(int x, int y)>;
Bytes paint(ivec2 size, image::Encoding encoding, const Painter& painter);
/// A wall of one colour with rows of windows.
Bytes facade(Random& random, ivec2 size, image::Encoding encoding);

struct Builder {
  gltf::Document document;

  Builder();

  template <class T>
  Id accessor(std::vector<T> values, Format format) {
    const size_t count = values.size() * sizeof(T) / format.size();
    return append(document.accessors, gltf::Accessor::over(Bytes::from(std::move(values)), format, count));
  }
  Id texture(Bytes image, Json sampler = {});
  /// A matt material; `more` is added to it, member by member.
  Id material(const vec4& colour, Id texture = kNone, const Json& more = {});
  Id mesh(const Shape& shape, Id material);
  Id node(std::string name, Id mesh, const Trs& transform = {}, Id parent = kNone, Json extras = {});
  /// Adds a clip of one linear channel, with a key each second.
  void animate(Id node, std::string_view path, std::vector<float> values, uint8_t width);

  static void add_channel(Json& clip, Id node, std::string_view path, Id times, Id values);

  gltf::Primitive& primitive(Id mesh) { return document.meshes[mesh].primitives.front(); }
  Bytes glb() const;
};

}  // namespace muster::samples
