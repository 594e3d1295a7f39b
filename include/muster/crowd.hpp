#pragma once

// Crowds as plain data: a pool of units, a grid over them, and the lists that draw them. Nothing here knows a graphics
// API, and nothing allocates or locks after construction. Y is up. See docs/crowds.md.

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

namespace muster::crowd {

inline constexpr size_t kMostTypes = 256;
inline constexpr size_t kLevels = 4;

/// Runs the crowd's parallel loops. Override `run` to use an engine's own job system.
class Jobs {
 public:
  using Task = void (*)(const void* context, size_t index);

  virtual ~Jobs() = default;
  /// Calls `task(context, i)` for each i below `count`, in any order, and returns when all are done.
  virtual void run(size_t count, Task task, const void* context);

  template <class Body>
  void for_each(size_t count, const Body& body) {
    run(count, [](const void* context, size_t index) { (*static_cast<const Body*>(context))(index); }, &body);
  }

  /// On all cores.
  static Jobs& standard();
};

/// Fractions of a whole turn, applied as roll about z, then pitch about x, then heading about y.
struct Orientation {
  uint16_t heading = 0;
  uint8_t pitch = 0;
  uint8_t roll = 0;
};

struct Playback {
  uint16_t phase = 0;  ///< the fraction of the clip; adding to it loops
  uint8_t clip = 0;
  uint8_t scale = 128;  ///< see scale_of
};

struct Paint {
  uint16_t tint = 0xffff;  ///< RGB 5:6:5
  uint8_t fade = 0;        ///< the share of pixels that are dithered away
  uint8_t glow : 4 = 0;
  uint8_t dissolve : 4 = 0;  ///< set by the lister: the sixteenths of pixels that the unit's last LOD still draws
};

/// From 1/16 to nearly 16, in 32 steps for each doubling; 128 is 1.
inline float scale_of(uint8_t code) { return std::bit_cast<float>((code + (123U << 5)) << 18); }
uint8_t scale_code(float scale);

/// What the GPU gets of a unit.
struct Instance {
  float x = 0;
  float y = 0;
  float z = 0;
  Orientation orientation;
  Playback playback;
  Paint paint;
};
static_assert(sizeof(Instance) == 24);

enum Flag : uint8_t {
  kAlive = 1,  ///< the pool's own: the slot holds a unit
  kOwnSkeleton = 2,
  kOwnMaterial = 4,
  kSelected = 8,   ///< has a ring
  kShowsBar = 16,  ///< has a health bar
  kFirstUserFlag = 32,
};

struct Unit {
  Instance look;
  uint8_t type = 0;
  uint8_t flags = 0;
  uint8_t health = 255;
  uint8_t shield = 0;  ///< above 0, it has a second bar
  uint8_t rank = 0;    ///< the stripes of the badge beside its bar
};

/// The columns of a pool, as bits.
enum Field : uint16_t {
  kX = 1,
  kY = 2,
  kZ = 4,
  kOrientation = 8,
  kPlayback = 16,
  kPaint = 32,
  kFlags = 64,
  kHealth = 128,
  kShield = 256,
  kRank = 512,
  kType = 1024,
  kAllFields = 2047,
};
inline constexpr size_t kFields = std::bit_width(unsigned{kAllFields});

struct SlotRange {
  size_t first = 0;
  size_t count = 0;
};

/// Stays valid until its unit is despawned, and never names a later one.
struct Handle {
  uint32_t slot = 0;
  uint32_t generation = 0;

  bool operator==(const Handle&) const = default;
};

/// An array that costs no memory until it is written.
template <class T>
class Column {
 public:
  explicit Column(size_t size) : items_(static_cast<T*>(::operator new(size * sizeof(T), kAlignment))) {}

  T* data() { return items_.get(); }
  const T* data() const { return items_.get(); }
  T& operator[](size_t i) { return data()[i]; }
  const T& operator[](size_t i) const { return data()[i]; }

 private:
  static constexpr std::align_val_t kAlignment{64};
  struct Free {
    void operator()(T* items) const { ::operator delete(items, kAlignment); }
  };
  std::unique_ptr<T, Free> items_;
};

/// The units, as columns by slot. Game code reads and writes the columns directly, apart from the flag kAlive.
class Pool {
 public:
  /// Slots are initialized this many at a time.
  static constexpr size_t kBlock = 1024;
  /// Changes are noted for this many slots together.
  static constexpr size_t kGrain = 64;

  explicit Pool(size_t capacity);

  /// Nothing if the pool is full. Takes the slot that was freed last.
  std::optional<Handle> spawn(const Unit& unit);
  /// False if the unit is gone already.
  bool despawn(Handle handle);
  bool holds(Handle handle) const;
  Handle handle_of(uint32_t slot) const { return {slot, generations_[slot]}; }
  Instance look_of(size_t slot) const {
    return {x[slot], y[slot], z[slot], orientation[slot], playback[slot], paint[slot]};
  }

  /// Notes that columns were written, for a renderer that keeps a copy of them. Threads may call this at once.
  /// Spawning and despawning note their own changes.
  void touch(SlotRange slots, unsigned fields = kAllFields);
  /// Appends what was touched of one field since the last call, in whole grains and in order.
  void take_changes(Field field, std::vector<SlotRange>& changes);

  /// Counts every spawn, for `for_each_reused_since`.
  uint64_t spawn_count() const { return spawn_count_; }
  /// Calls `visit(slot)` for each slot that has gone to another unit since then, for views that remember units by slot.
  template <class Visit>
  void for_each_reused_since(uint64_t count, const Visit& visit) const {
    for (size_t first = 0; first < high_water_; first += kBlock) {
      for (size_t slot = first; last_reuses_[first / kBlock] > count && slot < first + kBlock; ++slot) {
        if (static_cast<uint32_t>(spawn_count_ - generations_[slot]) < spawn_count_ - count) visit(slot);
      }
    }
  }

  size_t capacity() const { return capacity_; }
  size_t size() const { return high_water_ - free_count_; }
  /// No slot from this one on has ever held a unit, and no loop visits them.
  size_t high_water() const { return high_water_; }
  size_t population(size_t of_type) const { return populations_[of_type]; }
  /// A unit's type is fixed when it is spawned.
  const uint8_t* types() const { return types_.data(); }

  Column<float> x;
  Column<float> y;
  Column<float> z;
  Column<Orientation> orientation;
  Column<Playback> playback;
  Column<Paint> paint;
  Column<uint8_t> flags;
  Column<uint8_t> health;
  Column<uint8_t> shield;
  Column<uint8_t> rank;

 private:
  void write(size_t slot, const Unit& unit);

  Column<uint8_t> types_;
  Column<uint32_t> generations_;  ///< the low bits of `spawn_count` at each unit's spawn
  Column<uint32_t> free_;
  std::array<std::vector<uint64_t>, kFields> touched_;  ///< a bit for each grain
  std::vector<uint64_t> last_reuses_;                   ///< by block: `spawn_count` when a freed slot was last taken
  uint64_t spawn_count_ = 0;
  size_t capacity_;
  size_t high_water_ = 0;
  size_t free_count_ = 0;
  std::array<size_t, kMostTypes> populations_{};
};

/// What culling and picking need of a baked character, at a scale of 1.
struct Type {
  bool is_baked = false;
  float radius = 1;  ///< about the unit's origin, over all frames, so it holds at any orientation
  float half_width = 0.5F;
  float height = 2;
  size_t levels = 1;
  std::array<float, kLevels> errors{};  ///< of each LOD, in metres; they do not fall
};

struct Point {
  float x = 0;
  float y = 0;
  float z = 0;
};

/// Points with `normal . point + offset >= 0` are inside. The normal has length 1, or 0 for a plane that cuts nothing.
struct Plane {
  Point normal;
  float offset = 0;
};
using Frustum = std::array<Plane, 6>;

/// Of a column-major view-projection matrix whose clip depth runs from 0 to 1, or from 1 to 0. `window` narrows it
/// to a box of the screen: left, bottom, right and top, from -1 to 1.
Frustum frustum_of(const std::array<float, 16>& view_projection, const std::array<float, 4>& window = {-1, -1, 1, 1});

struct View {
  Frustum frustum{};
  Point eye;                  ///< LODs follow the distance from here; for a shadow, give the camera's
  float focal_pixels = 1000;  ///< the height of the picture over twice the tangent of half its angle
  float pixel_error = 1;      ///< an LOD is used once its error is smaller than this on the screen
  float marker_distance = 0;  ///< rings and bars are listed within this
  bool cross_fades = true;
};

/// The instances of one type and LOD.
struct List {
  uint8_t type = 0;
  uint8_t level = 0;
  std::span<const Instance> instances;  ///< in no set order
  /// Units that have just left this LOD. They draw the pixels that their `dissolve` takes from their new one.
  std::span<const Instance> leaving;
};

enum class Refusal : uint8_t { own_skeleton, own_material, not_baked };

struct Refused {
  uint32_t slot;
  Refusal reason;
};

struct Ring {
  Point centre;
  float radius;
};

struct Bar {
  Point top;
  float health;  ///< from 0 to 1
};

struct BarMark {
  bool is_shield = false;  ///< the bar is a unit's second, and its `health` is the shield's
  uint8_t rank = 0;
};

/// Each visible unit is once in `instances` of a list, or once in `refused`. The spans hold until the next build.
struct Lists {
  std::span<const List> lists;  ///< those that are not empty
  std::span<const Refused> refused;
  std::span<const Ring> rings;
  std::span<const Bar> bars;
  size_t instances = 0;
  double milliseconds = 0;
  std::span<const BarMark> bar_marks;  ///< of each bar
};

/// Builds the lists of one view, and remembers each unit's LOD in it. Give every view its own.
class Lister {
 public:
  explicit Lister(const Pool& pool);
  Lister(const Lister&) = delete;
  Lister& operator=(const Lister&) = delete;
  ~Lister();

  /// A type past the end of `types` counts as not baked.
  Lists build(const View& view, std::span<const Type> types, Jobs& jobs = Jobs::standard());

  struct State;

 private:
  std::unique_ptr<State> state_;
};

/// A unit as it was when the grid was built.
struct Neighbour {
  float x;
  float z;
  uint32_t slot;
  uint8_t type;
  uint8_t flags;
};

struct Hit {
  uint32_t slot;
  float distance;
};

/// The living units by their place on the ground. Queries may run on many threads at once.
class Grid {
 public:
  explicit Grid(const Pool& pool);

  /// Sorts the units into cells of about four each. Returns the milliseconds that it took.
  double rebuild(Jobs& jobs = Jobs::standard());

  /// Calls `visit(neighbour)` for each unit in the box, until it returns false.
  template <class Visit>
  void in_box(float low_x, float low_z, float high_x, float high_z, const Visit& visit) const {
    const size_t first = column_of(low_x);
    const size_t end = column_of(high_x) + 1;
    for (size_t row = row_of(low_z), last = row_of(high_z); row <= last; ++row) {
      for (uint32_t i = starts_[row * columns_ + first]; i < starts_[row * columns_ + end]; ++i) {
        const Neighbour& unit = sorted_[i];
        if (unit.x >= low_x && unit.x <= high_x && unit.z >= low_z && unit.z <= high_z && !visit(unit)) return;
      }
    }
  }

  /// Likewise for each unit within `radius`.
  template <class Visit>
  void in_radius(float x, float z, float radius, const Visit& visit) const {
    in_box(x - radius, z - radius, x + radius, z + radius, [&](const Neighbour& unit) {
      return (unit.x - x) * (unit.x - x) + (unit.z - z) * (unit.z - z) > radius * radius || visit(unit);
    });
  }

  /// Appends the units whose origin is inside a frustum, such as that of a box dragged on the screen.
  void select(const Frustum& frustum, std::vector<uint32_t>& slots) const;

  /// The first unit whose upright cylinder the ray meets. `direction` has length 1.
  std::optional<Hit> pick(Point origin, Point direction, std::span<const Type> types) const;

  float cell_size() const { return 1 / scale_; }

 private:
  static size_t cell_of(float offset, size_t count) {
    return offset >= 1 ? offset < static_cast<float>(count) ? static_cast<size_t>(offset) : count - 1 : 0;
  }
  size_t column_of(float x) const { return cell_of((x - low_.x) * scale_, columns_); }
  size_t row_of(float z) const { return cell_of((z - low_.z) * scale_, rows_); }
  void measure(Jobs& jobs, size_t tasks);
  void sort_band(size_t first_row, size_t end_row, uint32_t begin, uint32_t end);

  const Pool& pool_;
  Column<Neighbour> banded_;
  Column<Neighbour> sorted_;
  Column<uint32_t> starts_;
  Column<uint32_t> band_counts_;
  Point low_;
  Point high_;
  uint8_t largest_scale_ = 0;
  float scale_ = 1;
  size_t columns_ = 1;
  size_t rows_ = 1;
};

}  // namespace muster::crowd
