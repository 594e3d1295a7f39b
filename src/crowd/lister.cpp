#include <hwy/cache_control.h>

#include <atomic>
#include <cstring>
#include <utility>

#include "base/stopwatch.hpp"
#include "crowd/cull_block.hpp"

namespace muster::crowd {
namespace {

constexpr size_t kBlocksInATask = 16;
constexpr size_t kLists = kMostTypes * kLevels;

/// Threads take room in an output by moving its cursor, a block's worth at a time.
struct alignas(64) Cursor {
  std::atomic<size_t> count = 0;

  size_t take(size_t room) { return room == 0 ? 0 : count.fetch_add(room, std::memory_order_relaxed); }
};

/// Room for every unit of a type. Instances fill it from the start and leaving ones from the end; no unit is both.
struct Region {
  Instance* begin = nullptr;
  size_t size = 0;
  Cursor instances;
  Cursor leaving;
};

}  // namespace

struct Lister::State {
  explicit State(const Pool& units)
      : pool(units),
        lod_states(slots_for(pool.capacity())),
        instances(kLevels * pool.capacity()),
        refused(pool.capacity()),
        rings(pool.capacity()),
        bars(2 * pool.capacity()),
        bar_marks(2 * pool.capacity()) {}

  const Pool& pool;
  Column<uint8_t> lod_states;
  size_t initialized_states = 0;
  uint64_t known_spawns = 0;
  Column<Instance> instances;
  Column<Refused> refused;
  Column<Ring> rings;
  Column<Bar> bars;
  Column<BarMark> bar_marks;
  std::array<Region, kLists> regions;
  Cursor refused_cursor;
  Cursor ring_cursor;
  Cursor bar_cursor;
  std::array<List, kLists> lists;

  View view;
  std::array<Type, kMostTypes> types;
  std::array<float, kMostTypes> radii{};
  std::array<LodThresholds, kMostTypes> thresholds{};
};

namespace {

/// The outputs that one unit goes to.
enum Outputs : uint8_t { kToList = 1, kToRefused = 2, kToRings = 4, kToBars = 8 };

/// Lists blocks on one thread. A cursor is moved once for a block, since each move waits for every earlier store.
class DrawListWriter {
 public:
  explicit DrawListWriter(Lister::State& state) : state_(state), pool_(state.pool) {}

  void list(size_t first) {
    const uint8_t type = pool_.types()[first + std::min(Pool::kBlock, pool_.high_water() - first) / 2];
    const MainType steady{type, state_.types[type].is_baked ? &state_.thresholds[type] : nullptr};
    cull_block(pool_, first, state_.view, state_.radii.data(), steady, state_.lod_states.data(), culled_);
    // The kernel has not brought these columns into the cache.
    for (const uint32_t entry : std::span(culled_.others).first(culled_.other_count)) {
      const uint32_t slot = entry & kSlotBits;
      if ((pool_.flags[slot] & kShowsBar) == 0) continue;
      for (const uint8_t* column : {pool_.health.data(), pool_.shield.data(), pool_.rank.data()})
        hwy::Prefetch(column + slot);
    }
    for (size_t level = 0; level < kLevels; ++level) {
      if (culled_.steady_counts[level] > 0)
        count(type * kLevels + level).instances = static_cast<uint16_t>(culled_.steady_counts[level]);
    }
    for (size_t i = 0; i < culled_.other_count; ++i) outputs_[i] = classify(culled_.others[i]);
    take_room();
    for (size_t level = 0; level < kLevels; ++level) {
      const size_t size = culled_.steady_counts[level];
      Instance*& next = next_[type * kLevels + level].instances;
      if (size > 0)
        std::memcpy(static_cast<void*>(std::exchange(next, next + size)), culled_.steady[level].data(),
                    size * sizeof(Instance));
    }
    for (size_t i = 0; i < culled_.other_count; ++i) place(culled_.others[i] & kSlotBits, outputs_[i]);
  }

 private:
  template <class T>
  struct PerList {
    T instances;
    T leaving;
  };

  PerList<uint16_t>& count(size_t list) {
    if (counts_[list].instances + counts_[list].leaving == 0) touched_[touched_count_++] = static_cast<uint16_t>(list);
    return counts_[list];
  }

  /// Chooses a visible unit's LOD, and counts it in its outputs.
  uint8_t classify(uint32_t entry) {
    const uint32_t slot = entry & kSlotBits;
    const View& view = state_.view;
    const uint8_t type = pool_.types()[slot];
    const uint8_t flags = pool_.flags[slot];
    const float scale = scale_of(pool_.playback[slot].scale);
    const Point to{pool_.x[slot] - view.eye.x, pool_.y[slot] - view.eye.y, pool_.z[slot] - view.eye.z};
    const float squared = to.x * to.x + to.y * to.y + to.z * to.z;
    const bool is_near = squared < view.marker_distance * view.marker_distance;
    const Type& kind = state_.types[type];
    const auto shows = [&](Flag flag, float height, float reach) {
      return (flags & flag) != 0 &&
             ((entry & kWellInside) != 0 ||
              reaches(view.frustum, {pool_.x[slot], pool_.y[slot] + height, pool_.z[slot]}, reach));
    };
    const bool has_ring = is_near && shows(kSelected, 0, ring_reach(kRingWidths * kind.half_width * scale));
    const bool has_bar =
        is_near && shows(kShowsBar, kind.height * scale, bar_reach(std::sqrt(squared), view.focal_pixels));
    const auto markers = static_cast<uint8_t>((has_ring ? kToRings : 0) | (has_bar ? kToBars : 0));
    const bool is_batched = !is_refused(flags, state_.types[type]);
    ring_count_ += has_ring ? 1 : 0;
    bar_count_ += !has_bar ? 0 : pool_.shield[slot] > 0 ? 2 : 1;
    if ((entry & kOnlyMarked) != 0) return markers;
    refused_count_ += is_batched ? 0 : 1;
    uint lod_state = 0;
    if (is_batched) {
      const uint last = state_.lod_states[slot];
      const uint level = select_lod(state_.thresholds[type], squared, scale * scale, lod_of(last));
      lod_state = next_lod_state(last, level, static_cast<uint>(state_.types[type].levels), view.cross_fades);
      ++count(type * kLevels + level).instances;
      if (dissolve_of(lod_state) > 0) ++count(type * kLevels + fading_lod_of(lod_state)).leaving;
    }
    state_.lod_states[slot] = static_cast<uint8_t>(lod_state);
    return static_cast<uint8_t>((is_batched ? kToList : kToRefused) | markers);
  }

  void take_room() {
    while (touched_count_ > 0) {
      const uint16_t list = touched_[--touched_count_];
      Region& region = state_.regions[list];
      const auto [instances, leaving] = std::exchange(counts_[list], {});
      next_[list] = {region.begin + region.instances.take(instances),
                     region.begin + region.size - region.leaving.take(leaving)};
    }
    next_refused_ = &state_.refused[state_.refused_cursor.take(std::exchange(refused_count_, 0))];
    next_ring_ = &state_.rings[state_.ring_cursor.take(std::exchange(ring_count_, 0))];
    next_bar_ = state_.bar_cursor.take(std::exchange(bar_count_, 0));
  }

  void place(uint32_t slot, uint8_t outputs) {
    Instance instance = pool_.look_of(slot);
    const uint8_t type = pool_.types()[slot];
    const float scale = scale_of(instance.playback.scale);
    if ((outputs & kToRings) != 0)
      *next_ring_++ = {{instance.x, instance.y, instance.z}, kRingWidths * state_.types[type].half_width * scale};
    if ((outputs & kToBars) != 0) {
      const Point top{instance.x, instance.y + state_.types[type].height * scale, instance.z};
      place_bar(top, pool_.health[slot], {.rank = pool_.rank[slot]});
      if (pool_.shield[slot] > 0) place_bar(top, pool_.shield[slot], {.is_shield = true});
    }
    if ((outputs & kToRefused) != 0) *next_refused_++ = {slot, refusal_of(pool_.flags[slot])};
    if ((outputs & kToList) == 0) return;
    const uint lod_state = state_.lod_states[slot];
    instance.paint.dissolve = dissolve_of(lod_state);
    *next_[type * kLevels + lod_of(lod_state)].instances++ = instance;
    if (dissolve_of(lod_state) > 0) *--next_[type * kLevels + fading_lod_of(lod_state)].leaving = instance;
  }

  void place_bar(const Point& top, uint8_t filled, BarMark mark) {
    state_.bars[next_bar_] = {top, static_cast<float>(filled) / 255};
    state_.bar_marks[next_bar_++] = mark;
  }

  Lister::State& state_;
  const Pool& pool_;
  CulledBlock culled_;
  std::array<uint8_t, Pool::kBlock> outputs_;
  std::array<PerList<uint16_t>, kLists> counts_{};
  std::array<uint16_t, kLists> touched_;
  std::array<PerList<Instance*>, kLists> next_;
  size_t touched_count_ = 0;
  size_t refused_count_ = 0;
  size_t ring_count_ = 0;
  size_t bar_count_ = 0;
  Refused* next_refused_ = nullptr;
  Ring* next_ring_ = nullptr;
  size_t next_bar_ = 0;
};

void prepare(Lister::State& state, const View& view, std::span<const Type> types) {
  const Pool& pool = state.pool;
  const size_t slots = slots_for(pool.high_water());
  for (; state.initialized_states < slots; ++state.initialized_states) state.lod_states[state.initialized_states] = {};
  pool.for_each_reused_since(std::exchange(state.known_spawns, pool.spawn_count()),
                             [&](size_t slot) { state.lod_states[slot] = 0; });
  state.view = view;
  Instance* room = state.instances.data();
  for (size_t type = 0; type < kMostTypes; ++type) {
    if (pool.population(type) == 0) {
      state.types[type].is_baked = false;
      continue;
    }
    state.types[type] = type < types.size() ? types[type] : Type();
    state.radii[type] = state.types[type].radius;
    state.thresholds[type] = thresholds_at(switch_distances(state.types[type], view));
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
    DrawListWriter lister(state);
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
  result.bar_marks = {state.bar_marks.data(), result.bars.size()};
  result.milliseconds = clock.lap();
  return result;
}

}  // namespace muster::crowd
