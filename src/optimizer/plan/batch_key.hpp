#pragma once

#include "optimizer/plan/planned_parts.hpp"

namespace muster::optimizer {

/// What can keep two parts from being one draw, most fundamental first.
enum class Trait : uint8_t {
  scenes,
  anchor,
  skin,
  mode,
  kept_material,
  tint,
  cutout,
  shape,
  order,
  sides,
  material,
  layout,
  mirror,
  scale,
  rigid_skin,
  colour,
  // These are settled only as batches are formed.
  texture_obstacle,
  own_texture,
  cell,
  round,
  group,
  pages,
};

/// A value for each trait, which is 0 in the plain case. Parts are grouped by it, and two batches are explained by the
/// first trait in which they differ.
class BatchKey {
 public:
  /// For merging. Parts of one key could be one draw, if their textures and factors were one material.
  BatchKey(const PlannedParts& planned, Id part);
  /// For instances of a shape.
  BatchKey(const PlannedParts& planned, Id part, Id shape);

  Hash& operator[](Trait trait) { return values_[static_cast<size_t>(trait)]; }
  BatchKey without(Trait trait) const;
  Hash hash() const;
  Trait first_difference(const BatchKey& other) const;
  auto operator<=>(const BatchKey&) const = default;

 private:
  std::array<Hash, static_cast<size_t>(Trait::pages) + 1> values_{};
};

}  // namespace muster::optimizer
