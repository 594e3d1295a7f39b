#include "battle_command.hpp"

#include <algorithm>
#include <cstring>
#include <map>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "base/stopwatch.hpp"
#include "gltf/read.hpp"
#include "muster/bake.hpp"
#include "samples/soldier.hpp"

namespace muster::battle {
namespace {

constexpr double kBakeBudgetMilliseconds = 2;
constexpr size_t kWarmUpFrames = 3;
// What listing must read of each unit: its instance, type, flags and last level.
constexpr size_t kUnitBytes = sizeof(crowd::Instance) + 3;

/// The clip whose name suits the action, or else the one at the action's own index.
size_t clip_for(Action action, const std::vector<std::string>& names) {
  static constexpr std::array<std::array<std::string_view, 2>, kActions> kWords = {
      {{"walk", "run"}, {"attack", "punch"}, {"die", "death"}}};
  for (const std::string_view word : kWords[action]) {
    const auto has_word = [&](const std::string& name) {
      return !std::ranges::search(name, word, {}, [](char c) {
                return static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
              }).empty();
    };
    if (const auto found = std::ranges::find_if(names, has_word); found != names.end())
      return static_cast<size_t>(found - names.begin());
  }
  return action < names.size() ? size_t{action} : 0;
}

/// The two armies' characters, baked a little each frame. Until then their units are refused.
class Barracks {
 public:
  explicit Barracks(const std::string& model) {
    if (model.empty()) {
      bakers_.emplace_back(samples::soldier({0.6, 0.05, 0.04, 1}, false).glb().span());
      bakers_.emplace_back(samples::soldier({0.05, 0.15, 0.6, 1}, true).glb().span());
    } else if (const std::optional<Character> baked = load_character(model)) {
      enlist(*baked, 0, 2);
    } else {
      std::vector<std::string> names;
      for (const Json& clip : gltf::read_json(read_file(model)).document.animations)
        names.emplace_back(clip["name"].is_string() ? clip["name"].string() : "");
      BakeOptions options;
      for (size_t action = 0; action < std::min<size_t>(kActions, names.size()); ++action)
        options.clips.push_back(std::to_string(clip_for(static_cast<Action>(action), names)));
      bakers_.emplace_back(Path(model), options);
    }
  }

  bool is_ready() const { return baked_ == bakers_.size(); }

  void advance() {
    if (is_ready() || !bakers_[baked_].advance(kBakeBudgetMilliseconds)) return;
    enlist(bakers_[baked_].character(), baked_, bakers_.size() == 1 ? 2 : baked_ + 1);
    ++baked_;
  }

  std::array<crowd::Type, 2> types;
  std::array<Moves, 2> moves;
  std::array<size_t, 2> parts{};

 private:
  void enlist(const Character& character, size_t first_army, size_t end_army) {
    std::vector<std::string> names;
    names.reserve(character.clips.size());
    for (const BakedClip& clip : character.clips) names.push_back(clip.name);
    for (size_t army = first_army; army < end_army; ++army) {
      types[army] = character.type();
      parts[army] = character.parts.size();
      for (size_t action = 0; action < kActions && !names.empty(); ++action) {
        const size_t clip = clip_for(static_cast<Action>(action), names);
        moves[army].clips[action] = static_cast<uint8_t>(clip);
        moves[army].seconds[action] = character.clips[clip].seconds;
      }
    }
  }

  std::vector<Baker> bakers_;
  size_t baked_ = 0;
};

double median(std::vector<double> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

/// The floor for listing: a plain copy that reads and writes as many bytes, timed where listing would be, after a step.
double time_plain_copy(War& war, const Barracks& barracks, size_t units, size_t instances) {
  const size_t size = (units * kUnitBytes + instances * sizeof(crowd::Instance)) / 2 + 1;
  const Buffer from = Buffer::zeroed(size);
  const Buffer to = Buffer::zeroed(size);
  std::vector<double> times;
  for (int round = 0; round < 9; ++round) {
    war.step(barracks.moves);
    Stopwatch clock;
    parallel_ranges(size, 1 << 18, [&](size_t begin, size_t end) {
      std::memcpy(to.data() + begin, from.data() + begin, end - begin);
    });
    times.push_back(clock.lap());
  }
  return median(times);
}

Json fight(const BattleCommand& command) {
  Barracks barracks(command.model);
  War war(command.scenario, command.units, std::max(command.capacity, command.units), command.seed);
  crowd::Lister lister(war.pool());
  size_t bake_frames = 0;
  double longest_bake = 0;
  for (; !barracks.is_ready(); ++bake_frames) {
    Stopwatch clock;
    barracks.advance();
    longest_bake = std::max(longest_bake, clock.lap());
  }
  std::map<std::string, std::vector<double>> times;
  crowd::Lists lists;
  for (size_t frame = 0; frame < kWarmUpFrames + command.frames; ++frame) {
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
      times[stage].push_back(time);
    }
  }
  size_t draws = lists.refused.size() + (lists.rings.empty() ? 0 : 1) + (lists.bars.empty() ? 0 : 1);
  for (const crowd::List& list : lists.lists)
    draws += barracks.parts[list.type] * ((list.instances.empty() ? 0 : 1) + (list.leaving.empty() ? 0 : 1));
  Json result = Json::object({{"units", war.pool().size()},
                              {"instances", lists.instances},
                              {"draws", draws},
                              {"refused", lists.refused.size()},
                              {"bars", lists.bars.size()},
                              {"frames", command.frames},
                              {"deaths", war.deaths()},
                              {"bakeFrames", bake_frames}});
  for (const auto& [stage, values] : times) result.edit("ms").edit(stage) = median(values);
  result.edit("ms").edit("longestBakeStep") = longest_bake;
  result.edit("ms").edit("plainCopy") = time_plain_copy(war, barracks, command.units, lists.instances);
  return result;
}

}  // namespace

cli::ExitCode BattleCommand::run(const cli::Common& common) const {
  if (draws) throw Error("muster has no renderer yet", "pass --no-draw to run the simulation and the draw lists");
  if (frames == 0) fail("--frames must be at least 1");
  Json result;
  with_threads(common.threads, [&] { result = fight(*this); });
  if (common.json) {
    cli::print_json(result);
  } else if (!common.quiet) {
    const auto count = [&](const char* key, const char* noun) {
      return cli::counted(static_cast<uint64_t>(result[key].integer()), noun);
    };
    cli::print(cli::bold(text("{}: {} in {}; {} in {}", count("units", "unit"), count("instances", "instance"),
                              count("draws", "draw"), count("deaths", "death"), count("frames", "frame"))));
    std::vector<std::vector<std::string>> rows = {{"", "median ms"}};
    for (const auto& [key, label] : {std::pair("simulate", "simulate"),
                                     {"grid", "  grid"},
                                     {"think", "  think"},
                                     {"move", "  move"},
                                     {"lists", "lists"},
                                     {"frame", "frame"},
                                     {"plainCopy", "a plain copy of the lists' bytes"}}) {
      rows.push_back({label, text("{:.3f}", result["ms"][key].number())});
    }
    cli::print_table(rows, "lr");
  }
  return cli::kDone;
}

}  // namespace muster::battle
