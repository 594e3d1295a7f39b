// Prints the milliseconds that the library takes to optimize a model in memory, as a host calls it: with the host's
// allocator, and no start-up or files.

#include <algorithm>
#include <cstdio>

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/stopwatch.hpp"
#include "muster/optimize.hpp"

int main(int count, char** arguments) {
  try {
    if (count != 2) muster::fail("usage: muster-in-memory IN");
    const muster::Path input = std::filesystem::absolute(arguments[1]);
    const muster::Bytes model = muster::read_file(input);
    std::array<double, 5> times{};
    for (double& time : times) {
      muster::Stopwatch clock;
      muster::optimize(model.span(), {.root = input.parent_path()});
      time = clock.lap();
    }
    std::ranges::sort(times);
    std::printf("%.3f\n", times[times.size() / 2]);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
  }
}
