#include "muster/audit.hpp"

#include <algorithm>

#include "gltf/container.hpp"
#include "samples/scenes.hpp"
#include "support.hpp"

namespace muster::test {
namespace {

Path make_library() {
  Path folder = scratch();
  Random random(1);
  for (int i = 0; i < 8; ++i) {
    Builder builder;
    builder.document.root.edit("asset").edit("generator") = i < 5 ? "alpha" : "beta";
    const Json more = Json::object({{"doubleSided", true},
                                    {"alphaMode", i == 2   ? "BLEND"
                                                  : i >= 5 ? "MASK"
                                                           : "OPAQUE"}});
    builder.node(text("prop_{}", i), painted(builder, random,
                                             i == 3   ? panel(1)
                                             : i == 4 ? inside_out(column(5, 1, 1))
                                                      : column(5, 1, 1),
                                             more));
    save(folder / text("pack_{}/{}.glb", i % 2, i), builder.glb());
  }
  return folder;
}

const DeepAudit& deep_of(const Audit& result, std::string_view name) {
  for (const FileAudit& file : result.files) {
    if (file.file.ends_with(name) && file.deep) return *file.deep;
  }
  fail("{} was not audited deeply", name);
}

TEST(Audit, CountsByGeneratorAndPointsOutUniformSettings) {
  const Audit result = audit({make_library()});
  EXPECT_EQ(result.total.files, 8);
  EXPECT_EQ(result.total.field_files, (FieldCounts{8, 1, 3, 0}));
  ASSERT_EQ(result.generators.size(), 2);
  EXPECT_EQ(result.generators[1].generator, "beta");
  using Setting = std::pair<std::string, std::string>;
  EXPECT_EQ(result.total.uniform.front(), Setting("doubleSided", "true"));
  EXPECT_EQ(std::ranges::count(result.total.uniform, Setting("alphaMode", "MASK")), 0);
  EXPECT_EQ(std::ranges::count(result.generators[1].uniform, Setting("alphaMode", "MASK")), 1);
}

TEST(Audit, DeepFindsSheetsInsideOutShellsAndNeedlessBlending) {
  const Audit result = audit({make_library()}, {.deep = true});
  EXPECT_DOUBLE_EQ(deep_of(result, "3.glb").openness(), 0.8);
  EXPECT_EQ(deep_of(result, "4.glb").openness(), 0);
  EXPECT_EQ(deep_of(result, "4.glb").inside_out, std::vector<std::string>{"prop_4"});
  EXPECT_TRUE(deep_of(result, "3.glb").inside_out.empty());
  EXPECT_EQ(deep_of(result, "2.glb").needless_blending, std::vector<std::string>{"material_0"});
}

TEST(Audit, AgreesWithTheOptimizer) {
  const Path folder = scratch();
  const Bytes town = samples::town(1, {.houses = 16, .facades = 4, .facade_size = 32, .trees = 200}).glb();
  save(folder / "town.glb", town);
  save(folder / "fast.glb", optimized(town).glb);
  const Report report = optimize(town.span()).report;
  const Audit result = audit({folder}, {.deep = true});
  EXPECT_EQ(result.files[0].draws, report.before.draws);
  EXPECT_EQ(result.files[0].draws_by_material, 21);
  EXPECT_EQ(result.files[0].triangles, report.before.triangles);
  EXPECT_EQ(result.files[1].triangles, report.before.triangles);
  const DeepAudit& deep = deep_of(result, "town.glb");
  EXPECT_EQ(deep.reachable_draws, report.after.draws);
  EXPECT_EQ(deep.repeats.at(0).copies, 200);
  EXPECT_LT(deep.repeats.at(0).break_even, 200);
}

TEST(Audit, ReadsNoGeometryUnlessDeepAndGoesOnPastBrokenFiles) {
  const Path folder = make_library();
  const Bytes glb = read_file(folder / "pack_0/0.glb");
  std::string scrambled(as_text(glb.span()));
  std::fill(scrambled.end() - static_cast<ptrdiff_t>(gltf::open_container(glb).binary.size()), scrambled.end(), '\xff');
  save(folder / "scrambled.glb", scrambled);
  save(folder / "cut.glb", glb.slice(0, glb.size() - 8));
  const Audit shallow = audit({folder, folder / "missing.glb"});
  EXPECT_EQ(shallow.total.files, 9);
  ASSERT_EQ(shallow.unreadable.size(), 2);
  EXPECT_CONTAINS(shallow.unreadable[0].what(), "cut.glb: the file is cut short");
  EXPECT_EQ(audit({folder}, {.deep = true}).unreadable.size(), 2);
}

TEST(Audit, TakesTilesets) {
  const Path folder = scratch();
  samples::write_tileset(folder, 1, 3, samples::TileKind::batched_b3dm,
                         {.houses = 9, .facades = 0, .trees = 0, .glass = false});
  const Audit result = audit({folder / "tileset.json"}, {.deep = true});
  EXPECT_EQ(result.total.draws, 27);
  EXPECT_EQ(deep_of(result, "2.b3dm").reachable_draws, 1);
}

}  // namespace
}  // namespace muster::test
