#include <algorithm>
#include <map>

#include "gltf/read.hpp"
#include "gltf/write.hpp"
#include "optimizer/markers.hpp"
#include "samples/scenes.hpp"
#include "support.hpp"
#include "tiles/gzip.hpp"
#include "tiles/tree.hpp"

namespace muster::test {
namespace {

namespace fs = std::filesystem;
using samples::TileKind;
using samples::write_tileset;

constexpr samples::TownPlan kPlainTown{.houses = 9, .facades = 0, .trees = 0, .glass = false};

/// Optimizes in/tileset.json into out, and expects it to verify.
Report run(const Path& folder, const Options& options = {}) {
  Report report = optimize(folder / "in/tileset.json", folder / "out", options);
  if (report.failures.empty()) {
    EXPECT_EQ(describe(verify(folder / "in/tileset.json", folder / "out")), "");
  }
  return report;
}

std::string words(std::initializer_list<size_t> values) {
  std::string bytes;
  for (const size_t value : values) bytes += as_text(Bytes::from(std::vector{static_cast<uint32_t>(value)}).span());
  return bytes;
}

TEST(Tiles, ManyColoursComeToOneDrawOrTwoWithGlass) {
  for (const bool glass : {false, true}) {
    const Path folder = scratch();
    write_tileset(folder / "in", 1, 1, TileKind::batched_b3dm,
                  {.houses = 900, .facades = 0, .trees = 0, .glass = glass});
    EXPECT_EQ(run(folder).after.draws, glass ? 2 : 1);
    const tiles::Tile before = tiles::open_tile(read_file(folder / "in/tiles/0/0.b3dm"));
    const tiles::Tile after = tiles::open_tile(read_file(folder / "out/tiles/0/0.b3dm"));
    EXPECT_EQ(after.batch.parse(), before.batch.parse());
    EXPECT_EQ(gltf::read(after.model, {}).root["extensions"], gltf::read(before.model, {}).root["extensions"]);
  }
}

TEST(Tiles, NamedMeshesGetABatchTable) {
  const Path folder = scratch();
  write_tileset(folder / "in", 1, 1, TileKind::named_b3dm, {.houses = 168, .facades = 39, .trees = 0, .glass = false});
  EXPECT_EQ(run(folder).after.draws, 1);
  const tiles::Tile tile = tiles::open_tile(read_file(folder / "out/tiles/0/0.b3dm"));
  EXPECT_EQ(tile.features.parse()["BATCH_LENGTH"], Json(168));
  EXPECT_EQ(tile.batch.parse()["name"].at(167), Json("house_167"));
  EXPECT_TRUE(tile.batch.parse()["year"].at(0).is_integer());
}

TEST(Tiles, GzippedMisalignedAndNestedTilesKeepTheirForm) {
  const Path folder = scratch();
  write_tileset(folder / "made", 1, 1, TileKind::batched_b3dm, kPlainTown);
  const tiles::Tile made = tiles::open_tile(read_file(folder / "made/tiles/0/0.b3dm"));
  const std::string features = R"({"BATCH_LENGTH":9,"RTC_CENTER":[1,2,3]})";
  const std::string batch = R"({"size":{"byteOffset":0,"componentType":"UNSIGNED_BYTE","type":"SCALAR"}})";
  const std::string body = features + batch + "123456789" + std::string(as_text(made.model.span()));
  const std::string b3dm = "b3dm" + words({1, 28 + body.size(), features.size(), 0, batch.size(), 9}) + body;
  const std::string points = "pnts" + words({1, 32, 0, 0, 0, 0, 0});
  const std::string cmpt = "cmpt" + words({1, 16 + b3dm.size() + points.size(), 2}) + b3dm + points;
  save(folder / "in/a b.cmpt", tiles::gzip(as_bytes(cmpt)));
  save(folder / "in/sub/nameless", b3dm);
  save(folder / "in/old.b3dm",
       "b3dm" + words({1, 20 + made.model.size(), 9, 0}) + std::string(as_text(made.model.span())));
  save_tileset(folder / "in/sub/more.json", {"nameless?v=2", "../tileset.json"});
  save_tileset(folder / "in/tileset.json",
               {"a%20b.cmpt", "sub/more.json", "old.b3dm", "https://example.com/remote.b3dm"});
  EXPECT_EQ(run(folder).after.draws, 3);

  const tiles::Tile tile = tiles::open_tile(read_file(folder / "out/a b.cmpt"));
  EXPECT_TRUE(tile.gzipped);
  EXPECT_TRUE(tile.is_regular);
  ASSERT_EQ(tile.inner.size(), 2);
  EXPECT_EQ(tile.inner[0].features.parse(), json(features));
  EXPECT_TRUE(as_text(tile.inner[0].batch.binary.span()).starts_with("123456789"));
  EXPECT_EQ(as_text(tile.inner[1].whole.span()), points);
  EXPECT_EQ(tiles::open_tile(read_file(folder / "out/old.b3dm")).features.parse()["BATCH_LENGTH"], Json(9));
}

TEST(Tiles, ImplicitContentAndInstancedModelsAreFound) {
  const Path folder = scratch();
  const Bytes model = samples::town(1, {.houses = 4, .facades = 0, .trees = 100}).glb();
  for (const char* path : {"in/c/1/0_12.glb", "in/c/1/notes.glb", "in/tree.glb"}) save(folder / path, model);
  const std::string features = R"({"INSTANCES_LENGTH":0}  )";
  save(folder / "in/trees.i3dm", "i3dm" + words({1, 64, features.size(), 0, 0, 0, 0}) + features + "tree.glb");
  save_tileset(folder / "in/tileset.json", {"c/{level}/{x}_{y}.glb", "trees.i3dm"});
  EXPECT_EQ(run(folder).files, 3);
  EXPECT_FALSE(fs::exists(folder / "out/c/1/notes.glb"));
  EXPECT_TRUE(gltf::read(folder / "out/c/1/0_12.glb").requires_extension(gltf::kInstancing));
  const gltf::Document instanced = gltf::read(folder / "out/tree.glb");
  EXPECT_TRUE(std::ranges::any_of(instanced.nodes,
                                  [&](const gltf::Node& node) { return optimizer::is_batch(instanced, node); }));
  EXPECT_FALSE(instanced.root.has("extensionsUsed"));
}

TEST(Tiles, WhatCannotBeImprovedIsCopiedWithTheReason) {
  const Path folder = scratch();
  Builder shaded = samples::town(1, kPlainTown);
  gltf::edit_extension(shaded.document.root, "KHR_techniques_webgl") = Json::object();
  save(folder / "in/shaded.glb", shaded.glb());
  save(folder / "in/old.glb", "glTF" + words({1, 24, 4, 0}) + "{}  ");
  save_tileset(folder / "in/tileset.json", {"shaded.glb", "old.glb"});
  const Report report = run(folder);
  ASSERT_EQ(report.copied.size(), 2);
  EXPECT_EQ(report.copied[0].reason, "custom shaders");
  EXPECT_EQ(report.copied[1].reason, "glTF 1.0");
  EXPECT_TRUE(files_in(folder / "in") == files_in(folder / "out"));
}

TEST(Tiles, ABrokenTileIsCopiedAndTheRestGoOn) {
  const Path folder = scratch();
  write_tileset(folder / "in", 1, 3, TileKind::batched_b3dm, kPlainTown);
  const std::string broken = content_of(folder / "in/tiles/0/1.b3dm").substr(0, 500);
  save(folder / "in/tiles/0/1.b3dm", broken);
  const Report report = run(folder);
  ASSERT_EQ(report.failures.size(), 1);
  EXPECT_CONTAINS(report.failures[0].what(), "1.b3dm: the tile is cut short");
  EXPECT_EQ(report.after.draws, 2);
  EXPECT_EQ(content_of(folder / "out/tiles/0/1.b3dm"), broken);
}

TEST(Tiles, NoUriReadsOrWritesOutsideTheFolders) {
  const Path folder = scratch();
  save(folder / "secret.glb", samples::town(1, kPlainTown).glb());
  save_tileset(folder / "in/tileset.json",
               {"../secret.glb", (folder / "secret.glb").string(), "%2e%2e/secret.glb", "link.glb", "../{level}.glb"});
  fs::create_symlink(folder / "secret.glb", folder / "in/link.glb");
  const auto before = files_in(folder);
  EXPECT_EQ(optimize(folder / "in/tileset.json", folder / "out").failures.size(), 5);
  EXPECT_EQ(optimize(folder / "in", folder / "out").failures.size(), 6);
  EXPECT_EQ(files_in(folder / "out").size(), 1);
  fs::remove_all(folder / "out");
  EXPECT_TRUE(files_in(folder) == before);
}

TEST(Tiles, ATilesetThatFailedToDownloadSaysSo) {
  const Path folder = scratch();
  save(folder / "in/a.glb", samples::town(1, kPlainTown).glb());
  for (const auto& [content, cause] : {std::pair("", "the file is empty"),
                                       {"version https://git-lfs.github.com/spec/v1", "this is a Git LFS pointer"},
                                       {"<!DOCTYPE html>", "this is an HTML page"}}) {
    save(folder / "in/tileset.json", content);
    const std::string message = text("tileset.json: {}", cause);
    EXPECT_CONTAINS(error_of([&] { run(folder); }), message);
    EXPECT_CONTAINS(optimize(folder / "in", folder / "out").failures.at(0).what(), message);
  }
}

TEST(Tiles, PointsWithNoHeaderCompareByTheirBytes) {
  const Bytes stub = Bytes::from(std::string("pnts"));
  const Bytes points = Bytes::from("pnts" + words({1, 32, 0, 0, 0, 0, 0}));
  EXPECT_TRUE(compared(stub, stub).same());
  EXPECT_FALSE(compared(points, stub).same());
}

TEST(Tiles, TheOutputCannotLandOnTheInput) {
  const Path folder = scratch();
  write_tileset(folder, 1, 1, TileKind::glb, kPlainTown);
  for (const Path& output : {folder, folder / "tiles", folder / "tiles/.."}) {
    EXPECT_CONTAINS(error_of([&] { optimize(folder / "tileset.json", output); }), "would overwrite the input");
  }
}

TEST(Tiles, SharedTexturesStaySharedUnlessCopiesAreCheap) {
  for (const int size : {32, 1400}) {
    const Path folder = scratch();
    Random random(1);
    save(folder / "in/textures/wall 1.jpg", facade(random, {size, size}, Encoding::jpeg));
    std::vector<std::string> uris;
    for (int i = 0; i < 3; ++i) {
      Builder builder;
      const Id wall = builder.texture({});
      builder.document.images[0].rest.edit("uri") = "../textures/wall%201.jpg";
      add_parts(builder, 6, [&](int k) {
        return k < 3 ? builder.mesh(panel(1), builder.material(vec4(1), wall)) : painted(builder, random, panel(1));
      });
      save(folder / "in" / uris.emplace_back(text("tiles/{}.glb", i)), builder.glb());
    }
    save_tileset(folder / "in/tileset.json", uris);
    const Report report = run(folder);
    EXPECT_EQ(report.after.draws, size == 32 ? 3 : 6);
    EXPECT_EQ(fs::exists(folder / "out/textures/wall 1.jpg"), size != 32);
    uint64_t written = 0;
    for (const auto& [path, content] : files_in(folder / "out")) written += content.size();
    EXPECT_EQ(report.after.bytes, written);
  }
}

TEST(Tiles, ASharedTextureIsResizedOnceAndStaysShared) {
  const Path folder = scratch();
  Random random(1);
  save(folder / "in/textures/wall 1.jpg", facade(random, {512, 512}, Encoding::jpeg));
  std::vector<std::string> uris;
  for (int i = 0; i < 3; ++i) {
    Builder builder;
    const Id wall = builder.texture({});
    builder.document.images[0].rest.edit("uri") = "../textures/wall%201.jpg";
    add_parts(builder, 3, [&](int) { return builder.mesh(panel(1), builder.material(vec4(1), wall)); });
    save(folder / "in" / uris.emplace_back(text("tiles/{}.glb", i)), builder.glb());
  }
  save_tileset(folder / "in/tileset.json", uris);
  Options options = options_of(Preset::web);
  options.max_texture_size = 100;
  options.verify = true;
  const Report report = run(folder, options);
  EXPECT_TRUE(report.failures.empty());
  EXPECT_EQ(report.after.texels, 100 * 100);
  EXPECT_EQ(files_in(folder / "out/textures").size(), 1);
  uint64_t written = 0;
  for (const auto& [path, content] : files_in(folder / "out")) written += content.size();
  EXPECT_EQ(report.after.bytes, written);
}

TEST(Tiles, ShardsAndResumedRunsGiveTheSameFiles) {
  const Path folder = scratch();
  write_tileset(folder / "in", 1, 12, TileKind::glb, kPlainTown);
  const Path input = folder / "in/tileset.json";
  optimize(input, folder / "plain");
  uint64_t files = 0;
  for (unsigned shard = 1; shard <= 5; ++shard)
    files += optimize(input, folder / "shards", {.shard = shard, .shard_count = 5}).files;
  EXPECT_EQ(files, 12);
  EXPECT_TRUE(files_in(folder / "shards") == files_in(folder / "plain"));

  Options stopping{.threads = 1};
  stopping.progress = [](size_t done, size_t) {
    if (done == 6) throw Error("stop");
  };
  EXPECT_EQ(error_of([&] { optimize(input, folder / "resumed", stopping); }), "stop");
  EXPECT_FALSE(fs::exists(folder / "resumed/tileset.json"));
  fs::remove(folder / "resumed/tiles/0/0.glb");
  const Report report = optimize(input, folder / "resumed");
  EXPECT_EQ(report.resumed, 5);
  EXPECT_EQ(report.before.draws, 108);
  EXPECT_TRUE(files_in(folder / "resumed") == files_in(folder / "plain"));

  error_of([&] { optimize(input, folder / "resumed", stopping); });
  EXPECT_EQ(optimize(input, folder / "resumed", {.ids = false}).resumed, 0);
}

TEST(Tiles, VerifyFindsAChangedTableAndAMissingTile) {
  const Path folder = scratch();
  write_tileset(folder / "in", 1, 2, TileKind::batched_b3dm, kPlainTown);
  run(folder);
  std::string tile = content_of(folder / "out/tiles/0/0.b3dm");
  tile[tile.find("house_3") + 6] = '4';
  save(folder / "out/tiles/0/0.b3dm", tile);
  fs::remove(folder / "out/tiles/0/1.b3dm");
  const std::string found = describe(verify(folder / "in", folder / "out"));
  EXPECT_CONTAINS(found, "\"name\" in its batch table has changed");
  EXPECT_CONTAINS(found, "1.b3dm : tile: the file is gone");
}

TEST(Folders, KeepTheirLayoutAndSkipAnOutputInside) {
  const Path folder = scratch();
  const Builder town = samples::town(1, {.houses = 4, .facades = 2, .facade_size = 16, .trees = 0});
  save(folder / "a/one.GLB", town.glb());
  write_files(gltf::serialize(town.document, folder / "b/two.gltf").files);
  for (int round = 0; round < 2; ++round) EXPECT_EQ(optimize(folder, folder / "fast").files, 2);
  EXPECT_TRUE(fs::exists(folder / "fast/a/one.GLB"));
  EXPECT_EQ(describe(verify(folder, folder / "fast")), "");
}

}  // namespace
}  // namespace muster::test
