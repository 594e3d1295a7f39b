#pragma once

#include <chrono>

namespace muster {

class Stopwatch {
 public:
  /// Milliseconds since the last lap, or since construction.
  double lap() {
    const auto start = start_;
    start_ = std::chrono::steady_clock::now();
    return std::chrono::duration<double, std::milli>(start_ - start).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace muster
