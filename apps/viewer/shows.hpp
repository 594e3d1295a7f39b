#pragma once

#include "cli/command_line.hpp"

namespace muster::viewer {

Json show_battle(const battle::BattleCommand& command);
Json show_model(const cli::ViewCommand& command, const cli::Common& common);

}  // namespace muster::viewer
