#include "completion.hpp"

#include <fmt/ranges.h>

#include "base/error.hpp"

namespace muster::cli {
namespace {

std::string for_bash(const std::vector<CommandWords>& commands) {
  std::string names;
  std::string cases;
  for (const auto& [command, options] : commands) {
    names += command + " ";
    std::string all;
    for (const auto& [option, choices] : options) {
      all += " --" + option;
      if (!choices.empty()) cases += text("    {}:--{}:*) words='{}' ;;\n", command, option, fmt::join(choices, " "));
    }
    cases += text("    {}:*:-*) words='{}' ;;\n", command, all.substr(1));
  }
  // With no words to offer, the shell completes a file's name.
  return text(R"(_muster() {{
  local words='' typed=${{COMP_WORDS[COMP_CWORD]}}
  case ${{COMP_WORDS[1]}}:${{COMP_WORDS[COMP_CWORD-1]}}:$typed in
{}  esac
  if [ "$COMP_CWORD" = 1 ]; then words='{}--help --version'; fi
  COMPREPLY=($(compgen -W "$words" -- "$typed"))
}}
complete -o default -F _muster muster)",
              cases, names);
}

std::string for_fish(const std::vector<CommandWords>& commands) {
  std::string script = "complete -c muster -n __fish_use_subcommand -l version";
  for (const auto& [command, options] : commands) {
    script += text("\ncomplete -c muster -n __fish_use_subcommand -f -a {}", command);
    for (const auto& [option, choices] : options) {
      script += text("\ncomplete -c muster -n '__fish_seen_subcommand_from {}' -l {}", command, option);
      if (!choices.empty()) script += text(" -x -a '{}'", fmt::join(choices, " "));
    }
  }
  return script;
}

}  // namespace

std::string completion_script(Shell shell, const std::vector<CommandWords>& commands) {
  if (shell == Shell::fish) return for_fish(commands);
  return (shell == Shell::zsh ? "autoload -U +X bashcompinit && bashcompinit\n" : "") + for_bash(commands);
}

}  // namespace muster::cli
