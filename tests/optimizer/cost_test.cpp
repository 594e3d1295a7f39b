// What a draw may cost, and what the report says of it.

#include "gltf/read.hpp"
#include "samples/scenes.hpp"
#include "support.hpp"
#include "tiles/gzip.hpp"

namespace muster::test {
namespace {

/// Four shapes, with 30 copies of each.
Builder repeated_shapes(int sides) {
  Builder builder;
  const Id material = builder.material(vec4(1));
  for (int i = 0; i < 4; ++i) builder.mesh(lopsided(sides + i).plain(), material);
  add_parts(builder, 120, [](int i) { return static_cast<Id>(i % 4); });
  return builder;
}

Shape dense(int panels) {
  Shape shape;
  for (int i = 0; i < panels; ++i) shape.add(panel(0.5F), translation({0, 0, 0.01 * i}));
  return shape.plain();
}

TEST(Cost, MaxDrawsBuysWhatTheReportOffered) {
  const Builder builder = repeated_shapes(60);
  const Result usual = optimized(builder);
  ASSERT_EQ(usual.draws(), 4);
  const DrawReason& reason = usual.report.reasons.front();
  EXPECT_EQ(reason.id, "instanced");
  EXPECT_EQ(reason.for_sale, 3);

  const Result bought = optimized(builder, {.max_draws = 1});
  EXPECT_EQ(bought.draws(), 1);
  const auto paid = static_cast<double>(bought.report.after.bytes - usual.report.after.bytes);
  EXPECT_NEAR(static_cast<double>(reason.price_bytes), paid, 0.4 * paid);
  ASSERT_FALSE(bought.report.growth.empty());
  EXPECT_EQ(bought.report.growth.front().cause, "vertices of merged copies");
  EXPECT_EQ(optimized(builder, {.max_draws = 4}).report.after.bytes, usual.report.after.bytes);
}

TEST(Cost, MaxDrawsSaysWhatStandsInTheWayAndWritesNothing) {
  const Path folder = scratch();
  save(folder / "in.glb", samples::town(1, {.houses = 9, .facades = 0, .trees = 0}));
  EXPECT_THROW(optimize(folder / "in.glb", folder / "out.glb", {.max_draws = 1}), CheckFailure);
  EXPECT_CONTAINS(error_of([&] { optimize(folder / "in.glb", folder / "out.glb", {.max_draws = 1}); }),
                  "2 draws remain: 1 blending");
  EXPECT_FALSE(std::filesystem::exists(folder / "out.glb"));
}

TEST(Cost, ADrawIsWorthMoreInATile) {
  const Path folder = scratch();
  save(folder / "in/a.glb", repeated_shapes(8));
  save_tileset(folder / "in/tileset.json", {"a.glb"});
  EXPECT_EQ(optimize(folder / "in/a.glb", {}, {.dry_run = true}).after.draws, 4);
  EXPECT_EQ(optimize(folder / "in/tileset.json", {}, {.dry_run = true}).after.draws, 1);
}

TEST(Cost, ALargePartGetsNoIdsOrJointsThatCostMoreThanItsDraw) {
  Builder builder;
  Random random(1);
  add_parts(builder, 4, [&](int i) { return painted(builder, random, i == 0 ? dense(6000) : column(3 + i, 1, 1)); });
  EXPECT_EQ(optimized(builder).draws_for("merge-size"), 1);
  for (const Id node : {0, 1}) builder.animate(node, "translation", {0, 0, 0, 0, 1, 0}, 3);
  const Result result = optimized(builder);
  EXPECT_EQ(result.draws(), 2);
  EXPECT_NE(result.node("part_0")->mesh, kNone);
  EXPECT_EQ(optimized(builder, {.max_draws = 1}).draws(), 1);
}

TEST(Cost, ASkinThatSavesNoDrawIsNotMade) {
  Builder builder;
  Random random(1);
  add_parts(builder, 2, [&](int) {
    return builder.mesh(column(4, 1, 1, vec2(500)),
                        builder.material(vec4(1), builder.texture(facade(random, {64, 64}, Encoding::png))));
  });
  builder.animate(0, "translation", {0, 0, 0, 0, 1, 0}, 3);
  EXPECT_TRUE(optimized(builder, {.compression = Compression::meshopt}).document.skins.empty());
}

TEST(Cost, AFileWithNothingToGainIsCopied) {
  Builder builder;
  builder.node("", builder.mesh(lopsided(9), kNone));
  const Bytes input = builder.glb();
  EXPECT_TRUE(std::ranges::equal(optimize(input.span()).bytes, input.span()));
}

TEST(Cost, IdsColoursAndIndicesTakeTheNarrowestExactType) {
  for (const auto& [level, component] :
       {std::pair(51.0F / 255, Component::u8), {7.0F / 65535, Component::u16}, {0.123456F, Component::f32}}) {
    Builder builder;
    add_parts(builder, 3, [&](int i) {
      Shape shape = column(3 + i, 1, 1);
      shape.colours.assign(shape.positions.size(), vec4(level));
      const Id mesh = builder.mesh(shape, kNone);
      builder.primitive(mesh).indices = builder.accessor(shape.indices, {Component::u32});
      return mesh;
    });
    const Result result = optimized(builder, {.keep = {"part_0"}});
    EXPECT_EQ(result.document.stream(result.primitive(0).indices).format.component, Component::u16);
    EXPECT_EQ(result.document.stream(result.primitive(1), "COLOR_0").format.component, component);
    EXPECT_EQ(result.document.stream(result.primitive(1), "_FEATURE_ID_0").format.component, Component::u8);
  }
}

TEST(Cost, CopiesOfAShapeLieSideBySide) {
  const Result result = optimized(repeated_shapes(3), {.max_draws = 1});
  const Stream ids = result.document.stream(result.primitive(), "_FEATURE_ID_0");
  int changes = 0;
  for (size_t i = 1; i < ids.count; ++i) changes += ids.index(i) % 4 != ids.index(i - 1) % 4 ? 1 : 0;
  EXPECT_EQ(changes, 3);
}

TEST(Cost, DracoInputIsPackedAgainInAboutItsSize) {
  Builder builder;
  Random random(1);
  add_parts(builder, 30, [&](int i) {
    return painted(builder, random, samples::spindle(vec3(0), vec3(i == 0 ? 0.002 : 1, 1, 0.2 + 0.02 * i)));
  });
  const Bytes packed =
      Bytes::from(optimize(builder.glb().span(), {.merge = false, .compression = Compression::draco}).bytes);
  const Result result = optimized(packed);
  EXPECT_EQ(result.draws(), 1);
  EXPECT_LT(result.report.after.bytes, packed.size());
}

TEST(Report, GivesTheDownloadAndTheGpuMemory) {
  const Bytes input = samples::town(1, {.houses = 400}).glb();
  const Result result = optimized(input);
  for (const auto& [counts, file] : {std::pair(result.report.before, input), {result.report.after, result.glb}}) {
    const auto zipped = static_cast<double>(tiles::gzip(file.span()).size());
    EXPECT_NEAR(static_cast<double>(counts.download_bytes), zipped, 0.2 * zipped);
  }
  Builder builder;
  Random random(1);
  builder.node(
      "", builder.mesh(panel(1), builder.material(vec4(1), builder.texture(facade(random, {48, 32}, Encoding::png)))));
  EXPECT_EQ(optimized(builder).report.before.gpu_bytes, 4 * (12 + 12 + 8) + 6 * 2 + 48 * 32 * 4 * 4 / 3);
}

TEST(Report, CountsAnImageThatTilesShareOnce) {
  const Path folder = scratch();
  Builder builder;
  Random random(1);
  const Id material = builder.material(vec4(1), builder.texture(facade(random, {48, 32}, Encoding::png)));
  add_parts(builder, 2, [&](int i) { return builder.mesh(column(4 + i, 1, 1), material); });
  save(folder / "in/a.gltf", builder);
  save(folder / "in/b.gltf", content_of(folder / "in/a.gltf"));
  save_tileset(folder / "in/tileset.json", {"a.gltf", "b.gltf"});
  const Report report = optimize(folder / "in/tileset.json", folder / "out");
  for (const Counts& counts : {report.before, report.after}) {
    EXPECT_EQ(counts.textures, 1);
    EXPECT_EQ(counts.texels, 48 * 32);
    EXPECT_LT(counts.gpu_bytes, 2 * 48 * 32 * 4 * 4 / 3);
  }
}

}  // namespace
}  // namespace muster::test
