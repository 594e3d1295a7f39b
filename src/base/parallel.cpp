#include "base/parallel.hpp"

#include <oneapi/tbb/blocked_range.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>

namespace muster {

void parallel_ranges(size_t count, size_t grain, const std::function<void(size_t, size_t)>& body) {
  if (count <= grain) {
    if (count > 0) body(0, count);
    return;
  }
  std::mutex mutex;
  size_t failed_at = count;
  std::exception_ptr failure;
  const auto run = [&](const tbb::blocked_range<size_t>& range) {
    try {
      body(range.begin(), range.end());
    } catch (...) {
      const std::scoped_lock lock(mutex);
      if (range.begin() < failed_at) {
        failed_at = range.begin();
        failure = std::current_exception();
      }
    }
  };
  tbb::parallel_for(tbb::blocked_range<size_t>(0, count, grain), run);
  if (failure) std::rethrow_exception(failure);
}

void isolated(const std::function<void()>& body) { tbb::this_task_arena::isolate(body); }

void parallel_queue(size_t count, const std::function<void(size_t)>& body) {
  std::atomic<size_t> next = 0;
  parallel_for(std::min(count, static_cast<size_t>(tbb::this_task_arena::max_concurrency())), 1, [&](size_t) {
    try {
      for (size_t i = next++; i < count; i = next++) isolated([&] { body(i); });
    } catch (...) {
      next = count;
      throw;
    }
  });
}

void with_threads(unsigned threads, const std::function<void()>& body) {
  if (threads == 0) {
    body();
    return;
  }
  const auto cores = static_cast<unsigned>(tbb::info::default_concurrency());
  tbb::task_arena(static_cast<int>(std::min(threads, cores))).execute(body);
}

}  // namespace muster
