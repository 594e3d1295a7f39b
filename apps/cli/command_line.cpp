// The command line: the one file that includes CLI11, which is slow to compile.

#include "command_line.hpp"

#include <CLI/CLI.hpp>
#include <functional>
#include <map>

#include "audit_command.hpp"
#include "bake_command.hpp"
#include "base/file.hpp"
#include "base/signals.hpp"
#include "completion.hpp"
#include "optimize_command.hpp"
#include "optimizer/options.hpp"
#include "optimizer/report_sum.hpp"
#include "option_words.hpp"
#include "verify_command.hpp"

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

void add_root(CLI::App& command, std::filesystem::path& root) {
  command.add_option("--root", root, "Let URIs reach anywhere under this folder")->type_name("DIR");
}

using optimizer::OptionInfo;

template <class Value>
void add_choice(CLI::App& command, const std::string& name, Value& target, const std::map<std::string, Value>& words,
                const std::string& help) {
  const auto choose = [&target, words](const std::string& word) { target = words.at(word); };
  command.add_option_function<std::string>(name, choose, help)->check(CLI::IsMember(words))->type_name("");
}

/// Whatever a preset chooses can be undone, by the same flag with or without "no-".
void add_opposite(CLI::App& command, const OptionInfo& info, const std::function<void()>& undo) {
  const std::string flag = info.flag.starts_with("--no-") ? "--" + std::string(info.flag.substr(5))
                                                          : "--no-" + std::string(info.flag.substr(2));
  command.add_flag_callback(flag, undo)->group("");
}

void add_option(CLI::App& command, const OptionInfo& info, bool& target) {
  const bool clears = info.flag.starts_with("--no-");
  CLI::Option* flag = command.add_flag_callback(
      std::string(info.flag), [&target, clears] { target = !clears; }, std::string(info.help));
  if (clears) flag->group("Passes");
  add_opposite(command, info, [&target, clears] { target = clears; });
}

void add_option(CLI::App& command, const OptionInfo& info, std::optional<Distance>& target) {
  const auto check = [](const std::string& word) {
    return parse_distance(word) ? "" : "must be a length, such as 0.002, a percentage, such as 0.05%, or auto";
  };
  command
      .add_option_function<std::string>(
          std::string(info.flag), [&target](const std::string& word) { target = parse_distance(word); },
          std::string(info.help))
      ->type_name(std::string(info.value_name))
      ->expected(0, 1)
      ->default_str(std::string(info.bare_value))
      ->check(check);
  add_opposite(command, info, [&target] { target.reset(); });
}

template <class Value>
void add_option(CLI::App& command, const OptionInfo& info, Value& target) {
  if constexpr (std::is_enum_v<Value>) {
    add_choice(command, std::string(info.flag), target, words_for(target), std::string(info.help));
  } else {
    command.add_option(std::string(info.flag), target, std::string(info.help))
        ->type_name(std::string(info.value_name))
        ->allow_extra_args(false);
    if constexpr (requires { target.reset(); }) add_opposite(command, info, [&target] { target.reset(); });
  }
}

CLI::App& add_optimize(CLI::App& app, Common& common, OptimizeCommand& optimize) {
  CLI::App& command =
      add_command(app, common, "optimize", "Cut a model's draw calls, keeping its picture and every object's identity",
                  "  muster optimize town.glb -o town.fast.glb\n"
                  "  muster optimize level.gltf -o out/level.glb --keep 'door_*'\n"
                  "  muster optimize plant.glb --dry-run --json\n"
                  "  muster optimize city/tileset.json -o city-fast --verify");
  command.add_option("IN", optimize.input, "A .glb, .gltf, tile, tileset.json or folder")->required()->type_name("");
  command.add_option("-o,--output", optimize.output, "A file, or for a tileset or folder, a folder")->type_name("OUT");
  // Options take effect in the order in which they are added, so any flag overrides the preset.
  const std::map<std::string, Preset> presets = {{"web", Preset::web}, {"engine", Preset::engine}};
  const auto choose = [&optimize, presets](const std::string& name) {
    optimize.preset = name;
    optimize.options = options_of(presets.at(name));
  };
  command
      .add_option_function<std::string>("--preset", choose,
                                        "web: a small download, with loss; engine: exact, for Blender, Godot and Unity")
      ->check(CLI::IsMember(presets))
      ->type_name("");
  optimizer::for_each_option(optimize.options,
                             [&](const OptionInfo& info, auto& target) { add_option(command, info, target); });
  command.validate_optional_arguments();  // or a bare --quantize takes IN for its value
  command
      .add_option("--properties", optimize.options.properties, "Give the objects the columns of a CSV or JSON table")
      ->type_name("FILE");
  command
      .add_option("--properties-key", optimize.options.properties_key,
                  "The column that names the object (default: name, or the first)")
      ->type_name("KEY");
  command.add_flag("--dry-run", optimize.options.dry_run, "Report what would be done, and write nothing");

  command.add_option("--shard", optimize.shard, "Do only the Kth of N shares of a tileset or folder")->type_name("K/N");

  add_root(command, optimize.options.root);
  return command;
}

CLI::App& add_audit(CLI::App& app, Common& common, AuditCommand& audit) {
  CLI::App& command =
      add_command(app, common, "audit", "Say what models cost, why, and which exporter defaults they carry",
                  "  muster audit assets\n"
                  "  muster audit assets --deep --html audit.html\n"
                  "  muster audit assets --max-draws 20 --quiet");
  command.add_option("PATH", audit.paths, "Models, tiles, tilesets and folders")->type_name("");
  command.add_flag("--deep", audit.options.deep,
                   "Read geometry too: reachable draws, repeats, duplicates, open and inside-out shells");
  const auto add_format = [&](const std::string& name, std::optional<std::string>& target, const std::string& what) {
    command
        .add_option_function<std::string>(
            name, [&target](const std::string& file) { target = file; }, what + ", to FILE or else stdout")
        ->expected(0, 1)
        ->type_name("[FILE]");
  };
  add_format("--csv", audit.csv, "Write a row for each file");
  add_format("--html", audit.html, "Write one self-contained page");
  command.add_option("--top", audit.top, "Rows in each table (default: 10)")->type_name("N");
  const auto add_budget = [&](const std::string& what, std::optional<uint64_t>& limit, const std::string& words) {
    command.add_option("--max-" + what, limit, "Exit 1 if a file has more " + words)->type_name("N")->group("Budgets");
  };
  add_budget("draws", audit.max_draws, "draws");
  add_budget("triangles", audit.max_triangles, "triangles");
  add_budget("materials", audit.max_materials, "materials");
  add_budget("bytes", audit.max_bytes, "bytes");
  add_budget("texture-bytes", audit.max_texture_bytes, "texture memory; implies --deep");
  add_root(command, audit.options.root);
  return command;
}

CLI::App& add_verify(CLI::App& app, Common& common, VerifyCommand& verify) {
  CLI::App& command = add_command(app, common, "verify", "Prove that two models or tilesets show and pick the same",
                                  "  muster verify town.glb town.fast.glb\n"
                                  "  muster verify town.glb packed.glb --no-picking --pictures diff");
  command.add_option("BEFORE", verify.before, "A .glb, .gltf, tile, tileset.json or folder")->required()->type_name("");
  command.add_option("AFTER", verify.after, "The same, optimized by any tool")->required()->type_name("");
  command.add_option("--pictures", verify.options.pictures, "Write before, after and difference images here")
      ->type_name("DIR");
  command.add_flag_callback(
      "--no-picking", [&verify] { verify.options.picking = false; }, "Ignore names, extras and ids");
  command.add_flag_callback(
      "--no-engine-names", [&verify] { verify.options.engine_names = false; },
      "Let the colliders and LODs that game engines find by name be merged");
  command
      .add_option("--single-side-openness", verify.options.single_side_openness,
                  "Let shells this open (0 to 1) lose their backs")
      ->type_name("X");
  add_root(command, verify.options.root);
  return command;
}

CLI::App& add_bake(CLI::App& app, Common& common, BakeCommand& bake) {
  CLI::App& command =
      add_command(app, common, "bake", "Turn an animated character into frames and LODs that can be instanced",
                  "  muster bake knight.glb -o knight.baked.glb --clips walk,attack,die\n"
                  "  muster bake knight.glb -o statue.glb --pose attack@0.4");
  command.add_option("IN", bake.input, "A .glb or .gltf")->required()->type_name("");
  command.add_option("-o,--output", bake.output, "A .glb or .gltf")->required()->type_name("OUT");
  CLI::Option* pose =
      command.add_option("--pose", bake.pose, "Write a static model in this pose instead")->type_name("CLIP@SECONDS");
  command.add_option("--clips", bake.options.clips, "Names or indices, with commas (default: all)")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->type_name("LIST")
      ->excludes(pose);
  command.add_option("--fps", bake.options.fps, "Frames a second (default: to suit each clip)")
      ->check(CLI::PositiveNumber)
      ->type_name("")
      ->excludes(pose);
  command.add_option("--max-memory", bake.max_mebibytes, "Refuse frames that take more (default: 256)")
      ->type_name("MIB");
  add_root(command, bake.options.root);
  return command;
}

void add_showing(CLI::App& command, Showing& showing, const std::string& usual_frames) {
  command.add_flag("--headless", showing.is_headless, "Draw without a window");
  command.add_option("--screenshot", showing.screenshot, "Write the last frame as a PNG; implies --headless")
      ->type_name("FILE");
  command.add_option("--size", showing.size, "Of the picture (default: 1600x900)")
      ->delimiter('x')
      ->check(CLI::Range(16, 16384).description(""))
      ->option_text("WxH");
  command.add_option("--frames", showing.frames, "(default: " + usual_frames + ", or until the window is closed)")
      ->check(CLI::Range(1, INT32_MAX).description(""))
      ->type_name("N");
}

CLI::App& add_view(CLI::App& app, Common& common, ViewCommand& view) {
  CLI::App& command = add_command(app, common, "view", "Show a model, with live draw counts and picking",
                                  "  muster view town.glb --compare town.fast.glb\n"
                                  "  muster view town.fast.glb --colour-by-draw --screenshot draws.png");
  command.add_option("FILE", view.input, "A .glb or .gltf")->required()->type_name("");
  command.add_option("--compare", view.other, "A second model to flip to, or to show beside it in a screenshot")
      ->type_name("OTHER");
  command.add_flag("--colour-by-draw,--color-by-draw", view.colours_by_draw, "Give each draw a colour of its own");
  command.add_option("--clip", view.clip, "The name or index of the clip to play (default: the first)")
      ->type_name("CLIP");
  add_showing(command, view.showing, "1");
  add_root(command, view.root);
  return command;
}

CLI::App& add_battle(CLI::App& app, Common& common, battle::BattleCommand& battle) {
  using battle::DrawPath;
  using battle::Scenario;
  CLI::App& command = add_command(app, common, "battle", "Watch two armies fight, and time each stage",
                                  "  muster battle --units 20000\n"
                                  "  muster battle --scenario rts --screenshot rts.png\n"
                                  "  muster battle --headless --scenario field --units 2000000 --json\n"
                                  "  muster battle --no-draw");
  command.add_flag_callback(
      "--no-draw", [&battle] { battle.draws = false; }, "Simulate and build draw lists, with no graphics");
  add_choice(command, "--scenario", battle.scenario,
             {{"armies", Scenario::armies}, {"field", Scenario::field}, {"rts", Scenario::rts}}, "(default: armies)");
  command.add_option("--units", battle.units, "(default: 100000)")->type_name("N");
  command.add_option("--capacity", battle.capacity, "Of the pool (default: the units)")->type_name("N");
  command.add_option("--seed", battle.seed, "(default: 1)")->type_name("N");
  command.add_option("--model", battle.model, "A character, baked or not, for both armies")->type_name("FILE");
  add_choice(command, "--path", battle.path,
             {{"gpu", DrawPath::gpu}, {"cpu", DrawPath::cpu}, {"reference", DrawPath::reference}},
             "Where draw lists are built, or the published method (default: gpu)");
  add_showing(command, battle.showing, "300");
  return command;
}

std::vector<CommandWords> words_of(const CLI::App& app) {
  std::vector<CommandWords> commands;
  for (const CLI::App* command : app.get_subcommands({})) {
    commands.push_back({command->get_name()});
    for (const CLI::Option* option : command->get_options()) {
      if (option->get_lnames().empty()) continue;
      // CLI11 gives the choices only as a type's name, like :{a,b}.
      const std::string type = option->get_type_name();
      const bool has_choices = type.starts_with(":{");
      commands.back().options.push_back(
          {option->get_lnames().front(),
           has_choices ? CLI::detail::split(type.substr(2, type.size() - 3), ',') : std::vector<std::string>()});
    }
  }
  return commands;
}

CLI::App& add_completion(CLI::App& app, Shell& shell) {
  CLI::App& command = *app.add_subcommand("completion", "Print a script that completes muster's commands in a shell");
  command.footer("Examples:\n  source <(muster completion bash)\n  muster completion fish | source");
  add_choice(command, "SHELL", shell, {{"bash", Shell::bash}, {"zsh", Shell::zsh}, {"fish", Shell::fish}}, "");
  command.get_option("SHELL")->required();
  return command;
}

ExitCode report_failure(const Common& common, const Error& error, ExitCode code) {
  print_message(error.what());
  if (common.json) print_json(Json::object({{"error", optimizer::to_json(error)}}));
  return code;
}

ExitCode parse_and_run(int count, char** arguments, const Stage& stage) {
  CLI::App app("muster cuts draw calls without changing what is seen or what can be clicked.", "muster");
  app.set_version_flag("--version", "muster " MUSTER_VERSION);
  app.require_subcommand(1);
  app.get_formatter()->enable_footer_formatting(false);
  Common common;
  OptimizeCommand optimize;
  AuditCommand audit;
  VerifyCommand verify;
  BakeCommand bake;
  ViewCommand view;
  battle::BattleCommand battle;
  std::function<ExitCode()> chosen;
  add_optimize(app, common, optimize).callback([&] { chosen = [&] { return optimize.run(common); }; });
  add_audit(app, common, audit).callback([&] { chosen = [&] { return audit.run(common); }; });
  add_verify(app, common, verify).callback([&] { chosen = [&] { return verify.run(common); }; });
  add_bake(app, common, bake).callback([&] { chosen = [&] { return bake.run(common); }; });
  add_view(app, common, view).callback([&] { chosen = [&] { return view.run(common, stage.show_model); }; });
  add_battle(app, common, battle).callback([&] { chosen = [&] { return battle.run(common, stage.show_battle); }; });
  Shell shell{};
  add_completion(app, shell).callback([&] {
    chosen = [&] {
      print(completion_script(shell, words_of(app)));
      return kDone;
    };
  });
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

int run(int count, char** arguments, const Stage& stage) {
  try {
    guard_files_against_signals();
    const ExitCode code = parse_and_run(count, arguments, stage);
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) throw Error("cannot write to stdout");
    return code;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "muster: %s\n", error.what());
    return kBadInput;
  }
}

}  // namespace muster::cli
