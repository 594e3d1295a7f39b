#pragma once

#include "base/file.hpp"
#include "muster/optimize.hpp"

namespace muster::tileset {

/// Optimizes every file of a tileset or folder into the folder `output`, under the same relative paths.
Report optimize_tree(const Path& input, const Path& output, const Options& options);

}  // namespace muster::tileset
