#include <algorithm>
#include <atomic>
#include <utility>

#include "base/bytes.hpp"
#include "base/error.hpp"
#include "base/parallel.hpp"
#include "crowd/views.hpp"

namespace muster::crowd {

void Jobs::run(size_t count, Task task, const void* context) {
  parallel_for(count, 1, [&](size_t i) { task(context, i); });
}

Jobs& Jobs::standard() {
  static Jobs jobs;
  return jobs;
}

uint8_t scale_code(float scale) {
  const auto bits = std::bit_cast<uint32_t>(std::clamp(scale, scale_of(0), scale_of(UINT8_MAX)));
  return static_cast<uint8_t>(((bits + (1U << 17)) >> 18) - (123U << 5));
}

size_t slots_for(size_t capacity) {
  if (capacity > kMostUnits) fail("a pool holds at most {} units", kMostUnits);
  return (capacity / Pool::kBlock + 1) * Pool::kBlock;
}

Pool::Pool(size_t capacity)
    : x(slots_for(capacity)),
      y(slots_for(capacity)),
      z(slots_for(capacity)),
      orientation(slots_for(capacity)),
      playback(slots_for(capacity)),
      paint(slots_for(capacity)),
      flags(slots_for(capacity)),
      health(slots_for(capacity)),
      shield(slots_for(capacity)),
      rank(slots_for(capacity)),
      types_(slots_for(capacity)),
      generations_(slots_for(capacity)),
      free_(capacity),
      last_reuses_(slots_for(capacity) / kBlock),
      capacity_(capacity) {
  for (std::vector<uint64_t>& words : touched_) words.resize(slots_for(capacity) / kGrain / 64 + 1);
}

void Pool::touch(SlotRange slots, unsigned fields) {
  if (slots.count == 0 || slots.first >= capacity_) return;
  const size_t first = slots.first / kGrain;
  const size_t last = (slots.first + std::min(slots.count, slots_for(capacity_) - slots.first) - 1) / kGrain;
  for (size_t word = first / 64; word <= last / 64; ++word) {
    const uint64_t grains =
        UINT64_MAX << (word == first / 64 ? first % 64 : 0) & UINT64_MAX >> (word == last / 64 ? 63 - last % 64 : 0);
    for (unsigned left = fields & kAllFields; left != 0; left &= left - 1) {
      const std::atomic_ref touched(touched_[static_cast<size_t>(std::countr_zero(left))][word]);
      if ((touched.load(std::memory_order_relaxed) & grains) != grains)
        touched.fetch_or(grains, std::memory_order_relaxed);
    }
  }
}

void Pool::take_changes(Field field, std::vector<SlotRange>& changes) {
  std::vector<uint64_t>& words = touched_[static_cast<size_t>(std::countr_zero(unsigned{field}))];
  const size_t known = changes.size();
  const size_t end = round_up(high_water_, kBlock);
  for (size_t word = 0; word * 64 * kGrain < end; ++word) {
    for (uint64_t left = std::exchange(words[word], 0); left != 0;) {
      const int skipped = std::countr_zero(left);
      const size_t first = std::min((word * 64 + static_cast<size_t>(skipped)) * kGrain, end);
      const size_t count = std::min(static_cast<size_t>(std::countr_one(left >> skipped)) * kGrain, end - first);
      left &= left + (uint64_t{1} << skipped);  // the carry clears the lowest run of ones
      if (changes.size() > known && changes.back().first + changes.back().count == first) {
        changes.back().count += count;
      } else if (count > 0) {
        changes.push_back({first, count});
      }
    }
  }
}

void Pool::write(size_t slot, const Unit& unit) {
  x[slot] = unit.look.x;
  y[slot] = unit.look.y;
  z[slot] = unit.look.z;
  orientation[slot] = unit.look.orientation;
  playback[slot] = unit.look.playback;
  paint[slot] = unit.look.paint;
  flags[slot] = unit.flags;
  health[slot] = unit.health;
  shield[slot] = unit.shield;
  rank[slot] = unit.rank;
  types_[slot] = unit.type;
}

std::optional<Handle> Pool::spawn(const Unit& unit) {
  if (size() == capacity_) return std::nullopt;
  // Vector loops run to the end of a block.
  if (free_count_ == 0 && high_water_ % kBlock == 0) {
    for (size_t i = high_water_; i < high_water_ + kBlock; ++i) {
      write(i, {});
      generations_[i] = 0;
    }
    touch({high_water_, kBlock});
  }
  ++spawn_count_;
  if (free_count_ > 0) last_reuses_[free_[free_count_ - 1] / kBlock] = spawn_count_;
  const auto slot = free_count_ > 0 ? free_[--free_count_] : static_cast<uint32_t>(high_water_++);
  write(slot, unit);
  flags[slot] |= kAlive;
  touch({slot, 1});
  ++populations_[unit.type];
  return Handle{slot, generations_[slot] = static_cast<uint32_t>(spawn_count_)};
}

bool Pool::holds(Handle handle) const {
  return handle.slot < high_water_ && generations_[handle.slot] == handle.generation &&
         (flags[handle.slot] & kAlive) != 0;
}

bool Pool::despawn(Handle handle) {
  if (!holds(handle)) return false;
  flags[handle.slot] = 0;
  touch({handle.slot, 1}, kFlags);
  --populations_[types_[handle.slot]];
  free_[free_count_++] = handle.slot;
  return true;
}

}  // namespace muster::crowd
