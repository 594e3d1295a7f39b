// Vectors that hold one block in each lane. No lane reads another, and nothing is fused or approximated, so every
// instruction set gives the same result. Highway includes this once for each.

#if defined(MUSTER_KTX2_LANES) == defined(HWY_TARGET_TOGGLE)
#ifdef MUSTER_KTX2_LANES
#undef MUSTER_KTX2_LANES
#else
#define MUSTER_KTX2_LANES
#endif

#include <hwy/highway.h>

#include "image/ktx2/blocks.hpp"

HWY_BEFORE_NAMESPACE();
namespace muster::image::ktx2::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using FloatTag = hn::CappedTag<float, 16>;
using IntTag = hn::RebindToSigned<FloatTag>;
using Floats = hn::Vec<FloatTag>;
using Ints = hn::Vec<IntTag>;
using Mask = hn::Mask<FloatTag>;
inline constexpr size_t kLanes = hn::MaxLanes(FloatTag());

template <size_t N>
using Vector = std::array<Floats, N>;
/// One channel of each texel.
using Plane = Vector<16>;

HWY_INLINE Floats all(float value) { return hn::Set(FloatTag(), value); }
HWY_INLINE Floats all(int value) { return all(static_cast<float>(value)); }
HWY_INLINE Floats square(Floats value) { return value * value; }
HWY_INLINE Floats clamped(Floats value, float low, float high) { return hn::Clamp(value, all(low), all(high)); }
HWY_INLINE Floats look_up(const float* table, Floats index) {
  return hn::GatherIndex(FloatTag(), table, hn::NearestInt(index));
}

template <size_t N>
HWY_INLINE Floats dot(const Vector<N>& a, const Vector<N>& b) {
  Floats sum = a[0] * b[0];
  for (size_t k = 1; k < N; ++k) sum = sum + a[k] * b[k];
  return sum;
}

/// For scalar code to read.
HWY_INLINE std::array<float, kLanes> lanes_of(Floats values) {
  std::array<float, kLanes> lanes;
  hn::StoreU(values, FloatTag(), lanes.data());
  return lanes;
}

/// Red, green, blue and alpha. Lanes past the last block repeat it.
HWY_INLINE std::array<Plane, 4> planes_of(std::span<const Block> blocks) {
  const IntTag ints;
  const Ints starts = hn::ShiftLeft<4>(
      hn::Min(hn::Iota(ints, 0), hn::Set(ints, static_cast<int32_t>(std::min(blocks.size(), kLanes) - 1))));
  std::array<Plane, 4> planes;
  for (size_t i = 0; i < 16; ++i) {
    Ints texels = hn::GatherIndex(ints, reinterpret_cast<const int32_t*>(blocks.data()) + i, starts);
    for (Plane& plane : planes) {
      plane[i] = hn::ConvertTo(FloatTag(), hn::And(texels, hn::Set(ints, 255)));
      texels = hn::ShiftRight<8>(texels);
    }
  }
  return planes;
}

HWY_INLINE Floats lowest_of(const Plane& plane) {
  Floats lowest = plane[0];
  for (const Floats& value : plane) lowest = hn::Min(lowest, value);
  return lowest;
}

HWY_INLINE Floats highest_of(const Plane& plane) {
  Floats highest = plane[0];
  for (const Floats& value : plane) highest = hn::Max(highest, value);
  return highest;
}

HWY_INLINE Floats sum_of(const Plane& plane) {
  Floats sum = all(0);
  for (const Floats& value : plane) sum = sum + value;
  return sum;
}

/// Green counts twice, as it does in every error that ETC is fitted by.
HWY_INLINE Floats luma_of(Floats red, Floats green, Floats blue) { return (red + green + green + blue) * all(0.25F); }

}  // namespace muster::image::ktx2::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
