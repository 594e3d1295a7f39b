#pragma once

#include "base/stopwatch.hpp"
#include "gltf/write.hpp"
#include "muster/optimize.hpp"
#include "optimize/job.hpp"

namespace muster::optimizer {

/// Throws Error for an option that is out of range.
void check_options(const Options& options);

struct Destination {
  gltf::Destination file;
  SharedImages* shared = nullptr;
  Viewer viewer = Viewer::three;
};

/// Runs every pass on a document that `clock` has just timed the reading of, and checks the result.
gltf::Serialized run_passes(gltf::Document& document, const Options& options, const Destination& destination,
                            Stopwatch& clock, Report& report);

}  // namespace muster::optimizer
