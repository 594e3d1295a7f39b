#include <map>

#include "battle/barracks.hpp"
#include "samples/props.hpp"
#include "samples/soldier.hpp"
#include "studio.hpp"

namespace muster::test {
namespace {

using crowd::Pool;
using render::TypeData;

constexpr std::array kPaths = {DrawPath::gpu, DrawPath::cpu, DrawPath::reference};
constexpr uint8_t kAttack = 1;
constexpr uint8_t kDie = 2;

Character baked(const Builder& builder, const BakeOptions& options = {}) {
  return Baker(builder.glb().span(), options).take();
}

Builder soldier() { return samples::soldier({0.6, 0.05, 0.04, 1}, true); }

/// An outlined soldier that walks by itself, a tree that sways, and a two-sided keep.
const std::vector<TypeData>& types() {
  static const std::vector<TypeData> all = {TypeData(baked(soldier()), {.is_outlined = true, .self_playing = 1}),
                                            TypeData(baked(samples::tree()), {.sway = 0.2F}),
                                            TypeData(baked(samples::keep(), {.fps = 2}))};
  return all;
}

/// Some are of a fourth type, which is never baked.
void scatter(Pool& pool, Random& random, size_t count, const vec3& centre, float side) {
  for (size_t i = 0; i < count; ++i) {
    const vec3 at = centre + vec3(random.point({side, 1, side})) - vec3(side / 2, 0, side / 2);
    crowd::Unit unit{{at.x, at.y, at.z}, static_cast<uint8_t>(random.chance(0.95) ? 0 : random.whole(1, 3))};
    unit.look.orientation = {static_cast<uint16_t>(random.whole(0, UINT16_MAX)),
                             static_cast<uint8_t>(random.whole(0, 30))};
    unit.look.playback = {static_cast<uint16_t>(random.whole(0, UINT16_MAX)), static_cast<uint8_t>(random.whole(0, 3)),
                          crowd::scale_code(static_cast<float>(random.between(0.4, unit.type == 0 ? 1.5 : 0.5)))};
    unit.flags = static_cast<uint8_t>(random.chance(0.2) ? random.whole(0, 255) : 0);
    unit.shield = unit.rank = static_cast<uint8_t>(random.whole(0, 1) * 100);
    pool.spawn(unit);
  }
}

Ids slots_of(std::span<const crowd::Refused> refused) {
  Ids slots;
  for (const auto& [slot, reason] : refused) slots.push_back(4 * slot + static_cast<Id>(reason));
  std::ranges::sort(slots);
  return slots;
}

TEST(Render, TheGpuListsWhatTheCpuDoes) {
  for (const float far_pixels : {0.0F, 20.0F}) {
    Random random(7);
    Pool pool(3000);
    scatter(pool, random, 3000, vec3(0), 120);
    for (Id slot = 0; slot < pool.size(); ++slot) pool.paint[slot].tint = static_cast<uint16_t>(slot);
    Studio studio(pool, types());
    studio.frame.marker_distance = 60;
    studio.frame.far_pixels = far_pixels;
    crowd::Lister lister(pool);
    for (int frame = 0; frame < 5; ++frame) {
      pool.despawn(pool.handle_of(static_cast<Id>(random.whole(0, 2999))));
      studio.look({frame, 6, -50 + 3 * frame}, {9 * frame, 0, 0});
      studio.draw();
      const crowd::Lists lists = lister.build(studio.frame.view(), studio.painter.renderer.types());
      std::map<Id, uint> wanted;
      for (const crowd::List& list : lists.lists) {
        for (const crowd::Instance& unit : list.instances)
          wanted[unit.paint.tint] = far_pixels > 0 ? 0 : 16U * list.level + unit.paint.dissolve;
      }
      std::map<Id, uint> found;
      for (Id slot = 0; const uint memory : studio.lod_states()) {
        if (crowd::was_listed(memory))
          found[slot] = far_pixels > 0 ? 0 : 16 * crowd::lod_of(memory) + crowd::dissolve_of(memory);
        ++slot;
      }
      EXPECT_GT(wanted.size(), 500);
      EXPECT_TRUE(found == wanted) << "frame " << frame;
      const render::Counts counts = studio.painter.counts();
      EXPECT_EQ(counts.meshes + counts.far, lists.instances);
      EXPECT_EQ(std::pair(counts.rings, counts.bars), std::pair(lists.rings.size(), lists.bars.size()));
      EXPECT_EQ(counts.far > 0, far_pixels > 0);
      EXPECT_FALSE(lists.refused.empty());
      EXPECT_EQ(slots_of(studio.painter.viewport.refused()), slots_of(lists.refused));
    }
  }
}

TEST(Render, CullingChangesNoPixel) {
  for (const vec3& centre : {vec3(0), vec3(4000, 0, -3000)}) {
    Random random(3);
    Pool pool(900);
    scatter(pool, random, 900, centre, 90);
    for (const DrawPath path : kPaths) {
      const auto picture = [&](bool culls, size_t& drawn) {
        Studio studio(pool, types(), path);
        studio.has_land = true;
        studio.frame.culls = culls;
        studio.frame.seconds = 0.7;
        studio.frame.marker_distance = 40;
        studio.look(centre + vec3(5, 7, 3), centre + vec3(20, 0, -9));  // away from the origin
        const Pixels pixels = studio.picture();
        drawn = studio.painter.counts().meshes + studio.painter.counts().far;
        return pixels;
      };
      size_t some = 0;
      size_t all = 0;
      EXPECT_EQ(differences(picture(true, some), picture(false, all)), 0) << "path " << static_cast<int>(path);
      EXPECT_GT(some, 50);
      EXPECT_LT(some, all / 2);
    }
  }
}

TEST(Render, BodyOutlineAndShadowAllHaveThePose) {
  const auto picture = [](const TypeData& type, DrawPath path, uint16_t phase) {
    Pool pool(1);
    pool.spawn({{.orientation = {0x3000}, .playback = {phase, kDie}}});
    Studio studio(pool, {type}, path);
    studio.has_land = true;
    studio.look({0, 4, 3}, {0, 0, 0});
    return studio.picture();
  };
  const TypeData still(baked(soldier(), {.pose = BakeOptions::Moment{"die", 0.75}}), {.is_outlined = true});
  const Pixels wanted = picture(still, DrawPath::gpu, 0);
  const size_t when_standing = differences(picture(types()[0], DrawPath::gpu, 0), wanted, 40);
  EXPECT_GT(when_standing, 2500);
  for (const DrawPath path : kPaths)
    EXPECT_LT(differences(picture(types()[0], path, 0xc000), wanted, 40), when_standing / 12);
}

TEST(Render, AImpostorLiesOverItsMeshInAnyPoseAndTurn) {
  Random random(2);
  Pool pool(240);
  for (int i = 0; i < 240; ++i) {
    const auto angle = [&] { return static_cast<uint8_t>(i % 2 * random.whole(0, 255)); };
    pool.spawn({{static_cast<float>(i % 20 * 4 - 38),
                 static_cast<float>(i - i % 20) / 5 - 22,
                 0,
                 {static_cast<uint16_t>(random.whole(0, UINT16_MAX)), angle(), angle()},
                 {static_cast<uint16_t>(random.whole(0, UINT16_MAX)), static_cast<uint8_t>(i % 3)}}});
  }
  Studio studio(pool, types(), DrawPath::gpu, {1000, 600});
  studio.look({0, 20, 66}, vec3(0));
  studio.frame.cross_fades = false;
  studio.frame.far_pixels = 30;
  const Pixels impostors = studio.picture();
  EXPECT_EQ(studio.painter.counts().far, 240);
  studio.frame.far_pixels = 0;
  const Pixels meshes = studio.picture();
  const auto covered = static_cast<double>(coverage(meshes));
  EXPECT_NEAR(static_cast<double>(coverage(impostors)) / covered, 1, 0.1);
  const auto strays = [](const Pixels& picture, const Pixels& other) {
    return static_cast<double>(count_pixels(picture, [&](int x, int y) {
      bool is_beside = !is_covered(picture, x, y);
      for (int k = 0; k < 9 && !is_beside; ++k)
        is_beside = is_covered(other, std::clamp(x + k % 3 - 1, 0, 999), std::clamp(y + k / 3 - 1, 0, 599));
      return !is_beside;
    }));
  };
  EXPECT_LT(strays(impostors, meshes) / covered, 0.05) << "are over a pixel from the mesh";
  EXPECT_LT(strays(meshes, impostors) / covered, 0.1)
      << "are over a pixel from the impostor, which may miss a thin spear";
}

TEST(Render, AUnitDissolvesIntoTheFarTier) {
  Pool pool(1);
  pool.spawn({});
  Studio studio(pool, types());
  Pixels last = studio.picture();
  const Pixels mesh = last;
  studio.frame.far_pixels = 200;
  size_t largest_step = 0;
  for (int frame = 0; frame < 17; ++frame) {
    const Pixels next = studio.picture();
    largest_step = std::max(largest_step, differences(std::exchange(last, next), next));
  }
  EXPECT_EQ(studio.painter.counts().far, 1);
  EXPECT_GT(largest_step, 0);
  EXPECT_LT(largest_step, differences(mesh, last) / 8);
}

TEST(Render, AChangeOfClipCrossFades) {
  Pool pool(1);
  pool.spawn({{.playback = {0xffff, kDie}}});
  Studio studio(pool, types());
  const Pixels lying = studio.picture();
  pool.playback[0] = {0, kAttack};
  pool.touch({0, 1}, crowd::kPlayback);
  studio.frame.seconds = 0.07;
  const Pixels rising = studio.picture();
  studio.frame.seconds = 0.16;
  const Pixels standing = studio.picture();
  EXPECT_GT(differences(rising, lying), 300);
  EXPECT_GT(differences(rising, standing), 300);
  EXPECT_EQ(differences(standing, Studio(pool, types()).picture()), 0);
}

TEST(Render, AChangeOfClipEndsThoughTheClockStandsStill) {
  Pool pool(1);
  pool.spawn({{.playback = {0xffff, kDie}}});
  Studio studio(pool, types());
  studio.draw();
  pool.playback[0] = {0, kAttack};
  pool.touch({0, 1}, crowd::kPlayback);
  for (int frame = 0; frame < 12; ++frame) studio.draw();
  EXPECT_EQ(differences(studio.picture(), Studio(pool, types()).picture()), 0);
}

TEST(Render, AUnitTakesNothingFromTheLastInItsSlot) {
  for (const DrawPath path : {DrawPath::gpu, DrawPath::cpu}) {
    Pool pool(1);
    pool.spawn({{.playback = {0xffff, kDie}}});
    Studio studio(pool, types(), path);
    const crowd::Type type = (studio.draw(), studio.painter.renderer.types()[0]);
    // The second LOD takes over between the two places.
    studio.frame.pixel_error = type.errors[1] * studio.frame.view().focal_pixels / 8;
    studio.look({0, 1, 6}, {0, 1, 0});
    for (int frame = 0; frame < 17; ++frame) studio.draw();
    pool.despawn(pool.handle_of(0));
    pool.spawn({{.z = -3, .playback = {0, kAttack}}});
    const Pixels reborn = studio.picture();
    Studio fresh(pool, types(), path);
    fresh.frame = studio.frame;
    EXPECT_EQ(differences(reborn, fresh.picture()), 0) << "path " << static_cast<int>(path);
  }
}

TEST(Render, AUnitTooLargeForAnImpostorStaysAMesh) {
  Pool pool(1);
  pool.spawn({});
  Studio studio(pool, types(), DrawPath::gpu, {600, 600});
  studio.look({0, 1, 4}, {0, 1, 0});
  const Pixels mesh = studio.picture();
  studio.frame.far_pixels = 2000;
  studio.frame.cross_fades = false;
  EXPECT_GT(coverage(mesh), 10000);
  EXPECT_EQ(differences(studio.picture(), mesh), 0);
}

TEST(Render, OnlyWhatWasTouchedIsUploaded) {
  Pool pool(50000);
  pool.spawn({});
  while (pool.spawn({{0, 0, 1000}})) {
  }
  Studio studio(pool, types());
  const Pixels first = studio.picture();
  EXPECT_GT(studio.painter.uploaded_bytes, 50000 * sizeof(crowd::Instance));
  studio.frame.seconds = 0.25;
  const Pixels stepping = studio.picture();
  EXPECT_EQ(studio.painter.uploaded_bytes, 0);
  EXPECT_GT(differences(first, stepping), 100) << "the walk plays by itself";
  pool.x[0] = 1;
  pool.touch({0, 1}, crowd::kX);
  EXPECT_GT(differences(studio.picture(), stepping), 1000);
  EXPECT_EQ(studio.painter.uploaded_bytes, Pool::kGrain * sizeof(float));
}

TEST(Render, BuffersTypesAndTargetsGrowWhileFramesAreInFlight) {
  for (const DrawPath path : {DrawPath::gpu, DrawPath::cpu}) {
    Random random(5);
    Pool pool(8000);
    const auto aim = [](Studio& studio) {
      studio.frame.marker_distance = 50;
      studio.look({0, 15, 40}, vec3(0));
    };
    Studio grown(pool, {}, path, {64, 48});
    for (uint32_t step = 0; step < 6; ++step) {
      if (step % 2 == 1) grown.painter.renderer.add_type(static_cast<uint8_t>(step / 2), types()[step / 2]);
      grown.canvas.resize({101 + 70 * step, 300 - 19 * step});
      grown.frame.cross_fades = false;
      aim(grown);
      grown.draw();
      scatter(pool, random, 5 << 2 * step, vec3(0), 400);
    }
    // LODs are remembered, so both must come from the same place.
    grown.look({0, 500, 0}, {0, 900, 1});
    grown.draw();
    aim(grown);
    const Pixels picture = grown.picture();
    Studio fresh(pool, types(), path, grown.canvas.area().extent);
    aim(fresh);
    EXPECT_GT(coverage(picture), 5000);
    EXPECT_EQ(differences(picture, fresh.picture()), 0);
    EXPECT_EQ(slots_of(grown.painter.viewport.refused()), slots_of(fresh.painter.viewport.refused()));
  }
}

TEST(Render, AnOutlineNeverFloodsAnOpenShell) {
  for (const bool is_two_sided : {false, true}) {
    Builder builder;
    builder.node("cape", builder.mesh(panel(2),
                                      builder.material(vec4(1), kNone, Json::object({{"doubleSided", is_two_sided}}))));
    Pool pool(1);
    pool.spawn({});
    Studio studio(pool, {TypeData(baked(builder), {.is_outlined = true})});
    for (const vec3& eye : {vec3(1, 3, 5), vec3(1, 3, -5), vec3(7, 2, 0.7), vec3(7, 2, -0.7)}) {
      studio.look(eye, {1, 1, 0});
      studio.frame.outline_pixels = 0;
      const Pixels bare = studio.picture();
      studio.frame.outline_pixels = 3;
      const Pixels outlined = studio.picture();
      EXPECT_EQ(coverage(bare) > 0, is_two_sided || eye.z > 0);
      EXPECT_EQ(coverage(outlined) > coverage(bare), coverage(bare) > 0);
      EXPECT_EQ(differences(bare, outlined), coverage(outlined) - coverage(bare)) << "it only adds pixels";
    }
  }
}

TEST(Render, TexturesCutoutsFadesAndFogShowInBothTiers) {
  Builder builder;
  const Id halves =
      builder.texture(paint({8, 8}, Encoding::png, [](int x, int) { return vec4(0, 1, 0, x < 4 ? 1 : 0); }));
  builder.node("sign", builder.mesh(panel(2), builder.material(vec4(1), halves, json(R"({"alphaMode": "MASK"})"))));
  for (const float far_pixels : {0.0F, 200.0F}) {
    Pool pool(1);
    pool.spawn({});
    Studio studio(pool, {TypeData(baked(builder))});
    studio.frame.far_pixels = far_pixels;
    studio.look({1, 1, 6}, {1, 1, 0});
    const double side = 2 * studio.frame.view().focal_pixels / 6;
    const Pixels whole = studio.picture();
    EXPECT_NEAR(static_cast<double>(coverage(whole)) / (side * side), 0.5, 0.03);
    EXPECT_GT(whole.at(140, 100)[1], 100);
    EXPECT_EQ(whole.at(140, 100)[0], 0);

    VkCommandBuffer commands = studio.canvas.begin_frame();
    studio.land.survey(commands, pool, 1, 10, [](size_t) { return false; });
    studio.canvas.submit();
    studio.frame.fog = studio.land.fog();
    EXPECT_LT(studio.picture().at(140, 100)[1], whole.at(140, 100)[1] * 2 / 3);

    pool.paint[0].fade = 191;
    pool.touch({0, 1});
    EXPECT_NEAR(static_cast<double>(coverage(studio.picture())) / static_cast<double>(coverage(whole)), 0.25, 0.02);
  }
}

TEST(Render, AHostMayUseForwardDepthAndPartOfItsTarget) {
  Random random(4);
  Pool pool(500);
  scatter(pool, random, 500, vec3(0), 60);
  Studio usual(pool, types());
  usual.look({0, 9, 36}, vec3(0));
  usual.frame.marker_distance = 1e4;
  const Pixels wanted = usual.picture();
  Studio split(pool, types(), DrawPath::gpu, {640, 400});
  split.frame = usual.frame;
  split.frame.camera.area.offset = {320, 200};
  split.frame.camera.projection[10] = -1;
  split.frame.camera.projection[14] *= -1;
  const Pixels found = split.picture();
  const Pixels corner(320, 200);
  for (int y = 0; y < 200; ++y) std::memcpy(corner.at(0, y), found.at(320, 200 + y), corner.row_size());
  EXPECT_EQ(coverage(found), coverage(corner));
  EXPECT_LT(differences(corner, wanted, 8), coverage(wanted) / 25);
}

TEST(Render, TheFieldCoversWhatThePublishedMethodDoes) {
  battle::Barracks barracks(battle::Scenario::field, "", false);
  barracks.finish();
  battle::War war(battle::Scenario::field, 100'000, 0, 1);
  const auto picture = [&](DrawPath path) {
    Studio studio(war.pool(), {TypeData(barracks.characters[0]), TypeData(barracks.characters[1])}, path, {1600, 900});
    studio.look(std::bit_cast<vec3>(war.viewpoint().eye), std::bit_cast<vec3>(war.viewpoint().target));
    return studio.picture();
  };
  const Pixels ours = picture(DrawPath::gpu);
  const auto expect_agreement = [&](const Pixels& theirs, ivec2 rows) {
    const auto covered = [&](const Pixels& pixels) {
      return static_cast<double>(
          count_pixels(pixels, [&](int x, int y) { return y >= rows.x && y < rows.y && is_covered(pixels, x, y); }));
    };
    EXPECT_GT(covered(theirs), 10000);
    EXPECT_NEAR(covered(ours) / covered(theirs), 1, 0.05) << "in rows " << rows.x << " to " << rows.y;
  };
  expect_agreement(picture(DrawPath::reference), {0, 900});

  // Levels coarser than the impostors' own lose thin limbs. Without them, each band of the far tier agrees too.
  for (Character& soldier : barracks.characters) {
    const float texel = soldier.type().height / render::kImpostorTexels;
    std::erase_if(soldier.levels, [&](const BakedLevel& level) { return level.error > texel; });
  }
  const Pixels finer = picture(DrawPath::reference);
  for (const ivec2 rows : {ivec2(0, 280), ivec2(280, 360), ivec2(360, 480)}) expect_agreement(finer, rows);
}

TEST(Render, FiveMillionUnitsFit) {
  Pool pool(5'000'000);
  for (int i = 0; i < 5'000'000; ++i)
    pool.spawn({{static_cast<float>(i % 2500 * 2), 0, static_cast<float>(i - i % 2500) / 1250}});
  Studio studio(pool, types());
  studio.look({2500, 10, 4005}, {2500, 0, 3950});  // from beside the last slots
  studio.frame.marker_distance = 50;
  EXPECT_GT(coverage(studio.picture()), 20000);
  crowd::Lister lister(pool);
  const auto wanted = static_cast<double>(lister.build(studio.frame.view(), studio.painter.renderer.types()).instances);
  const render::Counts counts = studio.painter.counts();
  EXPECT_GT(counts.far, 2'500'000);
  EXPECT_GT(counts.meshes, 0);
  EXPECT_NEAR(static_cast<double>(counts.far + counts.meshes), wanted, 5);
}

}  // namespace
}  // namespace muster::test
