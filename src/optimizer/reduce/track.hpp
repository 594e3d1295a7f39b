#pragma once

#include <optional>
#include <span>

#include "gltf/document.hpp"

namespace muster::optimizer {

/// The keys of a sampler that steps, or interpolates linearly.
class Track {
 public:
  /// Nothing for a spline, or for keys that are not sound.
  static std::optional<Track> read(const gltf::Document& document, const Json& sampler, bool is_rotation);

  size_t size() const { return times_.size(); }
  float end() const { return times_.back(); }
  /// How far its keys get from a value; for rotations, in radians.
  double distance_from(std::span<const float> other) const;
  std::span<const float> value(size_t key) const { return std::span(values_).subspan(key * width_, width_); }

  /// Whether two keys are so near half a turn apart that rounding could send it the other way round.
  bool has_half_turns() const;

  /// The keys that keep it within `tolerance` (Douglas and Peucker 1973).
  Ids needed_keys(double tolerance) const;
  gltf::Accessor times_at(const Ids& keys) const;
  /// In as few bits as keep each within `tolerance`.
  gltf::Accessor values_at(const Ids& keys, double tolerance) const;

 private:
  double distance(std::span<const float> a, std::span<const float> b) const;
  /// At a key, if there were none between `first` and `last`. `between` is room to work in.
  double error_at(size_t key, size_t first, size_t last, std::vector<float>& between) const;

  std::vector<float> times_;
  std::vector<float> values_;
  size_t width_ = 0;
  uint8_t components_ = 0;  ///< of the accessor; morph weights are many scalars for each key
  bool is_rotation_ = false;
  bool steps_ = false;
};

}  // namespace muster::optimizer
