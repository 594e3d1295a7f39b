#include "image/ktx2/endpoint_fit.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "image/ktx2/endpoint_fit.cpp"
#include <hwy/foreach_target.h>  // includes this file again for each instruction set

#include "image/ktx2/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace muster::image::ktx2::HWY_NAMESPACE {
namespace {

constexpr auto kOffsets = [] {
  std::array<std::array<float, kModifiers.size()>, 2> sizes{};
  for (size_t i = 0; i < 2 * kModifiers.size(); ++i) sizes[i % 2][i / 2] = static_cast<float>(kModifiers[i / 2][i % 2]);
  return sizes;
}();

constexpr float kLeastReachToClamp = 12;

using Colour = Vector<3>;

class Search {
 public:
  explicit Search(std::span<const Block> blocks) : planes_(planes_of(blocks)) {
    Colour means;
    for (size_t k = 0; k < 3; ++k) means[k] = sum_of(planes_[k]) * all(1.0F / 16);
    Plane luma;
    for (size_t i = 0; i < 16; ++i) {
      luma[i] = luma_of(planes_[0][i], planes_[1][i], planes_[2][i]);
      energy_ = energy_ + luma_of(square(planes_[0][i]), square(planes_[1][i]), square(planes_[2][i]));
    }
    const Floats reach = (highest_of(luma) - lowest_of(luma)) * all(0.5F);
    const Floats to_middle = lowest_of(luma) + reach - sum_of(luma) * all(1.0F / 16);
    Floats covering = all(0);
    for (const auto& sizes : kModifiers) covering = covering + hn::IfThenElseZero(reach > all(sizes[1]), all(1));
    for (const int step : {-1, 0}) {
      for (const Floats& shift : {all(0), to_middle}) offer(shifted(means, shift), covering + all(step));
    }
    offer(shifted(means, to_middle), covering + all(1));
    // Next to black or white, a wide palette can clamp one side, and give the other its own hue.
    const Mask is_wide = reach > all(kLeastReachToClamp);
    const Floats middle = lowest_of(luma) + reach;
    for (const float side : {1.0F, -1.0F}) {
      if (hn::AllFalse(FloatTag(), is_wide)) break;
      Plane members;
      for (size_t i = 0; i < 16; ++i) members[i] = hn::IfThenElseZero((luma[i] - middle) * all(side) >= all(0), all(1));
      Colour mean;
      for (size_t k = 0; k < 3; ++k) mean[k] = dot(planes_[k], members) / sum_of(members);
      for (const int step : {1, 2}) {
        const Floats intensity = hn::Min(covering + all(step), all(7));
        offer(shifted(mean, look_up(kOffsets[0].data(), intensity) * all(-side)), intensity, is_wide);
      }
    }
    polish();
  }

  Floats key() const { return key_; }
  Floats error() const { return all(4) * (least_ + energy_); }

 private:
  static Colour shifted(const Colour& colour, Floats grey) {
    return {colour[0] + grey, colour[1] + grey, colour[2] + grey};
  }

  void polish() {
    offer(refitted(), intensity_);
    const Colour best = wanted_;
    for (const float way : {-3.0F, 3.0F}) offer(shifted(best, all(way)), intensity_);
  }

  /// The base that suits the texels at their present levels. Those that are rightly clamped have no say.
  Colour refitted() const {
    Colour base;
    for (size_t k = 0; k < 3; ++k) {
      Floats sum = wanted_[k] * all(0.01F);
      Floats count = all(0.01F);
      for (size_t i = 0; i < 16; ++i) {
        const Floats value = wanted_[k] + offsets_[i];
        const Mask counts = clamped(value, 0, 255) == value;
        sum = sum + hn::IfThenElseZero(counts, planes_[k][i] - offsets_[i]);
        count = count + hn::IfThenElseZero(counts, all(1));
      }
      base[k] = sum / count;
    }
    return base;
  }

  /// Tries the base that is nearest to a colour.
  void offer(const Colour& wanted, Floats intensity, Mask lanes = hn::FirstN(FloatTag(), kLanes)) {
    intensity = clamped(intensity, 0, 7);
    const std::array sizes = {look_up(kOffsets[0].data(), intensity), look_up(kOffsets[1].data(), intensity)};
    Colour base;
    Floats key = all(0);
    for (size_t k = 0; k < 3; ++k) {
      const Floats stored = hn::Round(clamped(wanted[k] * all(31.0F / 255), 0, 31));
      base[k] = hn::Floor(stored * all(8.25F));
      key = key * all(32) + stored;
    }
    Plane nearest;
    Plane offsets{};
    nearest.fill(all(1e30F));
    for (const Floats& offset : {hn::Neg(sizes[1]), hn::Neg(sizes[0]), sizes[0], sizes[1]}) {
      // The texel's own square is the same for all, and is left out.
      const Floats red = clamped(base[0] + offset, 0, 255);
      const Floats green = clamped(base[1] + offset, 0, 255);
      const Floats blue = clamped(base[2] + offset, 0, 255);
      const Floats own = luma_of(square(red), square(green), square(blue));
      const Floats half_red = red * all(0.5F);
      const Floats half_blue = blue * all(0.5F);
      for (size_t i = 0; i < 16; ++i) {
        const Floats error = own - (half_red * planes_[0][i] + green * planes_[1][i] + half_blue * planes_[2][i]);
        offsets[i] = hn::IfThenElse(error < nearest[i], offset, offsets[i]);
        nearest[i] = hn::Min(nearest[i], error);
      }
    }
    const Floats error = sum_of(nearest);
    const Mask wins = hn::And(lanes, error < least_);
    least_ = hn::IfThenElse(wins, error, least_);
    key_ = hn::IfThenElse(wins, key * all(8) + intensity, key_);
    for (size_t k = 0; k < 3; ++k) wanted_[k] = hn::IfThenElse(wins, wanted[k], wanted_[k]);
    for (size_t i = 0; i < 16; ++i) offsets_[i] = hn::IfThenElse(wins, offsets[i], offsets_[i]);
    intensity_ = hn::IfThenElse(wins, intensity, intensity_);
  }

  std::array<Plane, 4> planes_;
  Floats energy_ = all(0);
  Floats least_ = all(1e30F);
  Floats key_ = all(0);
  Colour wanted_{};
  Plane offsets_{};  ///< by texel
  Floats intensity_ = all(0);
};

void fit_blocks(std::span<const Block> blocks, EndpointFit* out) {
  for (size_t first = 0; first < blocks.size(); first += kLanes) {
    const Search search(blocks.subspan(first));
    const auto keys = lanes_of(search.key());
    const auto errors = lanes_of(search.error());
    for (size_t i = first; i < std::min(first + kLanes, blocks.size()); ++i) {
      out[i] = {is_solid(blocks[i]) ? fit_solid(blocks[i][0]).first.key() : static_cast<uint32_t>(keys[i - first]),
                errors[i - first]};
    }
  }
}

}  // namespace
}  // namespace muster::image::ktx2::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace muster::image::ktx2 {

HWY_EXPORT(fit_blocks);

void fit_endpoints(std::span<const Block> blocks, EndpointFit* out) { HWY_DYNAMIC_DISPATCH(fit_blocks)(blocks, out); }

}  // namespace muster::image::ktx2
#endif
