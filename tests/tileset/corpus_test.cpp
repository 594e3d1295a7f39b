#include <map>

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

TEST_F(Corpus, EveryModelVerifiesWithinItsDraws) {
  const std::map<std::string, uint64_t> most_draws = {
      {"scenes/desktop-pc.glb", 8}, {"scenes/duplex-assimp.gltf", 6}, {"scenes/duplex-ifc2gltf.glb", 8},
      {"scenes/fps-map.glb", 4},    {"scenes/jungle/scene.gltf", 8},  {"scenes/room.glb", 6}};
  const std::vector<tiles::Entry> entries = tiles::list_tree(corpus(), {}).entries;
  ASSERT_FALSE(entries.empty());
  for (const tiles::Entry& entry : entries) {
    if (entry.role != tiles::Role::model) continue;
    SCOPED_TRACE(entry.path);
    const Path output = Path(MUSTER_TEST_OUTPUT_DIR) / "corpus" / (entry.path + ".glb");
    const Report report = optimize(corpus() / entry.path, output);
    EXPECT_EQ(describe(verify(corpus() / entry.path, output)), "");
    EXPECT_LE(report.after.draws, most_draws.contains(entry.path) ? most_draws.at(entry.path) : report.before.draws);
    EXPECT_LE(report.after.bytes, 2 * report.before.bytes + 8'000'000);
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
