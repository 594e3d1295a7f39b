#include "base/stream.hpp"

#include <cmath>
#include <vector>

namespace muster {

double Format::step() const {
  if (component == Component::f32) return 0;
  if (!normalized) return 1;
  return with_type(component, [](auto zero) { return 1.0 / std::numeric_limits<decltype(zero)>::max(); });
}

vec4 Stream::convert(size_t i) const {
  vec4 value(0, 0, 0, 1);
  with_type(format.component, [&]<class T>(T) {
    for (int k = 0; k < std::min<int>(format.width, 4); ++k) {
      value[k] = static_cast<float>(load<T>(at(i) + k * sizeof(T)));
      if (std::is_integral_v<T> && format.normalized) {
        value[k] = std::max(value[k] / static_cast<float>(std::numeric_limits<T>::max()), -1.0F);
      }
    }
  });
  return value;
}

Hash Stream::hash() const {
  const size_t size = format.size();
  if (stride == size) return hash_bytes({data, size * count}, format.hash());
  std::vector<uint8_t> packed(size * count);
  for (size_t i = 0; i < count; ++i) std::memcpy(&packed[i * size], at(i), size);
  return hash_bytes(packed, format.hash());
}

void store_element(uint8_t* at, Format format, const vec4& value) {
  with_type(format.component, [&]<class T>(T) {
    for (int k = 0; k < format.width; ++k) {
      if constexpr (std::is_integral_v<T>) {
        constexpr double kTop = std::numeric_limits<T>::max();
        constexpr double kBottom = std::numeric_limits<T>::lowest();
        const double number = std::isnan(value[k]) ? 0 : format.normalized ? value[k] * kTop : value[k];
        store(at + k * sizeof(T), static_cast<T>(std::floor(std::clamp(number, kBottom, kTop) + 0.5)));
      } else {
        store(at + k * sizeof(T), value[k]);
      }
    }
  });
}

}  // namespace muster
