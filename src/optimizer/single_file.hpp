#pragma once

#include "base/file.hpp"
#include "muster/optimize.hpp"

namespace muster::optimizer {

/// Optimizes one model or tile on disk, with the files that it names.
Report optimize_file(const Path& input, const Path& output, const Options& options);

}  // namespace muster::optimizer
