// Random scenes, each held to every promise by `optimized`.

#include "gltf/slots.hpp"
#include "support.hpp"

namespace muster::test {
namespace {

Id random_texture(Builder& builder, Random& random) {
  const std::array wraps = {10497, 33071, 33648};
  const Json sampler = Json::object({{"wrapS", wraps.at(static_cast<size_t>(random.whole(0, 2)))},
                                     {"wrapT", wraps.at(static_cast<size_t>(random.whole(0, 2)))},
                                     {"magFilter", random.chance(0.15) ? 9728 : 9729}});
  const ivec2 size{8 * random.whole(1, 5) + random.whole(0, 1), 8 * random.whole(1, 5)};
  const vec4 from = random.colour();
  const vec4 to = random.colour() * vec4(1, 1, 1, random.chance(0.3) ? 0.1 : 1);
  const auto encoding = std::array{Encoding::lossy_webp, Encoding::jpeg, Encoding::lossless_webp, Encoding::png}.at(
      static_cast<size_t>(random.whole(0, 3)));
  const auto painter = [&](int x, int y) {
    return glm::mix(from, to, 0.5 + 0.5 * std::sin(6.283 * x / size.x) * std::cos(6.283 * y / size.y));
  };
  return builder.texture(paint(size, encoding, painter), sampler);
}

Id random_material(Builder& builder, Random& random) {
  Json more = Json::object({{"doubleSided", random.chance(0.5)}});
  const Json transform =
      Json::object({{"offset", Json::array({random.between(-2, 2), 0.3})}, {"rotation", random.chance(0.5) ? 0.7 : 0}});
  const bool is_transformed = random.chance(0.2);
  for (size_t slot = 0; slot < 7; ++slot) {
    if (slot > 4 && random.chance(0.9)) continue;
    if (slot != gltf::kBaseColour && random.chance(0.4)) gltf::write_factors(more, gltf::kSlots[slot], random.colour());
    if (!random.chance(slot == gltf::kBaseColour ? 0.6 : 0.15)) continue;
    const bool reuses = !builder.document.textures.empty() && random.chance(0.3);
    Json info = Json::object(
        {{"index", reuses ? 0 : random_texture(builder, random)}, {"texCoord", random.chance(0.15) ? 1 : 0}});
    if (is_transformed && random.chance(0.9)) gltf::edit_extension(info, gltf::kTextureTransform) = transform;
    gltf::edit_owner(more, gltf::kSlots[slot]).edit(gltf::kSlots[slot].texture) = info;
  }
  vec4 colour = random.colour();
  if (random.chance(0.3)) {
    more.edit("alphaMode") = random.chance(0.5) ? "MASK" : "BLEND";
    if (more["alphaMode"] == Json("MASK")) more.edit("alphaCutoff") = random.between(0.1, 0.9);
    colour.a = random.chance(0.5) ? 1 : 0.8F;
  }
  return builder.material(colour, kNone, more);
}

Shape random_shape(Random& random) {
  const vec2 repeats(static_cast<float>(random.chance(0.2) ? random.whole(2, 40) : 1));
  Shape shape = random.chance(0.2)   ? panel(1)
                : random.chance(0.1) ? lopsided(300)
                                     : column(random.whole(3, 9), 0.6F, 1, repeats);
  for (const vec2& uv : shape.uvs) shape.second_uvs.push_back(uv / repeats);
  if (random.chance(0.2)) {
    for (size_t i = 0; i < shape.positions.size(); ++i) shape.colours.push_back(random.colour());
  }
  if (random.chance(0.3)) {
    for (const vec3& normal : shape.normals)
      shape.tangents.emplace_back(glm::normalize(glm::cross(normal, vec3(0.3, 0.5, 0.8))), 1);
  }
  if (shape.tangents.empty() && random.chance(0.1)) shape.normals.clear();
  return shape;
}

Builder random_scene(uint32_t seed) {
  Random random(seed);
  Builder builder;
  const int materials = random.whole(1, 12);
  for (int i = 0; i < materials; ++i) random_material(builder, random);
  const int meshes = random.whole(1, 20);
  for (int i = 0; i < meshes; ++i) {
    const Shape shape = random_shape(random);
    builder.mesh(shape, static_cast<Id>(random.whole(0, materials - 1)));
    if (i > 0 && random.chance(0.15)) builder.document.meshes.back().primitives.push_back(builder.primitive(0));
  }
  const double spread = random.chance(0.2) ? 400 : 10;
  for (int i = 0, nodes = random.whole(2, 80); i < nodes; ++i) {
    Trs transform = at(random.point(dvec3(spread)), i, random.chance(0.2) ? random.point(dvec3(1)) + 0.5 : dvec3(1));
    if (random.chance(0.2)) transform.scale.y *= -1;
    const Id parent = i > 0 && random.chance(0.4) ? static_cast<Id>(random.whole(0, i - 1)) : kNone;
    const Id mesh = random.chance(0.85) ? static_cast<Id>(random.whole(0, meshes - 1)) : kNone;
    const std::array<Json, 5> values = {i, 0.5 * i, "text", i % 2 == 0, Json::array({i})};
    const Json extras = Json::object({{text("key {}", i % 3), values.at(static_cast<size_t>(random.whole(0, 4)))}});
    const std::string name = random.chance(0.8) ? text("node_{}", i) : "";
    const Id node = builder.node(name, mesh, transform, parent, random.chance(0.5) ? extras : Json());
    if (random.chance(0.04)) builder.animate(node, "translation", {0, 0, 0, 1, 2, 3}, 3);
  }
  return builder;
}

class RandomScene : public ::testing::TestWithParam<uint32_t> {};

TEST_P(RandomScene, KeepsEveryPromise) {
  Options options;
  options.compression =
      std::array{Compression::keep, Compression::keep, Compression::meshopt, Compression::draco}.at(GetParam() % 4);
  options.page_size = GetParam() % 3 == 0 ? 128 : 4096;
  options.rigid_to_skin = GetParam() % 5 != 1;
  if (GetParam() % 7 == 2) options.quantize = 0.001;
  const Result result = optimized(random_scene(GetParam()), options);
  EXPECT_LE(result.draws(), result.report.before.draws);
}

TEST_P(RandomScene, KeepsEveryPromiseWithinItsBounds) {
  Options options = GetParam() % 2 == 0
                        ? options_of(Preset::web)
                        : Options{.max_texture_size = 16, .simplify = Distance::percent(1), .cut_triangles = true};
  if (GetParam() % 5 == 0) options.texture_format = TextureFormat::ktx2;
  options.page_size = GetParam() % 3 == 0 ? 128 : 4096;
  const Result result = optimized(random_scene(GetParam()), options);
  EXPECT_LE(result.draws(), result.report.before.draws);
}

uint32_t seed_count() {
  const char* chosen = std::getenv("MUSTER_SEEDS");
  return chosen != nullptr ? static_cast<uint32_t>(std::stoul(chosen)) : 60;
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomScene, ::testing::Range(0U, seed_count()));

}  // namespace
}  // namespace muster::test
