#pragma once

// The vector kernel. Units of a type tend to be spawned together, and few change LOD in any one frame. So the kernel
// culls a block, packs the units of its main type that keep their LOD, and leaves the rest to the plain rules.

#include "crowd/views.hpp"

namespace muster::crowd {

// Flags beside the slot of a unit.
inline constexpr uint32_t kOnlyMarked = 1U << 31;  ///< it is out of view, but its markers may not be
inline constexpr uint32_t kWellInside = 1U << 30;  ///< so are its markers
inline constexpr uint32_t kSlotBits = kWellInside - 1;

struct CulledBlock {
  // With room for one more vector of any width.
  static constexpr size_t kRoom = Pool::kBlock + 64;

  alignas(64) std::array<std::array<uint64_t, 3 * kRoom>, kLevels> steady;  ///< instances, by LOD
  alignas(64) std::array<uint32_t, kRoom> others;  ///< the slots of the other visible or marked units
  std::array<size_t, kLevels> steady_counts;
  size_t other_count;
};

/// The main type of a block. With no thresholds, it is not baked, and all its units are left.
struct MainType {
  uint8_t type;
  const LodThresholds* thresholds;
};

/// Takes the block from slot `first`. `radii` is by type. Clears the LOD states of units that are not visible.
void cull_block(const Pool& pool, size_t first, const View& view, const float* radii, const MainType& steady,
                uint8_t* lod_states, CulledBlock& out);

}  // namespace muster::crowd
