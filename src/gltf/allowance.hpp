#pragma once

#include <atomic>
#include <cstddef>

#include "base/error.hpp"

namespace muster::gltf {

/// Caps what compressed and sparse data may unpack to, so that a small file cannot exhaust memory.
class Allowance {
 public:
  explicit Allowance(size_t source_bytes) : limit_((size_t{512} << 20) + 256 * source_bytes) {}

  void spend(size_t bytes) {
    if (spent_.fetch_add(bytes) + bytes > limit_) {
      fail("the data unpacks to more than the limit of 512 MiB plus 256 times the file's size");
    }
  }

 private:
  size_t limit_;
  std::atomic<size_t> spent_ = 0;
};

}  // namespace muster::gltf
