#pragma once

#include <functional>

#include "console.hpp"
#include "showing.hpp"

namespace muster::cli {

struct ViewCommand {
  std::filesystem::path input;
  std::filesystem::path other;
  std::filesystem::path root;
  std::string clip;
  bool colours_by_draw = false;
  Showing showing;

  ExitCode run(const Common& common, const std::function<Json(const ViewCommand&, const Common&)>& show) const;
};

}  // namespace muster::cli
