#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "base/bytes.hpp"
#include "base/hash.hpp"
#include "base/math.hpp"

namespace muster {

// Both are numbered as in OpenGL and glTF.
enum class Mode : uint8_t { points, lines, line_loop, line_strip, triangles, triangle_strip, triangle_fan };
enum class Component : uint16_t { i8 = 5120, u8 = 5121, i16 = 5122, u16 = 5123, u32 = 5125, f32 = 5126 };

/// Calls `body` with a zero of the component's C++ type.
template <class Body>
decltype(auto) with_type(Component component, const Body& body) {
  switch (component) {
    case Component::i8: return body(int8_t{});
    case Component::u8: return body(uint8_t{});
    case Component::i16: return body(int16_t{});
    case Component::u16: return body(uint16_t{});
    case Component::u32: return body(uint32_t{});
    case Component::f32: break;
  }
  return body(float{});
}

inline size_t size_of(Component component) {
  return with_type(component, [](auto zero) { return sizeof(zero); });
}

/// How one element of a stream is stored.
struct Format {
  Component component = Component::f32;
  uint8_t width = 1;  ///< components in a vector, or in one column of a matrix
  uint8_t columns = 1;
  bool normalized = false;

  bool operator==(const Format&) const = default;
  Hash hash() const { return hash_of(component, width, columns, normalized); }
  size_t size() const {
    const size_t column = width * size_of(component);
    return columns == 1 ? column : columns * round_up(column, 4);
  }
  /// The distance between neighbouring values; 0 for floats.
  double step() const;
};

/// One at a time: a copy of three at once goes through the stack, and stalls when it is read back.
template <int N>
glm::vec<N, float> load_floats(const uint8_t* at) {
  return [&]<size_t... K>(std::index_sequence<K...>) {
    return glm::vec<N, float>(load<float>(at + sizeof(float) * K)...);
  }(std::make_index_sequence<N>());
}

/// A strided view of vectors, read as floats whatever their storage.
struct Stream {
  const uint8_t* data = nullptr;
  uint32_t count = 0;
  uint32_t stride = 0;
  Format format;

  explicit operator bool() const { return data != nullptr; }
  const uint8_t* at(size_t i) const { return data + i * stride; }

  /// Missing components read as 0, and a missing fourth as 1.
  template <int N>
  glm::vec<N, float> get(size_t i) const {
    if (format.component == Component::f32 && format.width >= N) return load_floats<N>(at(i));
    return glm::vec<N, float>(convert(i));
  }

  /// Calls `body` with a function like `get`. For floats it makes no call, so a tight loop keeps its registers.
  template <int N, class Body>
  decltype(auto) with_reader(const Body& body) const {
    if (format.component != Component::f32 || format.width < N) return body([this](size_t i) { return get<N>(i); });
    return body([first = data, step = size_t{stride}](size_t i) { return load_floats<N>(first + i * step); });
  }

  uint32_t index(size_t i) const {
    if (format.component == Component::u16) return load<uint16_t>(at(i));
    return format.component == Component::u8 ? *at(i) : load<uint32_t>(at(i));
  }

  vec4 convert(size_t i) const;
  /// Of the format and the values, whatever the stride.
  Hash hash() const;
};

/// Writes the first `format.width` components of `value`, rounding and clamping for integer formats.
void store_element(uint8_t* at, Format format, const vec4& value);

}  // namespace muster
