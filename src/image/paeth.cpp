#include "image/paeth.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "image/paeth.cpp"
#include <hwy/foreach_target.h>  // includes this file again for each instruction set
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace muster::image::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <class Vector>
HWY_INLINE Vector residue(Vector value, Vector left, Vector up, Vector corner) {
  const auto to_left = hn::AbsDiff(up, corner);
  const auto to_up = hn::AbsDiff(left, corner);
  // The two differences add where they have one sign, and the corner then cannot be the nearest.
  const auto are_opposed = hn::Xor(hn::Gt(up, corner), hn::Gt(left, corner));
  const auto to_corner = hn::IfThenElse(are_opposed, hn::AbsDiff(to_left, to_up), hn::SaturatedAdd(to_left, to_up));
  const auto other = hn::IfThenElse(hn::Gt(to_up, to_corner), corner, up);
  return hn::Sub(value, hn::IfThenElse(hn::Gt(to_left, hn::Min(to_up, to_corner)), other, left));
}

void filter_row(const uint8_t* row, const uint8_t* above, size_t width, size_t channels, uint8_t* out) {
  const hn::CappedTag<uint8_t, 64> bytes;
  const size_t lanes = hn::Lanes(bytes);
  for (size_t k = 0; k < channels; ++k) *out++ = static_cast<uint8_t>(row[k] - above[k]);
  HWY_ALIGN uint8_t filtered[4 * 64];
  for (size_t first = 4; first < 4 * width; first += 4 * lanes, out += channels * lanes) {
    for (size_t part = 0, i = first; part < 4; ++part, i += lanes) {
      const size_t count = i < 4 * width ? 4 * width - i : 0;
      const auto load = [&](const uint8_t* line, size_t back)
                            HWY_ATTR { return hn::LoadN(bytes, line + (count > 0 ? i - back : 0), count); };
      hn::StoreU(residue(load(row, 0), load(row, 4), load(above, 0), load(above, 4)), bytes,
                 (channels == 4 ? out : filtered) + part * lanes);
    }
    if (channels == 4) continue;
    hn::Vec<decltype(bytes)> red, green, blue, alpha;
    hn::LoadInterleaved4(bytes, filtered, red, green, blue, alpha);
    hn::StoreInterleaved3(red, green, blue, bytes, out);
  }
}

}  // namespace
}  // namespace muster::image::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace muster::image {

HWY_EXPORT(filter_row);

void filter_paeth(const uint8_t* row, const uint8_t* above, size_t width, size_t channels, uint8_t* out) {
  HWY_DYNAMIC_DISPATCH(filter_row)(row, above, width, channels, out);
}

}  // namespace muster::image
#endif
