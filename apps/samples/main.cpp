// Writes the scenes that the demo, the benchmarks and the browser tests use.

#include <cstdio>
#include <map>

#include "base/error.hpp"
#include "samples/scenes.hpp"
#include "samples/soldier.hpp"

namespace muster::samples {
namespace {

void write_library(const Path& folder, uint32_t seed, int count) {
  Random random(seed);
  for (int i = 0; i < count; ++i) {
    Builder builder;
    const Id material = builder.material(random.colour(), kNone, Json::object({{"doubleSided", true}}));
    builder.node("prop", builder.mesh(i % 100 == 7 ? panel(1) : column(random.whole(4, 24), 0.5F, 1), material));
    write_files({{folder / text("pack_{}/prop_{}.glb", i % 40, i), {builder.glb()}}});
  }
}

int run(const std::vector<std::string>& arguments) {
  const Path output = arguments.size() > 2 ? arguments[2] : "";
  const int count = arguments.size() > 3 ? std::stoi(arguments[3]) : 0;
  const auto seed = static_cast<uint32_t>(arguments.size() > 4 ? std::stoul(arguments[4]) : 1);
  const auto save = [&](const Builder& builder) { write_files({{output, {builder.glb()}}}); };
  const auto tileset = [&](TileKind kind, TownPlan plan) {
    return [&, kind, plan] { write_tileset(output, seed, count, kind, plan); };
  };
  const std::map<std::string, std::function<void()>> kinds = {
      {"town", [&] { save(town(seed, {count, count * 2 / 3, 128, 2 * count})); }},
      {"traffic", [&] { save(town(seed, {.vehicles = count})); }},
      {"soldier", [&] { save(soldier({0.6, 0.05, 0.04, 1}, count > 1)); }},
      {"odd-rig", [&] { save(odd_rig()); }},
      {"works", [&] { save(works(seed, count)); }},
      {"library", [&] { write_library(output, seed, count); }},
      {"tiles", tileset(TileKind::glb, {100, 8, 64, 0, false})},
      {"tiles-with-trees", tileset(TileKind::glb, {36, 12, 64, 120, true})},
      {"batched-tiles", tileset(TileKind::batched_b3dm, {36, 0, 0, 0, true})},
      {"named-tiles", tileset(TileKind::named_b3dm, {168, 39, 128, 0, false})},
  };
  if (count > 0 && kinds.contains(arguments[1])) {
    kinds.at(arguments[1])();
    return 0;
  }
  std::string names;
  for (const auto& [name, make] : kinds) names += (names.empty() ? "" : "|") + name;
  fail("usage: muster-samples {} OUT COUNT [SEED]", names);
}

}  // namespace
}  // namespace muster::samples

int main(int count, char** arguments) {
  try {
    return muster::samples::run({arguments, arguments + count});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
  }
}
