#pragma once

// Scripts that complete muster's commands in a shell.

#include <cstdint>
#include <string>
#include <vector>

namespace muster::cli {

enum class Shell : uint8_t { bash, zsh, fish };

struct OptionWords {
  std::string name;  ///< without its dashes
  std::vector<std::string> choices;
};

struct CommandWords {
  std::string name;
  std::vector<OptionWords> options;
};

std::string completion_script(Shell shell, const std::vector<CommandWords>& commands);

}  // namespace muster::cli
