#include "optimizer/reduce/track.hpp"

#include <algorithm>
#include <functional>
#include <glm/gtc/quaternion.hpp>

namespace muster::optimizer {
namespace {

// A longer stretch is split near its middle, which keeps the work from growing with the square.
constexpr size_t kLongStretch = 256;
// In radians: what 16-bit components cost, and what meshopt's filter does, times two to the power of its bits.
constexpr double kErrorOfShorts = 1.2e-4;
constexpr double kErrorOfFilter = 5;

dquat rotation_of(std::span<const float> value) {
  return glm::normalize(dquat(value[3], value[0], value[1], value[2]));
}

bool is_half_turn(const dquat& from, const dquat& to) { return std::abs(glm::dot(from, to)) < 0.1; }

}  // namespace

std::optional<Track> Track::read(const gltf::Document& document, const Json& sampler, bool is_rotation) {
  const Stream times = document.stream(sampler["input"].id());
  const Stream values = document.stream(sampler["output"].id());
  const std::string_view interpolation = sampler["interpolation"].string("LINEAR");
  if ((interpolation != "LINEAR" && interpolation != "STEP") || times.count == 0 || values.count == 0 ||
      values.count % times.count != 0)
    return std::nullopt;
  Track track;
  track.components_ = values.format.width;
  track.width_ = size_t{values.count} / times.count * values.format.width;
  track.is_rotation_ = is_rotation;
  track.steps_ = interpolation == "STEP";
  for (size_t i = 0; i < times.count; ++i) track.times_.push_back(times.get<1>(i).x);
  for (size_t i = 0; i < values.count; ++i) {
    const vec4 value = values.get<4>(i);
    if (!std::isfinite(glm::dot(value, value)) || (is_rotation && std::abs(glm::length(value) - 1) > 0.01F))
      return std::nullopt;
    for (int k = 0; k < values.format.width; ++k) track.values_.push_back(value[k]);
  }
  const bool is_sound = std::ranges::adjacent_find(track.times_, std::not_fn(std::less())) == track.times_.end() &&
                        (!is_rotation || track.width_ == 4);
  return is_sound ? std::optional(std::move(track)) : std::nullopt;
}

double Track::distance(std::span<const float> a, std::span<const float> b) const {
  if (is_rotation_) {
    const dquat first = rotation_of(a);
    const dquat second = rotation_of(b);
    return 2 * std::min(glm::length(first - second), glm::length(first + second));
  }
  double sum = 0;
  for (size_t k = 0; k < a.size(); ++k) sum += static_cast<double>(a[k] - b[k]) * (a[k] - b[k]);
  return std::sqrt(sum);
}

double Track::distance_from(std::span<const float> other) const {
  if (other.size() != width_) return std::numeric_limits<double>::infinity();
  double most = 0;
  for (size_t key = 0; key < size(); ++key) most = std::max(most, distance(value(key), other));
  return most;
}

bool Track::has_half_turns() const {
  for (size_t key = 1; is_rotation_ && !steps_ && key < size(); ++key) {
    if (is_half_turn(rotation_of(value(key - 1)), rotation_of(value(key)))) return true;
  }
  return false;
}

double Track::error_at(size_t key, size_t first, size_t last, std::vector<float>& between) const {
  const double share = steps_ ? 0 : (double{times_[key]} - times_[first]) / (double{times_[last]} - times_[first]);
  if (is_rotation_) {
    const dquat from = rotation_of(value(first));
    const dquat to = rotation_of(value(last));
    if (!steps_ && is_half_turn(from, to)) return std::numeric_limits<double>::infinity();
    const glm::quat turn(glm::slerp(from, to, share));
    between = {turn.x, turn.y, turn.z, turn.w};
  } else {
    for (size_t k = 0; k < width_; ++k)
      between[k] = static_cast<float>(std::lerp(double{value(first)[k]}, double{value(last)[k]}, share));
  }
  return distance(value(key), between);
}

Ids Track::needed_keys(double tolerance) const {
  std::vector<bool> is_needed(size());
  is_needed.front() = is_needed.back() = true;
  std::vector<float> between(width_);
  for (std::vector<std::pair<size_t, size_t>> pending = {{0, size() - 1}}; !pending.empty();) {
    const auto [first, last] = pending.back();
    pending.pop_back();
    std::pair<double, size_t> worst(tolerance, first);
    for (size_t key = first + 1; key < last && (!steps_ || worst.second == first); ++key) {
      if (const double error = error_at(key, first, last, between); error > worst.first) worst = {error, key};
    }
    if (worst.second == first) continue;
    const size_t margin = last - first > kLongStretch && !steps_ ? (last - first) / 8 : 0;
    const size_t split = std::clamp(worst.second, first + margin, last - margin);
    is_needed[split] = true;
    pending.insert(pending.end(), {{first, split}, {split, last}});
  }
  return ids_where(all_ids(size()), [&](Id key) { return is_needed[key]; });
}

gltf::Accessor Track::times_at(const Ids& keys) const {
  std::vector<float> times;
  std::ranges::transform(keys, std::back_inserter(times), [&](Id key) { return times_[key]; });
  return gltf::Accessor::over(Bytes::from(std::move(times)), {}, keys.size());
}

gltf::Accessor Track::values_at(const Ids& keys, double tolerance) const {
  if (is_rotation_ && tolerance > 2 * kErrorOfShorts) {
    std::vector<int16_t> shorts;
    for (const Id key : keys) {
      const dquat turn = rotation_of(value(key));
      for (const double part : {turn.x, turn.y, turn.z, turn.w})
        shorts.push_back(static_cast<int16_t>(std::lround(part * INT16_MAX)));
    }
    gltf::Accessor accessor =
        gltf::Accessor::over(Bytes::from(std::move(shorts)), {Component::i16, 4, 1, true}, keys.size());
    // Each number of bits takes a buffer view, so only even ones are used.
    accessor.filter_bits = static_cast<uint8_t>(
        std::clamp(2 * std::ceil(std::log2(kErrorOfFilter / (tolerance - kErrorOfShorts)) / 2), 10.0, 16.0));
    return accessor;
  }
  std::vector<float> values;
  for (const Id key : keys) std::ranges::copy(value(key), std::back_inserter(values));
  gltf::Accessor accessor = gltf::Accessor::over(Bytes::from(std::move(values)), {Component::f32, components_},
                                                 keys.size() * width_ / components_);
  const double step = (is_rotation_ ? 0.5 : 2) * tolerance / std::sqrt(static_cast<double>(width_));
  if (step > 0) accessor.step = std::exp2(2 * std::floor(std::log2(step) / 2));
  return accessor;
}

}  // namespace muster::optimizer
