#pragma once

// The GPU's copy of a pool, column for column, and the units in it that cannot be batched.

#include <map>

#include "gpu/gpu.hpp"
#include "muster/crowd.hpp"

namespace muster::render {

class UnitStore {
 public:
  UnitStore(gpu::Gpu& gpu, crowd::Pool& pool);

  /// Makes room for this many slots.
  void reserve(VkCommandBuffer commands, size_t slots);
  /// Records transfers of what was touched, and returns their bytes.
  size_t flush(VkCommandBuffer commands, std::span<const crowd::Type> types);
  /// Call it when types have been baked, since their units were refused.
  void review_refusals() { refusals_are_stale_ = true; }
  void list_refused(const crowd::Frustum& frustum, std::span<const crowd::Type> types,
                    std::vector<crowd::Refused>& refused) const;

  /// Records the clearing of a word for each slot that has gone to another unit, and brings `known_spawns` up to date.
  void clear_reused(VkCommandBuffer commands, const gpu::Buffer& words, uint64_t& known_spawns) const;

  /// Of the slots that have been uploaded.
  size_t blocks() const { return blocks_; }

  std::array<gpu::Buffer, crowd::kFields> columns;

 private:
  struct Copy {
    const uint8_t* from;
    size_t offset;
    size_t size;
  };

  void note_refusals(crowd::SlotRange slots, std::span<const crowd::Type> types);

  gpu::Gpu& gpu_;
  crowd::Pool& pool_;
  size_t blocks_ = 0;
  uint64_t flushed_spawns_ = 0;
  std::map<size_t, uint64_t> refused_;  ///< by the first slot of a grain: a bit for each slot
  bool refusals_are_stale_ = false;
  // Kept for their memory.
  std::vector<crowd::SlotRange> changes_;
  std::array<std::vector<VkBufferCopy>, crowd::kFields> regions_;
  std::vector<Copy> copies_;
};

}  // namespace muster::render
