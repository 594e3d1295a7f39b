#pragma once

#include "optimizer/emit/materials.hpp"
#include "optimizer/emit/vertices.hpp"
#include "optimizer/plan/repeats.hpp"

namespace muster::optimizer {

/// Topologies welded, and ordered for the vertex cache. Copies of a shape share one, so each is ordered once.
class IndexOrders {
 public:
  IndexOrders(const PlannedParts& planned, const std::vector<const Batch*>& batches);
  const geometry::Topology* of(Id geometry, Id part) const;

 private:
  bool applies_to(Id part) const;

  const PlannedParts& planned_;
  Ids numbers_;  ///< by geometry: its topology in the two lists below
  std::vector<const geometry::Topology*> plain_;
  std::vector<geometry::Topology> reordered_;
  std::vector<std::optional<geometry::Topology>> welded_;  ///< by geometry
};

/// The transform of a batch's node: near its parts, with the mirror and scale that cannot be baked.
Trs batch_transform(const PlannedParts& planned, const Batch& batch);

/// How to merge a batch's parts under a node of that transform. `rows` is by part, or empty for no feature ids.
/// `joints` is by member of the batch, or empty unless it is a rigid skin.
MergeSpec merge_spec(const Plan& plan, const Atlas& atlas, const IndexOrders& orders, const Batch& batch,
                     const BatchMaterial& material, const Trs& transform, const Ids& rows, const Ids& joints);

/// How to make the mesh of an instanced batch: its shape, centred on the origin.
MergeSpec shape_spec(const PlannedParts& planned, const IndexOrders& orders, const Batch& batch);

/// The transforms of an instanced batch's copies, with the part that each belongs to.
std::vector<std::pair<Trs, Id>> place_instances(const PlannedParts& planned, const std::vector<Repeat>& repeats,
                                                const Batch& batch, const Trs& transform);

}  // namespace muster::optimizer
