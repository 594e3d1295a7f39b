#include "scene/palettes.hpp"

#include "base/error.hpp"
#include "gltf/extensions.hpp"
#include "gltf/slots.hpp"
#include "image/image.hpp"

namespace muster::scene {
namespace {

constexpr size_t kSampledTriangles = 64;
// A face is magnified if, at its density, its whole object would span fewer texels than this.
constexpr double kFewTexels = 16;
// Most real UV layouts have a few collapsed faces.
constexpr double kLeastMagnifiedShare = 0.1;

// Where loss is allowed, a large file must be a palette for most of its faces.
constexpr size_t kMostCheapBytes = 24 << 10;
constexpr double kLeastShareIfCostly = 0.75;

// A larger lossy image has no exact texels to keep.
constexpr uint64_t kMostLossyTexels = 1024;

struct Areas {
  double whole = 0;
  double magnified = 0;
};

void add_areas(const Survey& survey, const Draw& draw, const Stream& uvs, double texels, Areas& areas) {
  const Geometry& shape = survey.geometries[draw.geometry];
  const geometry::Topology& topology = survey.topology_of(draw.geometry);
  const double scale = largest(axis_scales(survey.nodes[draw.node].world));
  const double square_size = glm::dot(shape.bounds.size(), shape.bounds.size());
  const size_t step = topology.triangles() / kSampledTriangles + 1;
  for (size_t triangle = 0; triangle < topology.triangles(); triangle += step) {
    const auto [a, b, c] = topology.triangle(triangle);
    const dvec3 origin = shape.positions.get<3>(a);
    const double area =
        glm::length(glm::cross(dvec3(shape.positions.get<3>(b)) - origin, dvec3(shape.positions.get<3>(c)) - origin));
    const dvec2 u = uvs.get<2>(b) - uvs.get<2>(a);
    const dvec2 v = uvs.get<2>(c) - uvs.get<2>(a);
    const double weight = area * scale * scale * static_cast<double>(step);
    areas.whole += weight;
    if (std::abs(u.x * v.y - u.y * v.x) * texels * square_size < kFewTexels * kFewTexels * area)
      areas.magnified += weight;
  }
}

}  // namespace

std::vector<bool> find_palettes(const gltf::Document& document, const Survey& survey, bool allows_loss) {
  std::vector<double> texels;
  texels.reserve(document.images.size());
  for (const gltf::Image& image : document.images) {
    const image::Info info = image::probe(image.bytes.span());
    texels.push_back(info.lossless || info.texels() <= kMostLossyTexels ? static_cast<double>(info.texels()) : 0);
  }
  std::vector<Areas> areas(document.images.size());
  Numbering seen;
  for (size_t i = 0; !areas.empty() && i < survey.draws.size(); ++i) {
    const Draw& draw = survey.draws[i];
    const gltf::Primitive& primitive = primitive_of(document, draw);
    if (!seen.add(hash_of(draw.geometry, primitive.material)).is_new) continue;
    gltf::for_each_texture(document.material_body(primitive.material), [&](size_t, const Json& info) {
      const Stream uvs = document.stream(primitive, text("TEXCOORD_{}", gltf::uv_set_of(info)));
      const Json& repeats = gltf::extension(info, gltf::kTextureTransform)["scale"];
      for (const Id image : uvs ? gltf::images_of(document.textures[info["index"].id()]) : Ids())
        add_areas(survey, draw, uvs, texels[image] * std::abs(repeats.at(0).number(1) * repeats.at(1).number(1)),
                  areas[image]);
    });
  }
  // Copies of an image may come to be one, so they are judged together.
  std::vector<bool> palettes(areas.size());
  const Ids candidates = ids_where(all_ids(areas.size()), [&](Id image) { return texels[image] > 0; });
  for (const Ids& copies :
       group_by(candidates, [&](Id image) { return hash_of(texels[image], document.images[image].bytes.size()); })) {
    Areas sum;
    for (const Id image : copies) sum = {sum.whole + areas[image].whole, sum.magnified + areas[image].magnified};
    const bool is_costly = allows_loss && document.images[copies.front()].bytes.size() > kMostCheapBytes;
    for (const Id image : copies)
      palettes[image] = sum.magnified > (is_costly ? kLeastShareIfCostly : kLeastMagnifiedShare) * sum.whole;
  }
  return palettes;
}

}  // namespace muster::scene
