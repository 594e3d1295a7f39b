// The command line: the one file that includes CLI11, which is slow to compile.

#include <CLI/CLI.hpp>
#include <functional>
#include <map>

#include "optimize_command.hpp"

namespace muster::cli {
namespace {

CLI::App& add_command(CLI::App& app, Common& common, const std::string& name, const std::string& summary,
                      const std::string& examples) {
  CLI::App& command = *app.add_subcommand(name, summary);
  command.footer("Examples:\n" + examples);
  command.add_flag("--json", common.json, "Print one JSON document")->group("General");
  command.add_flag("-q,--quiet", common.quiet, "Print nothing but errors")->group("General");
  command.add_option("--threads", common.threads, "Use at most this many threads (default: all cores)")
      ->type_name("N")
      ->group("General");
  return command;
}

void add_pass_options(CLI::App& command, Options& options) {
  const auto off = [&](const std::string& pass, bool& enabled, const std::string& effect) {
    command.add_flag_callback("--no-" + pass, [&enabled] { enabled = false; }, effect)->group("Passes");
  };
  off("ids", options.ids, "Write no feature ids or object table: merged objects lose their names");
  off("dedup", options.dedup, "Keep duplicate images, samplers, materials and geometry");
  off("prune", options.prune, "Keep what nothing uses");
  off("instance", options.instance, "Make no instances");
  off("fold", options.fold, "Keep materials of different factors apart");
  off("atlas", options.atlas, "Keep textures as they are");
  off("merge", options.merge, "Merge nothing");
  off("reorder", options.reorder, "Keep the order of triangles");
  command.add_option("--keep", options.keep, "Leave nodes of this name as nodes; * and ? match anything; repeatable")
      ->type_name("PATTERN")
      ->allow_extra_args(false);
  command.add_option("--cell-size", options.cell_size, "Width of a cell, in the model's units (default: 150 m)")
      ->type_name("SIZE");
  command
      .add_option("--texture-budget", options.texture_budget, "Most texels, as a multiple of the input's (default: 2)")
      ->type_name("TIMES");
  command.add_option("--page-size", options.page_size, "Longest side of an atlas page (default: 4096)")
      ->type_name("TEXELS");
  command.add_option("--root", options.root, "Let URIs reach anywhere under this folder")->type_name("DIR");
}

CLI::App& add_optimize(CLI::App& app, Common& common, OptimizeCommand& optimize) {
  CLI::App& command =
      add_command(app, common, "optimize", "Cut a model's draw calls, keeping its picture and every object's identity",
                  "  muster optimize town.glb -o town.fast.glb\n"
                  "  muster optimize level.gltf -o out/level.glb --keep 'door_*'\n"
                  "  muster optimize plant.glb --dry-run --json");
  command.add_option("IN", optimize.input, "A .glb or .gltf")->required()->type_name("");
  command.add_option("-o,--output", optimize.output, "A .glb or .gltf")->type_name("OUT");
  static const std::map<std::string, Compression> compressions = {{"keep", Compression::keep},
                                                                  {"none", Compression::none},
                                                                  {"meshopt", Compression::meshopt},
                                                                  {"draco", Compression::draco}};
  command
      .add_option_function<std::string>(
          "--compress", [&optimize](const std::string& name) { optimize.options.compression = compressions.at(name); },
          "Geometry compression (default: keep the input's)")
      ->check(CLI::IsMember(compressions))
      ->type_name("");
  command.add_flag("--dry-run", optimize.options.dry_run, "Report what would be done, and write nothing");
  add_pass_options(command, optimize.options);
  return command;
}

ExitCode report_failure(const Common& common, const Error& error, ExitCode code) {
  print_message(error.what());
  if (common.json) print_json(Json::object({{"error", to_json(error)}}));
  return code;
}

ExitCode run(int count, char** arguments) {
  CLI::App app("muster cuts draw calls without changing what is seen or what can be clicked.", "muster");
  app.set_version_flag("--version", "muster " MUSTER_VERSION);
  app.require_subcommand(1);
  app.get_formatter()->enable_footer_formatting(false);
  Common common;
  OptimizeCommand optimize;
  std::function<ExitCode()> chosen;
  add_optimize(app, common, optimize).callback([&] { chosen = [&] { return optimize.run(common); }; });
  try {
    app.parse(count, arguments);
    return chosen();
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? kDone : kBadInput;
  } catch (const CheckFailure& error) {
    return report_failure(common, error, kCheckFailed);
  } catch (const Error& error) {
    return report_failure(common, error, kBadInput);
  } catch (const std::bad_alloc&) {
    return report_failure(common, Error("out of memory", "split the model, or lower --threads"), kBadInput);
  }
}

}  // namespace
}  // namespace muster::cli

int main(int count, char** arguments) {
  try {
    return muster::cli::run(count, arguments);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "muster: %s\n", error.what());
    return muster::cli::kBadInput;
  }
}
