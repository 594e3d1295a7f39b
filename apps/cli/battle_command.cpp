#include "battle_command.hpp"

#include <cstring>

#include "base/bytes.hpp"
#include "base/error.hpp"
#include "base/parallel.hpp"
#include "base/stopwatch.hpp"
#include "battle/barracks.hpp"
#include "battle/timings.hpp"

namespace muster::battle {
namespace {

constexpr double kBakeBudgetMilliseconds = 2;
// What listing must read of each unit: its instance, type, flags and last level.
constexpr size_t kUnitBytes = sizeof(crowd::Instance) + 3;

/// The floor for listing: a plain copy that reads and writes as many bytes, timed where listing would be, after a step.
double time_plain_copy(War& war, const Barracks& barracks, size_t units, size_t instances) {
  const size_t size = (units * kUnitBytes + instances * sizeof(crowd::Instance)) / 2 + 1;
  const Buffer from = Buffer::zeroed(size);
  const Buffer to = Buffer::zeroed(size);
  Timings times;
  for (int round = 0; round < 9; ++round) {
    war.step(barracks.moves);
    Stopwatch clock;
    parallel_ranges(size, 1 << 18, [&](size_t begin, size_t end) {
      std::memcpy(to.data() + begin, from.data() + begin, end - begin);
    });
    times.add("copy", clock.lap());
  }
  return times.median("copy");
}

Json fight(const BattleCommand& command) {
  Barracks barracks(command.scenario, command.model, false);
  const size_t frames = command.showing.frames > 0 ? command.showing.frames : BattleCommand::kUsualFrames;
  War war(command.scenario, command.units, command.capacity, command.seed);
  crowd::Lister lister(war.pool());
  size_t bake_frames = 0;
  double longest_bake = 0;
  for (; !barracks.is_ready(); ++bake_frames) {
    Stopwatch clock;
    barracks.advance(kBakeBudgetMilliseconds);
    longest_bake = std::max(longest_bake, clock.lap());
  }
  Timings times;
  crowd::Lists lists;
  for (size_t frame = 0; frame < kWarmUpFrames + frames; ++frame) {
    Stopwatch clock;
    const StepTimes step = war.step(barracks.moves);
    const double simulate = clock.lap();
    lists = lister.build(war.view(), barracks.types);
    const double listing = clock.lap();
    if (frame < kWarmUpFrames) continue;
    for (const auto& [stage, time] : {std::pair("simulate", simulate),
                                      {"grid", step.grid},
                                      {"think", step.think},
                                      {"move", step.move},
                                      {"lists", listing},
                                      {"frame", simulate + listing}}) {
      times.add(stage, time);
    }
  }
  size_t draws = lists.refused.size() + (lists.rings.empty() ? 0 : 1) + (lists.bars.empty() ? 0 : 1);
  for (const crowd::List& list : lists.lists)
    draws += barracks.characters[list.type].parts.size() *
             ((list.instances.empty() ? 0 : 1) + (list.leaving.empty() ? 0 : 1));
  Json result = Json::object({{"units", war.pool().size()},
                              {"instances", lists.instances},
                              {"draws", draws},
                              {"refused", lists.refused.size()},
                              {"bars", lists.bars.size()},
                              {"frames", frames},
                              {"deaths", war.deaths()},
                              {"bakeFrames", bake_frames}});
  result.edit("ms") = times.medians();
  result.edit("ms").edit("longestBakeStep") = longest_bake;
  result.edit("ms").edit("plainCopy") = time_plain_copy(war, barracks, war.soldiers(), lists.instances);
  return result;
}

}  // namespace

cli::ExitCode BattleCommand::run(const cli::Common& common,
                                 const std::function<Json(const BattleCommand&)>& show) const {
  if (!draws && (path.value_or(DrawPath::cpu) != DrawPath::cpu || !showing.screenshot.empty()))
    throw Error("--no-draw has only the cpu path, and no picture", "use --headless to draw without a window");
  if (scenario == Scenario::rts && !model.empty()) fail("the rts scenario has its own 24 types, and takes no --model");
  Json result;
  with_threads(common.threads, [&] { result = draws ? show(*this) : fight(*this); });
  if (common.json) {
    cli::print_json(result);
  } else if (!common.quiet) {
    const auto count = [&](const char* key, const char* noun) {
      return cli::counted(static_cast<uint64_t>(result[key].integer()), noun);
    };
    cli::print(cli::bold(text("{}: {} in {}; {} in {}", count("units", "unit"), count("instances", "instance"),
                              count("draws", "draw"), count("deaths", "death"), count("frames", "frame"))));
    if (draws) {
      cli::print(text("{} as impostors; batches: {}; on {}",
                      cli::grouped(static_cast<uint64_t>(result["far"].integer())), result["batches"].integer(),
                      cli::printable(result["device"].string())));
    }
    std::vector<std::vector<std::string>> rows = {{"", "median ms"}};
    for (const auto& [key, label] : kStages) {
      if (result["ms"].has(key)) rows.push_back({label, text("{:.3f}", result["ms"][key].number())});
    }
    cli::print_table(rows, "lr");
  }
  return cli::kDone;
}

}  // namespace muster::battle
