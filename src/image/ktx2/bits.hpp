#pragma once

// Streams of bits, the lowest of each byte first.

#include <vector>

#include "base/bytes.hpp"

namespace muster::image::ktx2 {

inline void append_bytes(std::vector<uint8_t>& out, ByteSpan bytes) {
  out.insert(out.end(), bytes.begin(), bytes.end());
}

template <class T>
void append_value(std::vector<uint8_t>& out, const T& value) {
  out.resize(out.size() + sizeof(T));
  store(&out[out.size() - sizeof(T)], value);
}

/// Past the end it reads zeros, as the reference transcoder does.
class BitReader {
 public:
  explicit BitReader(ByteSpan bytes) : bytes_(bytes) {}

  /// Up to 32.
  uint32_t peek(unsigned count) const {
    const size_t at = position_ / 8;
    uint64_t word = 0;
    if (at + 8 <= bytes_.size()) {
      word = load<uint64_t>(&bytes_[at]);
    } else if (at < bytes_.size()) {
      std::memcpy(&word, &bytes_[at], bytes_.size() - at);
    }
    return static_cast<uint32_t>(word >> position_ % 8 & ((uint64_t{1} << count) - 1));
  }
  void skip(unsigned count) { position_ += count; }
  uint32_t read(unsigned count) {
    const uint32_t value = peek(count);
    skip(count);
    return value;
  }
  bool is_past_end() const { return position_ > 8 * bytes_.size(); }

 private:
  ByteSpan bytes_;
  size_t position_ = 0;
};

class BitWriter {
 public:
  /// Up to 32.
  void write(uint32_t value, unsigned count) {
    pending_ |= uint64_t{value} << count_;
    count_ += count;
    if (count_ < 32) return;
    append_value(bytes_, static_cast<uint32_t>(pending_));
    pending_ >>= 32;
    count_ -= 32;
  }
  std::vector<uint8_t> finish() {
    for (unsigned done = 0; done < count_; done += 8) bytes_.push_back(static_cast<uint8_t>(pending_ >> done));
    return std::move(bytes_);
  }

 private:
  std::vector<uint8_t> bytes_;
  uint64_t pending_ = 0;
  unsigned count_ = 0;
};

}  // namespace muster::image::ktx2
