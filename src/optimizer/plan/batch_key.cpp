#include "optimizer/plan/batch_key.hpp"

#include <cassert>

namespace muster::optimizer {

BatchKey::BatchKey(const PlannedParts& planned, Id part) {
  const Space& space = planned.space(part);
  const Surface& surface = planned.surface(part);
  const auto unless_none = [](Id id) { return id == kNone ? 0 : Hash{id} + 1; };
  BatchKey& key = *this;
  key[Trait::scenes] = space.scenes;
  key[Trait::anchor] = unless_none(space.anchor);
  key[Trait::skin] = unless_none(space.skin);
  key[Trait::mode] = 3 - planned.input.topology(part).corners;
  key[Trait::kept_material] = surface.kept == Reason::none ? 0 : surface.features;
  key[Trait::tint] = surface.alpha_mode == AlphaMode::blend ? hash_of(planned.analysis.blending.tints[part]) : 0;
  key[Trait::cutout] = surface.alpha_mode == AlphaMode::mask ? 1 : 0;
  key[Trait::sides] = planned[part].is_two_sided ? 1 : 0;
  key[Trait::material] = surface.features;
  key[Trait::layout] = planned.layout(part).key;
  key[Trait::mirror] = planned[part].placement.keeps_mirror ? 1 : 0;
  key[Trait::scale] = space.scale == 1 ? 0 : hash_of(space.scale);
  key[Trait::rigid_skin] = unless_none(space.rigid_skin);
  key[Trait::colour] = planned[part].keeps_colour ? hash_factor(surface.factors[kBaseColour]) : 0;
}

BatchKey::BatchKey(const PlannedParts& planned, Id part, Id shape) : BatchKey(planned, part) {
  BatchKey& key = *this;
  key[Trait::shape] = hash_of(shape, planned.look(part));
  key[Trait::order] = (planned.keeps_order(part) ? 1 : 0) + (planned[part].coarsest_step == 0 ? 2 : 0);
  key[Trait::mirror] = planned[part].placement.is_mirrored ? 1 : 0;
}

BatchKey BatchKey::without(Trait trait) const {
  BatchKey key = *this;
  key[trait] = 0;
  return key;
}

Hash BatchKey::hash() const { return hash_bytes({reinterpret_cast<const uint8_t*>(values_.data()), sizeof(values_)}); }

Trait BatchKey::first_difference(const BatchKey& other) const {
  assert(*this != other);
  return static_cast<Trait>(std::mismatch(values_.begin(), values_.end() - 1, other.values_.begin()).first -
                            values_.begin());
}

}  // namespace muster::optimizer
