#include <map>

#include "optimizer/report_sum.hpp"
#include "support.hpp"
#include "tiles/tree.hpp"

namespace muster::test {
namespace {

class Corpus : public ::testing::Test {
 protected:
  void SetUp() override {
    if (corpus().empty()) GTEST_SKIP() << "set MUSTER_CORPUS to a folder of real models";
  }
};

TEST_F(Corpus, TheScenesShrinkAndCanBuyTheirFewestDraws) {
  const std::map<std::string, uint64_t> fewest_draws = {{"desktop-pc.glb", 6},      {"duplex-assimp.gltf", 3},
                                                        {"duplex-ifc2gltf.glb", 7}, {"fps-map.glb", 1},
                                                        {"jungle/scene.gltf", 7},   {"room.glb", 3}};
  Report total;
  for (const auto& [name, draws] : fewest_draws) {
    optimizer::add_report(total, optimize(corpus() / "scenes" / name, {}, {.dry_run = true}));
    EXPECT_LE(optimize(corpus() / "scenes" / name, {}, {.dry_run = true, .max_draws = draws}).after.draws, draws);
  }
  EXPECT_LE(total.after.draws, 50);
  EXPECT_LE(total.after.bytes, total.before.bytes * 8 / 10);
}

TEST_F(Corpus, EveryModelVerifiesWithinItsLimits) {
  const std::vector<tiles::Entry> entries = tiles::list_tree(corpus(), {}).entries;
  ASSERT_FALSE(entries.empty());
  for (const tiles::Entry& entry : entries) {
    if (entry.role != tiles::Role::model) continue;
    SCOPED_TRACE(entry.path);
    const Path output = Path(MUSTER_TEST_OUTPUT_DIR) / "corpus" / (entry.path + ".glb");
    const Report report = optimize(corpus() / entry.path, output);
    EXPECT_EQ(describe(verify(corpus() / entry.path, output)), "");
    EXPECT_LE(report.after.draws, report.before.draws);
    EXPECT_LE(report.after.bytes, report.before.bytes * 3 / 2 + 500'000);
    EXPECT_LE(report.after.texels, 2 * report.before.texels + 1'000'000);
  }
}

TEST_F(Corpus, EveryTilesetVerifies) {
  for (const FolderEntry& entry : read_folder(corpus() / "tiles")) {
    SCOPED_TRACE(entry.name);
    const Path input = corpus() / "tiles" / entry.name;
    const Path output = Path(MUSTER_TEST_OUTPUT_DIR) / "corpus-tiles" / entry.name;
    EXPECT_TRUE(optimize(input / "tileset.json", output).failures.empty());
    EXPECT_EQ(describe(verify(input / "tileset.json", output / "tileset.json")), "");
    EXPECT_EQ(tiles::Folder(output, {}).list(""), tiles::Folder(input, {}).list(""));
  }
}

TEST_F(Corpus, PresetWebVerifies) {
  Options options = options_of(Preset::web);
  options.verify = true;
  for (const char* name : {"features", "props", "tiles"}) {
    const Report report = optimize(corpus() / name, Path(MUSTER_TEST_OUTPUT_DIR) / "corpus-web" / name, options);
    EXPECT_EQ(report.failed_checks, 0) << name;
    EXPECT_LT(report.after.download_bytes, report.before.download_bytes) << name;
  }
}

TEST_F(Corpus, QuantizedSliversStillVerify) {
  for (const double metres : {0.001, 0.004}) {
    EXPECT_EQ(error_of([&] {
                optimize(corpus() / "scenes/duplex-ifc2gltf.glb", {},
                         {.compression = Compression::meshopt, .quantize = metres, .dry_run = true, .verify = true});
              }),
              "");
  }
}

}  // namespace
}  // namespace muster::test
