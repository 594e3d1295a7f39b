#pragma once

#include "battle_command.hpp"
#include "view_command.hpp"

namespace muster::cli {

/// What draws. Each returns the command's result.
struct Stage {
  std::function<Json(const battle::BattleCommand&)> show_battle;
  std::function<Json(const ViewCommand&, const Common&)> show_model;
};

/// Returns the exit code.
int run(int count, char** arguments, const Stage& stage);

}  // namespace muster::cli
