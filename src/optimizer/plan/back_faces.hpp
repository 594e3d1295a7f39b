#pragma once

// Drops the back faces that can never be seen: those of closed, outward-facing, opaque shells that nobody is inside.

#include <memory>

#include "geometry/point_grid.hpp"
#include "geometry/shell.hpp"
#include "optimizer/plan/planned_parts.hpp"
#include "optimizer/plan/repeats.hpp"

namespace muster::optimizer {

class BackFaceRemover {
 public:
  BackFaceRemover(PlannedParts& planned, const std::vector<Repeat>& repeats);

  /// Before batching: converts all the parts of a batch key that can then join one-sided ones.
  void convert_to_join();
  /// After batching: converts the batches whose every part qualifies, which costs no draw.
  void convert_batches(const std::vector<Batch>& batches);

  uint64_t triangles() const { return triangles_; }
  /// Whether a shell kept both sides only because it is most of its scene.
  bool spared_a_lone_shell() const { return spared_; }

 private:
  enum class Verdict : uint8_t { hidden, seen, lone };

  bool is_candidate(Id part) const;
  Ids solid_parts_of_node(Id part) const;
  std::vector<geometry::MeshView> views_of(const Ids& parts) const;
  bool is_closed(const Ids& parts) const;
  bool holds_something(const Ids& parts) const;
  Verdict judge(Id part, Hash& last_closed) const;
  void convert_where_all_qualify(const std::vector<const Ids*>& sets);

  PlannedParts& planned_;
  const std::vector<Repeat>& repeats_;
  Ids camera_nodes_;
  std::unique_ptr<geometry::PointGrid> occupants_;  ///< the centres of parts, then the cameras
  double scene_volume_ = 0;

  uint64_t triangles_ = 0;
  bool spared_ = false;
};

}  // namespace muster::optimizer
