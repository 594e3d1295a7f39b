#pragma once

// Which parts of a bin come to share a material, and through which UV set each of its slots is read.

#include "optimize/job.hpp"
#include "optimize/windows.hpp"

namespace muster::optimizer {

inline constexpr uint8_t kNoSet = UINT8_MAX;

struct SlotUse {
  uint8_t set = kNoSet;
  bool textured = false;  ///< false if only the parts' factors differ
  image::Encoding encoding = image::Encoding::lossy_webp;
  Filter filter;
};
using Profile = PerSlot<SlotUse>;

Hash hash_profile(const Profile& profile);

struct Group {
  Ids parts;
  Profile profile;
  PerSet<bool> paged{};  ///< the sets on which the parts need an atlas or a palette
  Reason own_texture = Reason::none;
};

/// `obstacles` is by layer, from choose_atlased. Groups join while a shared page costs under `price` draws.
std::vector<Group> plan_groups(const Job& job, const Ids& bin, const Windows& windows,
                               const std::vector<Reason>& obstacles, double price);

}  // namespace muster::optimizer
