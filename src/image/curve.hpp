#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

namespace muster::image {

/// Conversions between bytes and linear values.
class Curve {
 public:
  static const Curve& of(bool is_srgb);

  float decode(uint8_t byte) const { return to_linear_[byte]; }
  uint8_t encode(float value) const {
    return to_byte_[static_cast<size_t>(std::lrint(std::clamp(value, 0.0F, 1.0F) * kLevels))];
  }

 private:
  static constexpr size_t kLevels = 1 << 14;

  explicit Curve(bool is_srgb);

  std::array<float, 256> to_linear_{};
  std::array<uint8_t, kLevels + 1> to_byte_{};
};

}  // namespace muster::image
