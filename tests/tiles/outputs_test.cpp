// No run harms a file that is not its own.

#include <thread>

#include "base/signals.hpp"
#include "gltf/read.hpp"
#include "samples/scenes.hpp"
#include "support.hpp"

namespace muster::test {
namespace {

namespace fs = std::filesystem;

Builder town(uint32_t seed, int houses) {
  return samples::town(seed, {.houses = houses, .facades = 0, .trees = 0, .glass = false});
}

/// Saves a .gltf whose buffer has the name that `other` would give its own.
void save_with_buffer_of(const Path& path, const Path& other, const Builder& builder) {
  save(other, builder);
  fs::rename(other, path);
}

TEST(Outputs, AnOptimizedTileLeavesTheNameOfACopiedTilesBuffer) {
  const Path folder = scratch();
  save_with_buffer_of(folder / "in/b.gltf", folder / "in/a.gltf", town(1, 1));
  save_with_buffer_of(folder / "in/a.gltf", folder / "in/data.gltf", town(2, 9));
  save_tileset(folder / "in/tileset.json", {"a.gltf", "b.gltf"});
  const Report report = optimize(folder / "in/tileset.json", folder / "out", {.single_side = false});
  EXPECT_EQ(report.after.draws, 2);
  EXPECT_EQ(content_of(folder / "out/a.bin"), content_of(folder / "in/a.bin"));
  EXPECT_EQ(describe(verify(folder / "in/tileset.json", folder / "out")), "");
}

TEST(Outputs, ALinkFromTheOutputIntoTheInputIsRefused) {
  const Path folder = scratch();
  samples::write_tileset(folder / "in", 1, 2, samples::TileKind::glb, {.houses = 4, .facades = 0, .trees = 0});
  const auto before = files_in(folder / "in");
  fs::create_directory(folder / "out");
  fs::create_directory_symlink("../in/tiles", folder / "out/tiles");
  EXPECT_CONTAINS(error_of([&] { optimize(folder / "in/tileset.json", folder / "out"); }), "part of the input");
  EXPECT_TRUE(files_in(folder / "in") == before);
}

TEST(Outputs, AFolderInsideTheInputKeepsTheBuffersInIt) {
  const Path folder = scratch();
  save(folder / "data/town.gltf", town(1, 9));
  Json model = json(content_of(folder / "data/town.gltf"));
  model.edit("buffers").edit_items()[0].edit("uri") = "data/town.bin";
  fs::remove(folder / "data/town.gltf");
  save(folder / "town.gltf", model.dump());
  const std::string buffer = content_of(folder / "data/town.bin");
  EXPECT_TRUE(optimize(folder, folder / "data").failures.empty());
  EXPECT_EQ(content_of(folder / "data/town.bin"), buffer);
  EXPECT_EQ(describe(verify(folder / "town.gltf", folder / "data/town.gltf")), "");
}

TEST(Outputs, ABufferTakesAnotherNameThanANeighboursAndKeepsIt) {
  const Path folder = scratch();
  save_with_buffer_of(folder / "lib/robot.gltf", folder / "lib/scene.gltf", town(1, 4));
  const std::string buffer = content_of(folder / "lib/scene.bin");
  for (const int houses : {9, 16}) {
    save(folder / "in.glb", town(2, houses));
    optimize(folder / "in.glb", folder / "lib/scene.gltf");
    EXPECT_EQ(content_of(folder / "lib/scene.bin"), buffer);
    EXPECT_EQ(describe(verify(folder / "in.glb", folder / "lib/scene.gltf")), "");
    EXPECT_EQ(files_in(folder / "lib").size(), 4);
  }
}

TEST(Outputs, OfTwoRunsOntoOneModelOneIsLeftWhole) {
  const Path folder = scratch();
  save(folder / "a.glb", town(1, 9));
  save(folder / "b.glb", town(2, 10));
  for (int round = 0; round < 25; ++round) {
    {
      const std::jthread first([&] { optimize(folder / "a.glb", folder / "out/x.gltf"); });
      const std::jthread second([&] { optimize(folder / "b.glb", folder / "out/x.gltf"); });
    }
    ASSERT_NE(verify(folder / "a.glb", folder / "out/x.gltf").same(),
              verify(folder / "b.glb", folder / "out/x.gltf").same());
  }
}

TEST(OutputsDeathTest, AnInputThatIsCutShortEndsTheProgramWithItsName) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const Path file = scratch() / "large.glb";
  save(file, std::string(size_t{8} << 20, 'x'));
  const auto read_while_cut = [&] {
    guard_files_against_signals();
    const Bytes bytes = read_file(file);
    fs::resize_file(file, 10);
    std::exit(std::ranges::count(bytes.span(), 'x') > 0 ? 0 : 1);
  };
  EXPECT_EXIT(read_while_cut(), ::testing::ExitedWithCode(2), "large.glb");
}

TEST(Outputs, AnInputThatChangedSinceItWasReadIsRefused) {
  const Path file = scratch() / "in.glb";
  save(file, "0123456789");
  const FileStamp stamp(file);
  EXPECT_EQ(error_of([&] { stamp.refuse_if_changed(); }), "");
  fs::resize_file(file, 4);
  EXPECT_CONTAINS(error_of([&] { stamp.refuse_if_changed(); }), "in.glb");
}

}  // namespace
}  // namespace muster::test
