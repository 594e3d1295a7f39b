#pragma once

#include <array>
#include <cstdint>
#include <filesystem>

namespace muster::cli {

/// The options of the commands that draw.
struct Showing {
  std::array<uint32_t, 2> size{1600, 900};
  bool is_headless = false;
  std::filesystem::path screenshot;
  size_t frames = 0;  ///< 0 for the command's own default

  bool has_window() const { return !is_headless && screenshot.empty(); }
  /// A window stays until it is closed.
  size_t frames_or(size_t offscreen) const { return frames > 0 ? frames : has_window() ? SIZE_MAX / 2 : offscreen; }
};

}  // namespace muster::cli
