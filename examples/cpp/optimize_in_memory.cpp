// Reads a model from stdin and writes the optimized one to stdout, as a server would between a request and its reply.
//   optimize-in-memory < town.glb > town.fast.glb

#include <iostream>
#include <iterator>
#include <muster/optimize.hpp>

int main() {
  try {
    const std::vector<uint8_t> model(std::istreambuf_iterator<char>(std::cin), {});
    muster::Options options;
    options.keep = {"door_*"};
    const auto [bytes, report] = muster::optimize(model, options);
    std::cout.write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes));
    std::cerr << report.before.draws << " draws became " << report.after.draws << '\n';
    for (const muster::DrawReason& reason : report.reasons)
      std::cerr << "  " << reason.draws << ": " << reason.cause << '\n';
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 2;
  }
}
