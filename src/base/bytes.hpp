#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <string_view>
#include <utility>

namespace muster {

using ByteSpan = std::span<const uint8_t>;

template <class T>
T load(const uint8_t* at) {
  T value;
  std::memcpy(&value, at, sizeof(T));
  return value;
}

template <class T>
void store(uint8_t* at, const T& value) {
  std::memcpy(at, &value, sizeof(T));
}

constexpr size_t round_up(size_t value, size_t step) { return (value + step - 1) / step * step; }

inline std::string_view as_text(ByteSpan bytes) { return {reinterpret_cast<const char*>(bytes.data()), bytes.size()}; }
inline ByteSpan as_bytes(std::string_view chars) {
  return {reinterpret_cast<const uint8_t*>(chars.data()), chars.size()};
}

/// Shared, immutable bytes. A slice keeps its source alive and copies nothing.
class Bytes {
 public:
  Bytes() = default;
  Bytes(std::shared_ptr<const uint8_t> data, size_t size) : data_(std::move(data)), size_(size) {}

  /// Takes over a vector or string.
  template <class Container>
  static Bytes from(Container items) {
    auto owner = std::make_shared<const Container>(std::move(items));
    const size_t size = owner->size() * sizeof(typename Container::value_type);
    return {{owner, reinterpret_cast<const uint8_t*>(owner->data())}, size};
  }

  /// Over memory that outlives every use.
  static Bytes borrow(ByteSpan bytes) { return {{std::shared_ptr<void>(), bytes.data()}, bytes.size()}; }

  const uint8_t* data() const { return data_.get(); }
  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  ByteSpan span() const { return {data(), size_}; }
  Bytes slice(size_t offset, size_t size) const { return {{data_, data() + offset}, size}; }

 private:
  std::shared_ptr<const uint8_t> data_;
  size_t size_ = 0;
};

/// Uninitialized memory that is filled once and then shared as Bytes.
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(size_t size) : data_(new uint8_t[size]), size_(size) {}

  static Buffer zeroed(size_t size) {
    Buffer buffer(size);
    std::memset(buffer.data(), 0, size);
    return buffer;
  }

  uint8_t* data() const { return data_.get(); }
  size_t size() const { return size_; }
  Bytes share() const { return {{data_, data_.get()}, size_}; }

 private:
  std::shared_ptr<uint8_t[]> data_;
  size_t size_ = 0;
};

}  // namespace muster
