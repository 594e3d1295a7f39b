#include "optimize_command.hpp"

#include "report_output.hpp"

namespace muster::cli {

ExitCode OptimizeCommand::run(const Common& common) const {
  if (output.empty() && !options.dry_run) throw Error("no output was named", "add -o OUT, or --dry-run");
  Options chosen = options;
  chosen.threads = common.threads;
  const Report report = optimize(input, output, chosen);
  if (common.json) {
    Json document = to_json(report);
    document.edit("input") = input;
    document.edit("output") = options.dry_run ? Json() : Json(output);
    print_json(document);
  } else if (!common.quiet) {
    print(bold(printable(input + " -> " + (options.dry_run ? "(dry run: nothing written)" : output))));
    print_report(report);
  }
  return kDone;
}

}  // namespace muster::cli
