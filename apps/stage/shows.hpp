#pragma once

#include "muster/command_line.hpp"

namespace muster::stage {

Json show_battle(const battle::BattleCommand& command);
Json show_model(const cli::ViewCommand& command, const cli::Common& common);

}  // namespace muster::stage
