#include "bake_command.hpp"

#include <charconv>
#include <cmath>

#include "base/error.hpp"

namespace muster::cli {
namespace {

BakeOptions::Moment parse_pose(const std::string& pose) {
  const size_t at = pose.rfind('@');
  BakeOptions::Moment moment{pose.substr(0, at)};
  const char* end = pose.data() + pose.size();
  const auto result = std::from_chars(at == std::string::npos ? end : &pose[at + 1], end, moment.seconds);
  if (result.ec != std::errc() || result.ptr != end || !std::isfinite(moment.seconds))
    fail("--pose must be CLIP@SECONDS, such as walk@0.25, and not \"{}\"", pose);
  return moment;
}

Json to_json(const Character& character) {
  const auto clip = [](const BakedClip& entry) {
    return Json::object({{"name", entry.name}, {"frames", entry.frames}, {"seconds", entry.seconds}});
  };
  const auto level = [](const BakedLevel& entry) {
    return Json::object({{"triangles", entry.triangles}, {"error", entry.error}});
  };
  return Json::object({{"draws", character.parts.size()},
                       {"frames", character.frames},
                       {"memoryBytes", character.memory()},
                       {"clips", Json::map(character.clips, clip)},
                       {"levels", Json::map(character.levels, level)}});
}

void print_character(const Character& character) {
  print(text("  {}, {}, {} of memory", counted(character.parts.size(), "draw"), counted(character.frames, "frame"),
             byte_size(character.memory())));
  std::vector<std::vector<std::string>> rows = {{"clip", "seconds", "frames"}};
  for (const BakedClip& clip : character.clips)
    rows.push_back({clip.name, text("{:.2f}", clip.seconds), grouped(clip.frames)});
  if (rows.size() > 1) print_table(rows, "lrr");
  rows = {{"level", "triangles", "error"}};
  for (const BakedLevel& level : character.levels)
    rows.push_back({std::to_string(rows.size() - 1), grouped(level.triangles), text("{:.3g}", level.error)});
  print_table(rows, "lrr");
}

}  // namespace

ExitCode BakeCommand::run(const Common& common) const {
  BakeOptions chosen = options;
  chosen.threads = common.threads;
  chosen.max_bytes = uint64_t{max_mebibytes} << 20;
  if (!pose.empty()) chosen.pose = parse_pose(pose);
  const Character character = bake(input, output, chosen);
  if (common.json) {
    print_json(to_json(character));
  } else if (!common.quiet) {
    print(bold(printable(input + " -> " + output)));
    print_character(character);
  }
  return kDone;
}

}  // namespace muster::cli
