#include <algorithm>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "crowd/rules.hpp"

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
      types_(slots_for(capacity)),
      generations_(slots_for(capacity)),
      free_(capacity),
      capacity_(capacity) {}

void Pool::write(size_t slot, const Unit& unit) {
  x[slot] = unit.look.x;
  y[slot] = unit.look.y;
  z[slot] = unit.look.z;
  orientation[slot] = unit.look.orientation;
  playback[slot] = unit.look.playback;
  paint[slot] = unit.look.paint;
  flags[slot] = unit.flags;
  health[slot] = unit.health;
  types_[slot] = unit.type;
}

std::optional<Handle> Pool::spawn(const Unit& unit) {
  if (size() == capacity_) return std::nullopt;
  // Vector loops run to the end of a block.
  for (size_t i = 0; free_count_ == 0 && high_water_ % kBlock == 0 && i < kBlock; ++i) {
    write(high_water_ + i, {});
    generations_[high_water_ + i] = 0;
  }
  const auto slot = free_count_ > 0 ? free_[--free_count_] : static_cast<uint32_t>(high_water_++);
  write(slot, unit);
  flags[slot] |= kAlive;
  ++populations_[unit.type];
  return Handle{slot, ++generations_[slot]};
}

bool Pool::holds(Handle handle) const {
  return handle.slot < high_water_ && generations_[handle.slot] == handle.generation &&
         (flags[handle.slot] & kAlive) != 0;
}

bool Pool::despawn(Handle handle) {
  if (!holds(handle)) return false;
  flags[handle.slot] = 0;
  --populations_[types_[handle.slot]];
  free_[free_count_++] = handle.slot;
  return true;
}

}  // namespace muster::crowd
