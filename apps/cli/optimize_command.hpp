#pragma once

#include <string>

#include "console.hpp"
#include "muster/optimize.hpp"

namespace muster::cli {

struct OptimizeCommand {
  std::string input;
  std::string output;
  std::string shard;
  std::string preset;  ///< K/N
  Options options;

  ExitCode run(const Common& common) const;
};

}  // namespace muster::cli
