#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <mutex>

namespace muster::optimizer {

/// Adds up the texels that a model's encoders have done. Thread-safe.
class TexelProgress {
 public:
  using Listener = std::function<void(size_t done, size_t total)>;

  explicit TexelProgress(Listener listener) : listener_(std::move(listener)) {}

  void expect(size_t texels) {
    const std::scoped_lock lock(mutex_);
    total_ += texels;
  }

  void advance(double texels) {
    const std::scoped_lock lock(mutex_);
    done_ += texels;
    if (listener_ && texels > 0) listener_(std::min(static_cast<size_t>(std::llround(done_)), total_), total_);
  }

 private:
  Listener listener_;
  std::mutex mutex_;
  double done_ = 0;
  size_t total_ = 0;
};

}  // namespace muster::optimizer
