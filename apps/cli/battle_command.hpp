#pragma once

#include <functional>
#include <string>

#include "battle/war.hpp"
#include "console.hpp"
#include "showing.hpp"

namespace muster::battle {

enum class DrawPath : uint8_t { gpu, cpu, reference };

struct BattleCommand {
  Scenario scenario = Scenario::armies;
  size_t units = 100'000;
  size_t capacity = 0;  ///< 0 for as many as there are units
  uint32_t seed = 1;
  std::string model;
  bool draws = true;
  std::optional<DrawPath> path;
  cli::Showing showing;

  static constexpr size_t kUsualFrames = 300;

  cli::ExitCode run(const cli::Common& common, const std::function<Json(const BattleCommand&)>& show) const;
};

}  // namespace muster::battle
