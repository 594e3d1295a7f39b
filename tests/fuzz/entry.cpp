// libFuzzer's entry points. MUSTER_FUZZ_TARGET names the target.

#include <algorithm>
#include <cstdlib>
#include <map>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "mutate.hpp"
#include "targets.hpp"

namespace {

using Target = void (*)(muster::ByteSpan);

Target chosen_target() {
  const std::map<std::string_view, Target> targets = {{"model", muster::fuzz::model},
                                                      {"tile", muster::fuzz::tile},
                                                      {"character", muster::fuzz::character},
                                                      {"ktx2", muster::fuzz::ktx2}};
  const char* name = std::getenv("MUSTER_FUZZ_TARGET");
  if (name == nullptr || !targets.contains(name))
    muster::fail("set MUSTER_FUZZ_TARGET to model, tile, character or ktx2");
  return targets.at(name);
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t room);

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t room, unsigned seed) {
  if (seed % 3 == 0) return LLVMFuzzerMutate(data, size, room);
  try {
    const muster::Bytes changed = muster::fuzz::mutate_json({data, size}, seed);
    if (changed.size() > room) return size;
    std::memmove(data, changed.data(), changed.size());
    return changed.size();
  } catch (const muster::Error&) {
    return LLVMFuzzerMutate(data, size, room);
  }
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const Target target = chosen_target();
  try {
    muster::with_threads(1, [&] { target({data, size}); });
  } catch (const muster::Error&) {
    return -1;  // a right answer, but one that is kept would draw the search away from the code behind the parser
  }
  return 0;
}
// NOLINTEND(readability-identifier-naming)
