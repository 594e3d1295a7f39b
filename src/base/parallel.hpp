#pragma once

#include <cstddef>
#include <functional>

namespace muster {

/// Calls `body(begin, end)` over [0, count) on all allowed threads. If several calls throw, the error of the lowest
/// range wins, so a message does not depend on the thread count.
void parallel_ranges(size_t count, size_t grain, const std::function<void(size_t, size_t)>& body);

/// `grain` is the fewest items worth handing to another thread.
template <class Body>
void parallel_for(size_t count, size_t grain, const Body& body) {
  parallel_ranges(count, grain, [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) body(i);
  });
}

/// While `body` waits for its own loops, its thread takes no work from other loops: so it may hold a lock.
void isolated(const std::function<void()>& body);

/// For long items of uneven size: each thread takes the next in order, and has only one in memory at a time. After an
/// error, no more are started.
void parallel_queue(size_t count, const std::function<void(size_t)>& body);

template <class First, class Second>
void in_parallel(const First& first, const Second& second) {
  parallel_for(2, 1, [&](size_t i) {
    if (i == 0) {
      first();
    } else {
      second();
    }
  });
}

/// Runs `body` with its parallel loops limited to `threads`; 0 leaves the limit as it is.
void with_threads(unsigned threads, const std::function<void()>& body);

}  // namespace muster
