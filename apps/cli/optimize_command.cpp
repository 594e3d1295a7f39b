#include "optimize_command.hpp"

#include <charconv>

#include "base/error.hpp"
#include "base/stopwatch.hpp"
#include "optimizer/report_sum.hpp"
#include "option_words.hpp"
#include "progress.hpp"
#include "report_output.hpp"

namespace muster::cli {
namespace {

void parse_shard(const std::string& shard, Options& options) {
  const char* end = shard.data() + shard.size();
  const auto first = std::from_chars(shard.data(), end, options.shard);
  const bool has_slash = first.ec == std::errc() && first.ptr != end && *first.ptr == '/';
  const auto second = has_slash ? std::from_chars(first.ptr + 1, end, options.shard_count) : first;
  if (!has_slash || second.ec != std::errc() || second.ptr != end)
    fail("--shard must be K/N, such as 3/8, and not \"{}\"", shard);
}

}  // namespace

ExitCode OptimizeCommand::run(const Common& common) const {
  Options chosen = options;
  chosen.threads = common.threads;
  if (!shard.empty()) parse_shard(shard, chosen);
  if (!common.quiet) chosen.progress = progress_bar();
  if (!common.quiet) chosen.texture_progress = texture_progress_bar();
  Stopwatch clock;
  const Report report = optimize(input, output, chosen);
  const double milliseconds = clock.lap();
  if (common.json) {
    Json document = optimizer::to_json(report);
    // Only the reports of shards need it, to be added up.
    if (Json* join = document.find("properties"); join != nullptr && chosen.shard_count == 1) join->take("matchedRows");
    document.edit("input") = input;
    document.edit("output") = options.dry_run ? Json() : Json(output);
    if (!preset.empty()) document.edit("options") = flags_of(options);
    print_json(document);
  } else if (!common.quiet) {
    print(bold(printable(input + " -> " + (options.dry_run ? "(dry run: nothing written)" : output))));
    if (!preset.empty()) print(printable(text("  --preset {}, as {}", preset, flags_of(options))) + "\n");
    print_report(report, milliseconds);
  }
  for (const PatternUse& use : report.patterns) {
    // Another shard may have the name.
    if (use.matches > 0 || common.quiet || chosen.shard_count > 1) continue;
    print_message(text("warning: {} matches nothing{}", use.option,
                       use.near_miss.empty() ? "" : "; the nearest is " + use.near_miss));
  }
  for (const Error& failure : report.failures) print_message(failure.what());
  return report.failures.size() > report.failed_checks ? kBadInput : report.failed_checks > 0 ? kCheckFailed : kDone;
}

}  // namespace muster::cli
