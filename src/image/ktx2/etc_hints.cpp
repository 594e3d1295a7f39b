#include "image/ktx2/etc_hints.hpp"

#include "image/ktx2/etc1s.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "image/ktx2/etc_hints.cpp"
#include <hwy/foreach_target.h>  // includes this file again for each instruction set

#include "image/ktx2/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace muster::image::ktx2::HWY_NAMESPACE {
namespace {

/// The half that a texel is in: ETC splits a block into left and right, or if it is flipped, top and bottom.
constexpr size_t half_of(size_t texel, size_t flip) { return (flip == 0 ? texel % 4 : texel / 4) / 2; }

struct Split {
  Floats error;
  Floats is_differential;
  std::array<Floats, 2> intensities;
};

/// With the base colours that a transcoder will work out.
Split try_split(const std::array<Plane, 4>& planes, const Plane& luma, size_t flip) {
  std::array<std::array<Floats, 3>, 2> bases;
  Floats fits = all(1);
  for (size_t k = 0; k < 3; ++k) {
    bases[0][k] = bases[1][k] = all(0);
    for (size_t i = 0; i < 16; ++i) bases[half_of(i, flip)][k] = bases[half_of(i, flip)][k] + planes[k][i];
    const Floats step = hn::Round(bases[1][k] * all(31.0F / 2040)) - hn::Round(bases[0][k] * all(31.0F / 2040));
    fits = hn::IfThenElseZero(clamped(step, -4, 3) == step, fits);
  }
  Split split{all(0), fits, {}};
  const Floats limit = all(15) + all(16) * fits;
  for (size_t half = 0; half < 2; ++half) {
    std::array<Floats, 3>& base = bases[half];
    // Even with no bias, it moves a base off either end of the range.
    for (Floats& value : base)
      value = hn::Clamp(hn::Round(value * limit * all(1.0F / 2040)), all(1), limit - all(1)) * (all(255) / limit);
    const Floats base_luma = luma_of(base[0], base[1], base[2]);
    std::array<Floats, 8> offsets;
    for (size_t i = 0, count = 0; i < 16; ++i) {
      if (half_of(i, flip) != half) continue;
      const Floats offset = luma[i] - base_luma;
      offsets[count++] = hn::Abs(offset);
      split.error =
          split.error + luma_of(square(planes[0][i] - base[0] - offset), square(planes[1][i] - base[1] - offset),
                                square(planes[2][i] - base[2] - offset));
    }
    Floats least = all(1e30F);
    for (int intensity = 0; const auto& [small, large] : kModifiers) {
      Floats error = all(0);
      for (const Floats& offset : offsets)
        error = error + square(hn::Abs(offset - all(static_cast<float>(small + large) / 2)) -
                               all(static_cast<float>(large - small) / 2));
      split.intensities[half] = hn::IfThenElse(error < least, all(intensity++), split.intensities[half]);
      least = hn::Min(least, error);
    }
    split.error = split.error + least;
  }
  return split;
}

void find_hints(std::span<const Block> blocks, EtcHints* out) {
  // Of EAC: the table with the most even steps, the span of those, and the table for a span of a few levels.
  constexpr uint8_t kEvenTable = 14;
  constexpr float kEvenSpan = 17;
  constexpr float kFineSpan = 5;
  for (size_t first = 0; first < blocks.size(); first += kLanes) {
    const std::array<Plane, 4> planes = planes_of(blocks.subspan(first));
    Plane luma;
    for (size_t i = 0; i < 16; ++i) luma[i] = luma_of(planes[0][i], planes[1][i], planes[2][i]);
    const std::array splits = {try_split(planes, luma, 0), try_split(planes, luma, 1)};
    const Mask flips = splits[1].error < splits[0].error;
    const auto chosen = [&](Floats upright, Floats flipped)
                            HWY_ATTR { return lanes_of(hn::IfThenElse(flips, flipped, upright)); };
    const std::array fields = {chosen(all(0), all(1)), chosen(splits[0].is_differential, splits[1].is_differential),
                               chosen(splits[0].intensities[0], splits[1].intensities[0]),
                               chosen(splits[0].intensities[1], splits[1].intensities[1])};
    const auto spans = lanes_of(highest_of(planes[3]) - lowest_of(planes[3]));
    for (size_t lane = 0; lane < std::min(kLanes, blocks.size() - first); ++lane) {
      const auto field = [&](size_t k) { return static_cast<uint8_t>(fields[k][lane]); };
      EtcHints& hints = out[first + lane] = {field(0), field(1), {field(2), field(3)}};
      if (spans[lane] <= kFineSpan) continue;
      hints.alpha_table = kEvenTable;
      hints.alpha_multiplier = static_cast<uint8_t>(std::min(spans[lane] / kEvenSpan + 0.8F, 15.0F));
    }
  }
}

}  // namespace
}  // namespace muster::image::ktx2::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace muster::image::ktx2 {

HWY_EXPORT(find_hints);

void find_etc_hints(std::span<const Block> blocks, EtcHints* out) { HWY_DYNAMIC_DISPATCH(find_hints)(blocks, out); }

}  // namespace muster::image::ktx2
#endif
