#include <atomic>
#include <cstring>
#include <limits>
#include <utility>

#include "base/stopwatch.hpp"
#include "crowd/sift.hpp"

namespace muster::crowd {
namespace {

constexpr size_t kBlocksInATask = 16;
constexpr uint8_t kDissolveFrames = 15;
constexpr size_t kLists = kMostTypes * kLevels;
constexpr float kNever = std::numeric_limits<float>::infinity();

/// Threads take room in an output by moving its cursor, a block's worth at a time.
struct alignas(64) Cursor {
  std::atomic<size_t> count = 0;

  size_t take(size_t room) { return count.fetch_add(room, std::memory_order_relaxed); }
};

/// Room for every unit of a type. Instances fill it from the start and leaving ones from the end; no unit is both.
struct Region {
  Instance* begin = nullptr;
  size_t size = 0;
  Cursor instances;
  Cursor leaving;
};

Switches switches_of(const Type& type, const View& view) {
  Switches switches{};
  for (size_t level = 0; level < kLevels; ++level) {
    const bool has_next = level + 1 < std::min(type.levels, kLevels);
    const float distance = has_next ? type.errors[level + 1] * view.focal_pixels / view.pixel_error : kNever;
    switches.may[level] = distance * distance * (1 - kHysteresis) * (1 - kHysteresis);
    switches.must[level] = distance * distance * (1 + kHysteresis) * (1 + kHysteresis);
  }
  return switches;
}

Memory remember(Memory last, uint8_t level, bool cross_fades) {
  // A unit that comes into view, or jumps a level in a camera cut, has nothing to fade from.
  const bool is_step = last.is_known != 0 && (level == last.level + 1 || level + 1 == last.level);
  Memory next{level, 0, 0, 1};
  if (cross_fades && is_step) {
    next.was_finer = last.level < level ? 1 : 0;
    next.dissolve = kDissolveFrames;
  } else if (cross_fades && level == last.level && last.dissolve > 1) {
    next = last;
    --next.dissolve;
  }
  return next;
}

}  // namespace

struct Lister::State {
  explicit State(const Pool& units)
      : pool(units),
        memories(slots_for(pool.capacity())),
        instances(kLevels * pool.capacity()),
        refused(pool.capacity()),
        rings(pool.capacity()),
        bars(pool.capacity()) {}

  const Pool& pool;
  Column<Memory> memories;
  size_t remembered = 0;
  Column<Instance> instances;
  Column<Refused> refused;
  Column<Ring> rings;
  Column<Bar> bars;
  std::array<Region, kLists> regions;
  Cursor refused_cursor;
  Cursor ring_cursor;
  Cursor bar_cursor;
  std::array<List, kLists> lists;

  View view;
  std::array<Type, kMostTypes> types;
  std::array<float, kMostTypes> radii{};
  std::array<Switches, kMostTypes> switches{};
};

namespace {

/// Lists blocks on one thread.
class BlockLister {
 public:
  explicit BlockLister(Lister::State& state) : state_(state), pool_(state.pool) {}

  void list(size_t first) {
    const uint8_t type = pool_.types()[first + std::min(Pool::kBlock, pool_.high_water() - first) / 2];
    const Steady steady{type, state_.types[type].is_baked ? &state_.switches[type] : nullptr};
    sift(pool_, first, state_.view, state_.radii.data(), steady, state_.memories.data(), sifted_);
    for (size_t level = 0; level < kLevels; ++level) {
      const size_t count = sifted_.steady_counts[level];
      Region& region = state_.regions[type * kLevels + level];
      if (count > 0)
        std::memcpy(static_cast<void*>(region.begin + region.instances.take(count)), sifted_.steady[level].data(),
                    count * sizeof(Instance));
    }
    size_t batched = 0;
    for (size_t i = 0; i < sifted_.other_count; ++i) {
      if (classify(sifted_.others[i])) sifted_.others[batched++] = sifted_.others[i];
    }
    for (; touched_count_ > 0; --touched_count_) {
      const uint16_t list = touched_[touched_count_ - 1];
      Region& region = state_.regions[list];
      next_[list] = region.begin + region.instances.take(std::exchange(counts_[list], 0));
    }
    for (size_t i = 0; i < batched; ++i) place(sifted_.others[i]);
  }

 private:
  void add_markers(uint32_t slot, const Type& type, float scale) {
    const Point at{pool_.x[slot], pool_.y[slot], pool_.z[slot]};
    if ((pool_.flags[slot] & kSelected) != 0)
      state_.rings[state_.ring_cursor.take(1)] = {at, 1.4F * type.half_width * scale};
    if ((pool_.flags[slot] & kShowsBar) != 0) {
      state_.bars[state_.bar_cursor.take(1)] = {{at.x, at.y + type.height * scale, at.z},
                                                static_cast<float>(pool_.health[slot]) / 255};
    }
  }

  /// Chooses a visible unit's level and counts it, or refuses it and returns false.
  bool classify(uint32_t slot) {
    const View& view = state_.view;
    const uint8_t type = pool_.types()[slot];
    const uint8_t flags = pool_.flags[slot];
    const float scale = scale_of(pool_.playback[slot].scale);
    const Point to{pool_.x[slot] - view.eye.x, pool_.y[slot] - view.eye.y, pool_.z[slot] - view.eye.z};
    const float squared = to.x * to.x + to.y * to.y + to.z * to.z;
    if ((flags & (kSelected | kShowsBar)) != 0 && squared < view.marker_distance * view.marker_distance)
      add_markers(slot, state_.types[type], scale);
    Memory& memory = state_.memories[slot];
    if ((flags & (kOwnSkeleton | kOwnMaterial)) != 0 || !state_.types[type].is_baked) {
      const Refusal reason = (flags & kOwnSkeleton) != 0   ? Refusal::own_skeleton
                             : (flags & kOwnMaterial) != 0 ? Refusal::own_material
                                                           : Refusal::not_baked;
      state_.refused[state_.refused_cursor.take(1)] = {slot, reason};
      memory = {};
      return false;
    }
    memory =
        remember(memory, next_level(state_.switches[type], squared, scale * scale, memory.level), view.cross_fades);
    // The slot may have held a type with more levels.
    if (memory.was_finer == 0 && memory.level + 1U >= state_.types[type].levels) memory.dissolve = 0;
    const auto list = static_cast<uint16_t>(type * kLevels + memory.level);
    if (counts_[list]++ == 0) touched_[touched_count_++] = list;
    return true;
  }

  void place(uint32_t slot) {
    const Memory memory = state_.memories[slot];
    const size_t list = pool_.types()[slot] * kLevels + memory.level;
    Instance instance = pool_.look_of(slot);
    instance.paint.dissolve = memory.dissolve;
    *next_[list]++ = instance;
    if (memory.dissolve == 0) return;
    Region& last = state_.regions[memory.was_finer != 0 ? list - 1 : list + 1];
    last.begin[last.size - 1 - last.leaving.take(1)] = instance;
  }

  Lister::State& state_;
  const Pool& pool_;
  Sifted sifted_;
  std::array<uint16_t, kLists> counts_{};
  std::array<uint16_t, kLists> touched_;
  size_t touched_count_ = 0;
  std::array<Instance*, kLists> next_;
};

void prepare(Lister::State& state, const View& view, std::span<const Type> types) {
  const Pool& pool = state.pool;
  const size_t slots = slots_for(pool.high_water());
  for (; state.remembered < slots; ++state.remembered) state.memories[state.remembered] = {};
  state.view = view;
  Instance* room = state.instances.data();
  for (size_t type = 0; type < kMostTypes; ++type) {
    if (pool.population(type) == 0) {
      state.types[type].is_baked = false;
      continue;
    }
    state.types[type] = type < types.size() ? types[type] : Type();
    state.radii[type] = state.types[type].radius;
    state.switches[type] = switches_of(state.types[type], view);
    for (size_t level = 0; level < kLevels; ++level) {
      Region& region = state.regions[type * kLevels + level];
      region.size = pool.population(type);
      region.begin = std::exchange(room, room + region.size);
    }
  }
}

}  // namespace

Lister::Lister(const Pool& pool) : state_(std::make_unique<State>(pool)) {}
Lister::~Lister() = default;

Lists Lister::build(const View& view, std::span<const Type> types, Jobs& jobs) {
  Stopwatch clock;
  State& state = *state_;
  prepare(state, view, types);
  const size_t slots = state.pool.high_water();
  constexpr size_t kTaskSlots = kBlocksInATask * Pool::kBlock;
  jobs.for_each((slots + kTaskSlots - 1) / kTaskSlots, [&](size_t task) {
    BlockLister lister(state);
    for (size_t first = task * kTaskSlots; first < std::min(slots, (task + 1) * kTaskSlots); first += Pool::kBlock)
      lister.list(first);
  });

  Lists result;
  size_t count = 0;
  for (size_t list = 0; list < kLists; ++list) {
    if (state.pool.population(list / kLevels) == 0) continue;
    Region& region = state.regions[list];
    const std::span<const Instance> room(region.begin, region.size);
    const List filled{static_cast<uint8_t>(list / kLevels), static_cast<uint8_t>(list % kLevels),
                      room.first(region.instances.count.exchange(0)), room.last(region.leaving.count.exchange(0))};
    if (!filled.instances.empty() || !filled.leaving.empty()) state.lists[count++] = filled;
    result.instances += filled.instances.size();
  }
  result.lists = std::span(state.lists).first(count);
  result.refused = {state.refused.data(), state.refused_cursor.count.exchange(0)};
  result.rings = {state.rings.data(), state.ring_cursor.count.exchange(0)};
  result.bars = {state.bars.data(), state.bar_cursor.count.exchange(0)};
  result.milliseconds = clock.lap();
  return result;
}

}  // namespace muster::crowd
