#pragma once

#include "optimizer/plan/prices.hpp"

namespace muster::optimizer {

/// What planning has decided for one part.
struct PartPlan {
  Placement placement;
  Id material = kNone;  ///< in PlannedParts::materials
  bool is_two_sided = false;
  Reason refusal = Reason::none;  ///< why it stays on its node
  bool is_stacked = false;        ///< its faces coincide with those of another part
  bool needs_load_order = false;  ///< and that part is in another mesh of the output
  double coarsest_step = 0;       ///< see gltf::Mesh
  bool keeps_colour = false;      ///< vertex colours would cost more than a draw for its material
  /// The bytes that it would take to save a draw of it, if only their price kept that; else 0.
  double asking_price = 0;
};

/// The decisions for each part, beside the facts that they rest on.
class PlannedParts {
 public:
  /// Starts with every part as the analysis found it.
  PlannedParts(const Analysis& facts, const Prices& chosen);

  size_t size() const { return plans_.size(); }
  PartPlan& operator[](Id part) { return plans_[part]; }
  const PartPlan& operator[](Id part) const { return plans_[part]; }

  const Part& part(Id id) const { return analysis.hierarchy.parts[id]; }
  const VertexLayout& layout(Id part) const { return analysis.layouts[part]; }
  const Space& space(Id part) const { return plans_[part].placement.space; }
  SurfaceId surface_id(Id part) const { return analysis.surfaces.of_part[part]; }
  const Surface& surface(Id part) const { return analysis.surfaces.of(part); }
  const TextureSet& texture_set(TextureSetId id) const { return analysis.surfaces.texture_sets[id]; }
  /// The same for parts that look the same from both sides.
  Hash look(Id part) const { return mix(surface(part).front, plans_[part].is_two_sided); }
  bool keeps_order(Id part) const { return analysis.stacks.of_part[part].keeps_order; }
  bool is_ordered(Id part) const { return keeps_order(part) || plans_[part].is_stacked; }
  /// The transform of one of the part's copies, in its space.
  dmat4 matrix(Id part, size_t copy) const {
    return input.survey.place(plans_[part].placement.matrix, input.draw(part), copy);
  }

  /// What its merged copies come to in the output.
  double merged_bytes(Id part) const {
    return static_cast<double>(layout(part).bytes * input.draw(part).copies()) * prices.stored_share;
  }
  /// What an attribute that is constant over the part adds to that.
  double filler_bytes(Id part, double each_vertex) const {
    return static_cast<double>(input.topology(part).vertices.size() * input.draw(part).copies()) * each_vertex *
           prices.filler_share;
  }

  /// Those that are not refused.
  Ids open() const {
    return ids_where(all_ids(size()), [&](Id part) { return plans_[part].refusal == Reason::none; });
  }
  /// An earlier run has spent what the file may grow by, so a second one adds no copies of geometry or texels.
  bool was_optimized() const { return std::ranges::count(plans_, Reason::batched, &PartPlan::refusal) > 0; }
  /// Cuts parts of one space into cells, where culling pays for the draws.
  std::vector<Ids> cells(const Ids& members) const;

  const Analysis& analysis;
  const Input& input;
  Prices prices;
  MaterialTable materials;

 private:
  std::vector<PartPlan> plans_;
};

/// Parts that become one draw.
struct Batch {
  Ids parts;
  Id shape = kNone;  ///< the geometry that they are instances of; kNone if they are merged
  Id cell = 0;
  Id group = 0;                       ///< batches of one cell and key differ in this if they could not share pages
  Reason own_texture = Reason::none;  ///< why a texture was kept out of the atlas
  bool stays = false;                 ///< a lone part that needs no change
  Id stack = kNone;         ///< batches that must be drawn in order share this, and become the primitives of one mesh
  Id round = 0;             ///< above 0 if it was split off a batch, to be drawn later
  Trs stretch;              ///< of instances: an uneven scale above them, which stays on the batch's node
  double asking_price = 0;  ///< see PartPlan
};

}  // namespace muster::optimizer
