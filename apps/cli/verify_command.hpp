#pragma once

#include <string>

#include "console.hpp"
#include "muster/verify.hpp"

namespace muster::cli {

struct VerifyCommand {
  std::string before;
  std::string after;
  VerifyOptions options;

  ExitCode run(const Common& common) const;
};

}  // namespace muster::cli
