#include "image/curve.hpp"

#include "image/image.hpp"

namespace muster::image {

const Curve& Curve::of(bool is_srgb) {
  static const Curve srgb(true);
  static const Curve linear(false);
  return is_srgb ? srgb : linear;
}

Curve::Curve(bool is_srgb) {
  for (size_t i = 0; i < to_linear_.size(); ++i) {
    const float value = static_cast<float>(i) / 255;
    to_linear_[i] = is_srgb ? srgb_to_linear(value) : value;
  }
  for (size_t i = 0; i < to_byte_.size(); ++i) {
    const float value = static_cast<float>(i) / kLevels;
    to_byte_[i] = static_cast<uint8_t>(std::lround(255 * (is_srgb ? linear_to_srgb(value) : value)));
  }
}

}  // namespace muster::image
