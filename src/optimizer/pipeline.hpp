#pragma once

#include "base/stopwatch.hpp"
#include "gltf/write.hpp"
#include "optimizer/plan/plan.hpp"

namespace muster::optimizer {

struct PaintedPlan {
  Plan plan;
  Atlas atlas;
};

/// Paints a plan's atlas. If that turns out larger than its budget, plans again at a lower price.
PaintedPlan paint_plan(Plan first);

struct Destination {
  gltf::Destination file;
  ImageLibrary* library = nullptr;
  Viewer viewer = Viewer::three;
  double thrift = 1;  ///< see usual_prices
};

/// Runs every stage on a document that `clock` has just timed the reading of, and checks the result.
gltf::Serialized run_pipeline(gltf::Document& document, const Options& chosen, const Destination& destination,
                              Stopwatch& clock, Report& report);

}  // namespace muster::optimizer
