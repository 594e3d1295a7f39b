#pragma once

#include <string>

#include "console.hpp"
#include "muster/bake.hpp"

namespace muster::cli {

struct BakeCommand {
  std::string input;
  std::string output;
  std::string pose;  ///< CLIP@SECONDS
  uint32_t max_mebibytes = 256;
  BakeOptions options;

  ExitCode run(const Common& common) const;
};

}  // namespace muster::cli
