#pragma once

#include <string>

#include "battle/war.hpp"
#include "console.hpp"

namespace muster::battle {

struct BattleCommand {
  Scenario scenario = Scenario::armies;
  size_t units = 100'000;
  size_t capacity = 0;  ///< 0 for as many as there are units
  size_t frames = 300;
  uint32_t seed = 1;
  std::string model;
  bool draws = true;

  cli::ExitCode run(const cli::Common& common) const;
};

}  // namespace muster::battle
