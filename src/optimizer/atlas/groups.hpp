#pragma once

// Which parts of a bin come to share a material, and through which UV set each of its slots is read.

#include "optimizer/atlas/uv_rects.hpp"
#include "optimizer/plan/planned_parts.hpp"

namespace muster::optimizer {

inline constexpr uint8_t kNoSet = UINT8_MAX;

struct SlotUse {
  uint8_t set = kNoSet;
  bool textured = false;  ///< false if only the parts' factors differ
  image::Encoding encoding = image::Encoding::lossy_webp;
  Filter filter;
};
using SlotUses = PerSlot<SlotUse>;

Hash hash_slots(const SlotUses& slots);

struct Group {
  Ids parts;
  SlotUses slots;
  PerSet<bool> paged{};  ///< the sets on which the parts need an atlas or a palette
  Reason own_texture = Reason::none;
};

/// Groups join while a shared page costs under `price` draws.
std::vector<Group> plan_groups(const PlannedParts& planned, const Ids& bin, const UvRects& uv_rects,
                               const Obstacles& obstacles, double price);

}  // namespace muster::optimizer
