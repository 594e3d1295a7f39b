#pragma once

#include <functional>

namespace muster::cli {

/// Draws a bar with the time left on stderr. Empty if that is not a terminal.
std::function<void(size_t done, size_t total)> progress_bar();
/// The same for texels. It shows only once a run has taken a second.
std::function<void(size_t done, size_t total)> texture_progress_bar();

}  // namespace muster::cli
