#include "render/unit_store.hpp"

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "crowd/views.hpp"
#include "render/layout.hpp"

namespace muster::render {
namespace {

using crowd::Pool;

static_assert(kColumns == crowd::kFields && kBlockSlots == Pool::kBlock && kTypes == crowd::kMostTypes &&
              kMeshLods == crowd::kLevels && Pool::kGrain == 64);
static_assert(kIsAlive == crowd::kAlive && kIsDrawnAlone == (crowd::kOwnSkeleton | crowd::kOwnMaterial) &&
              kHasRing == crowd::kSelected && kHasBar == crowd::kShowsBar);

constexpr size_t kBytesInATask = size_t{1} << 18;

/// The first item of each column, in the order of crowd::Field.
std::array<ByteSpan, crowd::kFields> columns_of(const Pool& pool) {
  const auto item = [](const auto* first) { return gpu::bytes_of(std::span(first, 1)); };
  return {item(pool.x.data()),        item(pool.y.data()),     item(pool.z.data()),     item(pool.orientation.data()),
          item(pool.playback.data()), item(pool.paint.data()), item(pool.flags.data()), item(pool.health.data()),
          item(pool.shield.data()),   item(pool.rank.data()),  item(pool.types())};
}

}  // namespace

UnitStore::UnitStore(gpu::Gpu& gpu, Pool& pool) : gpu_(gpu), pool_(pool) {
  pool.touch({0, round_up(pool.high_water(), Pool::kBlock)});
}

void UnitStore::reserve(VkCommandBuffer commands, size_t slots) {
  // A unit can have three entries, and a dispatch has at most 65,535 groups.
  const size_t most = std::min<size_t>(gpu_.limits().maxStorageBufferRange / 12 / Pool::kBlock, 65535) * Pool::kBlock;
  if (slots > most) fail("this device draws at most {} units", most);
  const auto items = columns_of(pool_);
  for (size_t field = 0; field < columns.size(); ++field)
    gpu_.reserve(commands, columns[field], slots * items[field].size());
}

size_t UnitStore::flush(VkCommandBuffer commands, std::span<const crowd::Type> types) {
  const size_t slots = round_up(pool_.high_water(), Pool::kBlock);
  reserve(commands, slots);
  blocks_ = slots / Pool::kBlock;
  flushed_spawns_ = pool_.spawn_count();
  if (std::exchange(refusals_are_stale_, false)) {
    for (const auto& [first, bits] : std::map(refused_)) note_refusals({first, Pool::kGrain}, types);
  }

  const auto items = columns_of(pool_);
  size_t bytes = 0;
  copies_.clear();
  for (size_t field = 0; field < columns.size(); ++field) {
    changes_.clear();
    regions_[field].clear();
    pool_.take_changes(static_cast<crowd::Field>(1U << field), changes_);
    for (const crowd::SlotRange& changed : changes_) {
      if (1U << field == crowd::kFlags) note_refusals(changed, types);
      const VkBufferCopy region{bytes, changed.first * items[field].size(), changed.count * items[field].size()};
      for (size_t done = 0; done < region.size; done += kBytesInATask)
        copies_.push_back(
            {items[field].data() + region.dstOffset + done, bytes + done, std::min(region.size - done, kBytesInATask)});
      regions_[field].push_back(region);
      bytes += region.size;
    }
  }
  if (bytes == 0) return 0;

  const gpu::Staged staged = gpu_.stage(bytes);
  parallel_for(copies_.size(), copies_.size() * kBytesInATask / bytes + 1,
               [&](size_t i) { std::memcpy(staged.data + copies_[i].offset, copies_[i].from, copies_[i].size); });
  for (size_t field = 0; field < columns.size(); ++field) {
    std::vector<VkBufferCopy>& regions = regions_[field];
    for (VkBufferCopy& region : regions) region.srcOffset += staged.offset;
    if (!regions.empty())
      vkCmdCopyBuffer(commands, staged.buffer, columns[field].get(), static_cast<uint32_t>(regions.size()),
                      regions.data());
  }
  return bytes;
}

void UnitStore::clear_reused(VkCommandBuffer commands, const gpu::Buffer& words, uint64_t& known_spawns) const {
  std::vector<VkBufferCopy> regions;
  pool_.for_each_reused_since(std::exchange(known_spawns, flushed_spawns_), [&](size_t slot) {
    if (slot < blocks_ * Pool::kBlock) regions.push_back({0, slot * sizeof(uint), sizeof(uint)});
  });
  if (regions.empty()) return;
  const gpu::Staged zero = gpu_.stage(sizeof(uint));
  store(zero.data, uint{0});
  for (VkBufferCopy& region : regions) region.srcOffset = zero.offset;
  vkCmdCopyBuffer(commands, zero.buffer, words.get(), static_cast<uint32_t>(regions.size()), regions.data());
}

void UnitStore::note_refusals(crowd::SlotRange slots, std::span<const crowd::Type> types) {
  refused_.erase(refused_.lower_bound(slots.first), refused_.lower_bound(slots.first + slots.count));
  for (size_t first = slots.first; first < slots.first + slots.count; first += Pool::kGrain) {
    uint64_t bits = 0;
    for (size_t i = 0; i < Pool::kGrain; ++i) {
      const uint8_t flags = pool_.flags[first + i];
      bits |= uint64_t{(flags & crowd::kAlive) != 0 && crowd::is_refused(flags, types[pool_.types()[first + i]])} << i;
    }
    if (bits != 0) refused_.emplace(first, bits);
  }
}

void UnitStore::list_refused(const crowd::Frustum& frustum, std::span<const crowd::Type> types,
                             std::vector<crowd::Refused>& refused) const {
  refused.clear();
  for (const auto& [first, bits] : refused_) {
    for (uint64_t left = bits; left != 0; left &= left - 1) {
      const auto slot = static_cast<uint32_t>(first + static_cast<size_t>(std::countr_zero(left)));
      const float radius = types[pool_.types()[slot]].radius * crowd::scale_of(pool_.playback[slot].scale);
      if (crowd::reaches(frustum, {pool_.x[slot], pool_.y[slot], pool_.z[slot]}, radius))
        refused.push_back({slot, crowd::refusal_of(pool_.flags[slot])});
    }
  }
}

}  // namespace muster::render
