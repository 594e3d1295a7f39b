#include "gltf/read.hpp"
#include "samples/scenes.hpp"
#include "samples/soldier.hpp"
#include "studio.hpp"
#include "viewer/picking.hpp"

namespace muster::test {
namespace {

struct Shown {
  Pixels picture;
  size_t draws = 0;
  std::vector<Json> picks;  ///< over a grid of the picture
};

Shown show(const gltf::Document& document, const viewer::Orbit& orbit, Id clip = kNone, double seconds = 0) {
  viewer::Canvas canvas(device(), {400, 300});
  render::SceneSet scene(*device().gpu);
  VkCommandBuffer commands = canvas.begin_frame();
  const viewer::Model model(*device().gpu, device().host, commands, document);
  viewer::Model::Posed posed{model.contents().rig.pose(clip, seconds)};
  model.pose(commands, posed);
  const render::Camera camera = orbit.camera(canvas.area());
  scene.update(commands, {camera});
  gpu::barrier(commands, gpu::kTransfer, gpu::kEverything);
  canvas.begin_pass({1, 0, 1});
  Shown shown{.draws = model.draw(commands, scene, camera, posed, {}).draws};
  canvas.end_pass();
  canvas.submit();
  shown.picture = canvas.read();
  for (int y = 15; y < 300; y += 30) {
    for (int x = 20; x < 400; x += 40) {
      const vec2 point = (vec2(x, y) + 0.5F) / vec2(200, 150) - 1.0F;
      const auto picked = viewer::pick(model.contents(), posed, orbit.ray(point, canvas.area()));
      EXPECT_EQ(picked.has_value(), is_covered(shown.picture, x, y)) << x << ", " << y;
      if (picked) shown.picks.push_back(picked->properties.hash());
    }
  }
  return shown;
}

TEST(View, AnOptimizedTownLooksAndPicksTheSameInFewerDraws) {
  const Builder town = samples::town(1, {36, 12, 64, 120, true});
  const viewer::Orbit orbit = viewer::Orbit::between({-10, 45, -10}, {20, 0, 20}, 0.8F);
  const Shown before = show(town.document, orbit);
  const Shown after = show(optimized(town).document, orbit);
  EXPECT_GT(before.draws, 10 * after.draws);
  EXPECT_GT(before.picks.size(), 20);
  EXPECT_EQ(before.picks, after.picks);
  EXPECT_LT(differences(before.picture, after.picture, 24), coverage(before.picture) / 100);
}

TEST(View, AClipPosesSkinsAndMorphsAsBakeDoes) {
  const Builder rig = samples::odd_rig();
  const Path folder = scratch();
  save(folder / "rig.glb", rig.glb());
  bake(folder / "rig.glb", folder / "still.glb", {.pose = BakeOptions::Moment{"walk", 0.3}});
  const viewer::Orbit orbit = viewer::Orbit::between({45, 5, -3}, {40, 3.5, -7}, 0.8F);
  const Pixels wanted = show(gltf::read(folder / "still.glb"), orbit).picture;
  EXPECT_LT(differences(show(rig.document, orbit, 0, 0.3).picture, wanted, 24), 30);
  EXPECT_GT(differences(show(rig.document, orbit).picture, wanted, 24), 1000);
}

TEST(View, BackFacesAreCulledUnderAMirrorToo) {
  for (const double mirror : {1, -1}) {
    Builder builder;
    builder.node("sign", builder.mesh(panel(2), builder.material(vec4(1))), at({-mirror, -1, 0}, 0, {mirror, 1, 1}));
    EXPECT_GT(coverage(show(builder.document, viewer::Orbit::between({0, 1, 5}, vec3(0), 0.8F)).picture), 10000);
    EXPECT_EQ(coverage(show(builder.document, viewer::Orbit::between({0, 1, -5}, vec3(0), 0.8F)).picture), 0);
  }
}

TEST(View, ANormalMapBendsTheLightAlikeWithAndWithoutTangents) {
  const auto brightness = [](const vec3& bent, bool has_tangents) {
    Builder builder;
    Shape shape = panel(2);
    if (has_tangents) shape.tangents.assign(4, {1, 0, 0, 1});
    const Id map = builder.texture(paint({2, 2}, Encoding::png, [&](int, int) { return vec4(bent / 2.0F + 0.5F, 1); }));
    builder.node("wall", builder.mesh(shape, builder.material(
                                                 {0.5, 0.5, 0.5, 1}, kNone,
                                                 Json::object({{"normalTexture", Json::object({{"index", map}})}}))));
    return int{show(builder.document, viewer::Orbit::between({2, 2, 5}, {1, 1, 0}, 0.8F)).picture.at(200, 150)[1]};
  };
  EXPECT_GT(brightness({0, 0.9, 0.4}, true), brightness({0, -0.9, 0.4}, true) + 30) << "the sun is above";
  for (const vec3& bent : {vec3(0, 0.9, 0.4), vec3(0.9, 0, 0.4)})
    EXPECT_NEAR(brightness(bent, false), brightness(bent, true), 2);
}

}  // namespace
}  // namespace muster::test
