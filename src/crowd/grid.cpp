// A counting sort in two steps, first by bands of rows and then by cell, so that both stay in the cache and both run
// in parallel. Units keep their slot order within a cell, whatever the threads do.

#include <cmath>
#include <limits>
#include <utility>

#include "base/stopwatch.hpp"
#include "crowd/views.hpp"

namespace muster::crowd {
namespace {

constexpr size_t kMostTasks = 64;
constexpr size_t kMostBands = 256;
constexpr size_t kUnitsInATask = 16384;
constexpr size_t kUnitsInACell = 4;
constexpr float kFar = std::numeric_limits<float>::max();

struct Extent {
  Point low{kFar, kFar, kFar};
  Point high{-kFar, -kFar, -kFar};
  uint8_t largest_scale = 0;

  void add(const Point& from, const Point& to, uint8_t scale) {
    low = {std::min(low.x, from.x), std::min(low.y, from.y), std::min(low.z, from.z)};
    high = {std::max(high.x, to.x), std::max(high.y, to.y), std::max(high.z, to.z)};
    largest_scale = std::max(largest_scale, scale);
  }
};

template <class Visit>
void for_each_alive(const Pool& pool, size_t task, size_t tasks, const Visit& visit) {
  const uint8_t* const flags = pool.flags.data();
  for (size_t slot = pool.high_water() * task / tasks, end = pool.high_water() * (task + 1) / tasks; slot < end;
       ++slot) {
    if ((flags[slot] & kAlive) != 0) visit(slot);
  }
}

/// The stretch of a ray, from `enter` to `leave`, narrowed to where one coordinate is between two values.
void clip(float origin, float direction, float low, float high, float& enter, float& leave) {
  if (direction == 0) {
    if (origin < low || origin > high) leave = -kFar;
    return;
  }
  enter = std::max(enter, std::min((low - origin) / direction, (high - origin) / direction));
  leave = std::min(leave, std::max((low - origin) / direction, (high - origin) / direction));
}

/// `origin` is relative to the cylinder's foot.
std::optional<float> meet_cylinder(const Point& origin, const Point& direction, float radius, float height) {
  float enter = 0;
  float leave = kFar;
  clip(origin.y, direction.y, 0, height, enter, leave);
  const float flat = direction.x * direction.x + direction.z * direction.z;
  const float closest = flat > 0 ? -(origin.x * direction.x + origin.z * direction.z) / flat : 0;
  const float miss = std::hypot(origin.x + closest * direction.x, origin.z + closest * direction.z);
  if (miss > radius) return std::nullopt;
  const float half = flat > 0 ? std::sqrt((radius * radius - miss * miss) / flat) : kFar;
  enter = std::max(enter, closest - half);
  return enter <= std::min(leave, closest + half) ? std::optional(enter) : std::nullopt;
}

}  // namespace

Grid::Grid(const Pool& pool)
    : pool_(pool),
      banded_(pool.capacity()),
      sorted_(pool.capacity()),
      starts_(pool.capacity() + 8),
      band_counts_(kMostTasks * kMostBands) {
  starts_[0] = starts_[1] = 0;
}

void Grid::measure(Jobs& jobs, size_t tasks) {
  std::array<Extent, kMostTasks> extents;
  jobs.for_each(tasks, [&](size_t task) {
    Extent extent;
    for_each_alive(pool_, task, tasks, [&](size_t slot) {
      const Point at{pool_.x[slot], pool_.y[slot], pool_.z[slot]};
      extent.add(at, at, pool_.playback[slot].scale);
    });
    extents[task] = extent;
  });
  Extent whole;
  for (const Extent& extent : extents) whole.add(extent.low, extent.high, extent.largest_scale);
  low_ = whole.low;
  high_ = whole.high;
  largest_scale_ = whole.largest_scale;
  const double width = std::clamp<double>(high_.x - low_.x, 1e-3, kFar);
  const double depth = std::clamp<double>(high_.z - low_.z, 1e-3, kFar);
  // The second term keeps a thin line of units from getting more cells than units.
  const double cells = static_cast<double>(pool_.size()) / kUnitsInACell + 1;
  const double size = std::max(std::sqrt(width * depth / cells), (width + depth) / cells);
  scale_ = static_cast<float>(1 / size);
  columns_ = static_cast<size_t>(width / size) + 1;
  rows_ = static_cast<size_t>(depth / size) + 1;
}

void Grid::sort_band(size_t first_row, size_t end_row, uint32_t begin, uint32_t end) {
  uint32_t* const starts = starts_.data();
  const Neighbour* const banded = banded_.data();
  Neighbour* const sorted = sorted_.data();
  const auto cell = [&](const Neighbour& unit) { return row_of(unit.z) * columns_ + column_of(unit.x); };
  std::fill(starts + first_row * columns_, starts + end_row * columns_, 0);
  for (uint32_t i = begin; i < end; ++i) ++starts[cell(banded[i])];
  uint32_t total = begin;
  for (size_t i = first_row * columns_; i < end_row * columns_; ++i) starts[i] = total += starts[i];
  for (uint32_t i = end; i-- > begin;) sorted[--starts[cell(banded[i])]] = banded[i];
}

double Grid::rebuild(Jobs& jobs) {
  Stopwatch clock;
  const size_t tasks = std::min(pool_.high_water() / kUnitsInATask + 1, kMostTasks);
  measure(jobs, tasks);
  int shift = 0;
  while ((rows_ - 1) >> shift >= std::min(pool_.size() / 8192 + 1, kMostBands)) ++shift;
  const size_t bands = ((rows_ - 1) >> shift) + 1;
  const auto counts_of = [&](size_t task) { return &band_counts_[task * kMostBands]; };
  jobs.for_each(tasks, [&](size_t task) {
    uint32_t* const counts = counts_of(task);
    std::fill_n(counts, bands, 0);
    for_each_alive(pool_, task, tasks, [&](size_t slot) { ++counts[row_of(pool_.z[slot]) >> shift]; });
  });
  std::array<uint32_t, kMostBands + 1> band_starts{};
  for (size_t band = 0; band < bands; ++band) {
    uint32_t& total = band_starts[band + 1] = band_starts[band];
    for (size_t task = 0; task < tasks; ++task) total += std::exchange(counts_of(task)[band], total);
  }
  jobs.for_each(tasks, [&](size_t task) {
    uint32_t* const next = counts_of(task);
    for_each_alive(pool_, task, tasks, [&](size_t slot) {
      const Neighbour unit{pool_.x[slot], pool_.z[slot], static_cast<uint32_t>(slot), pool_.types()[slot],
                           pool_.flags[slot]};
      banded_[next[row_of(unit.z) >> shift]++] = unit;
    });
  });
  jobs.for_each(bands, [&](size_t band) {
    sort_band(band << shift, std::min((band + 1) << shift, rows_), band_starts[band], band_starts[band + 1]);
  });
  starts_[rows_ * columns_] = band_starts[bands];
  return clock.lap();
}

void Grid::select(const Frustum& frustum, std::vector<uint32_t>& slots) const {
  const float size = cell_size();
  for (size_t row = 0; row < rows_; ++row) {
    // The planes narrow each row to a stretch of x.
    const float z = low_.z + size * static_cast<float>(row);
    float from = low_.x;
    float to = high_.x;
    for (const auto& [normal, offset] : frustum) {
      const float most = offset + std::max(normal.y * low_.y, normal.y * high_.y) +
                         std::max(normal.z * z, normal.z * (z + size)) + size;
      clip(most, normal.x, 0, kFar, from, to);
    }
    for (uint32_t i = starts_[row * columns_ + column_of(from)];
         from <= to && i < starts_[row * columns_ + column_of(to) + 1]; ++i) {
      const Point at{sorted_[i].x, pool_.y[sorted_[i].slot], sorted_[i].z};
      if (reaches(frustum, at, 0)) slots.push_back(sorted_[i].slot);
    }
  }
}

std::optional<Hit> Grid::pick(Point origin, Point direction, std::span<const Type> types) const {
  Type largest;
  for (const Type& type : types)
    largest = {.half_width = std::max(largest.half_width, type.half_width),
               .height = std::max(largest.height, type.height)};
  const float reach = largest.half_width * scale_of(largest_scale_);
  float enter = 0;
  float leave = kFar;
  clip(origin.x, direction.x, low_.x - reach, high_.x + reach, enter, leave);
  clip(origin.y, direction.y, low_.y, high_.y + largest.height * scale_of(largest_scale_), enter, leave);
  clip(origin.z, direction.z, low_.z - reach, high_.z + reach, enter, leave);
  if (low_.x > high_.x || enter > leave) return std::nullopt;

  std::optional<Hit> best;
  const float step = std::max({cell_size(), reach, (leave - enter) / static_cast<float>(columns_ + rows_)});
  for (size_t i = 0; i <= columns_ + rows_; ++i) {
    const float along = enter + step * (static_cast<float>(i) + 0.5F);
    if (along - step / 2 > (best ? best->distance : leave)) break;
    in_radius(origin.x + along * direction.x, origin.z + along * direction.z, step + reach, [&](const Neighbour& unit) {
      const Type type = unit.type < types.size() ? types[unit.type] : Type();
      const float scale = scale_of(pool_.playback[unit.slot].scale);
      const auto distance = meet_cylinder({origin.x - unit.x, origin.y - pool_.y[unit.slot], origin.z - unit.z},
                                          direction, type.half_width * scale, type.height * scale);
      if (distance && (!best || *distance < best->distance)) best = Hit{unit.slot, *distance};
      return true;
    });
  }
  return best;
}

}  // namespace muster::crowd
