#include "image/resize.hpp"

#include <cassert>

#include "base/parallel.hpp"
#include "image/curve.hpp"

namespace muster::image {
namespace {

using Histogram = std::array<double, 256>;

// Lets texels that are all transparent keep their mean colour, which filtering shows.
constexpr float kLeastWeight = 1.0F / 1024;

constexpr size_t kNearAlphas = 24;
constexpr double kMostUndecided = 0.1;

/// The texels from `low` up to `high`.
struct Window {
  ivec2 low;
  ivec2 high;

  bool is_empty() const { return smallest(high - low) <= 0; }
};

ivec2 size_of(const Pixels& pixels) { return {pixels.width, pixels.height}; }
Window whole(const Pixels& pixels) { return {ivec2(0), size_of(pixels)}; }

/// Along one axis, the source texels under each new one.
struct Taps {
  Taps(int axis, const Pixels& source, const Window& from, const Pixels& result, const Window& to) {
    const double ratio = static_cast<double>(size_of(source)[axis]) / size_of(result)[axis];
    for (int index = to.low[axis]; index < to.high[axis]; ++index) {
      const double begin = std::clamp<double>(index * ratio, from.low[axis], from.high[axis] - 0.5);
      const double end = std::clamp<double>((index + 1) * ratio, begin + 1e-3, from.high[axis]);
      for (auto texel = static_cast<int>(begin); texel < end; ++texel)
        all.emplace_back(
            texel - from.low[axis],
            static_cast<float>((std::min<double>(texel + 1, end) - std::max<double>(texel, begin)) / (end - begin)));
      ends.push_back(all.size());
    }
  }

  std::span<const std::pair<int, float>> of(size_t index) const {
    return std::span(all).subspan(ends[index], ends[index + 1] - ends[index]);
  }
  size_t size() const { return ends.size() - 1; }

  std::vector<std::pair<int, float>> all;  ///< each a texel of the window, and its share
  std::vector<size_t> ends{0};
};

/// Turns the mean of weighted texels into bytes.
void store_mean(const vec4& mean, const Averaging& averaging, const Curve& curve, uint8_t* out) {
  vec3 value = averaging.has_opacity ? vec3(mean) / (mean.a + kLeastWeight) : vec3(mean);
  if (averaging.is_normal_map) value = normalize_or_zero(value - 0.5F) / 2.0F + 0.5F;
  store(out, std::array{curve.encode(value.r), curve.encode(value.g), curve.encode(value.b),
                        static_cast<uint8_t>(std::lrint(mean.a * 255))});
}

/// Fills `to` from the same place in the source, reading nothing outside `from`.
void resample(const Pixels& source, const Window& from, const Pixels& result, const Window& to,
              const Averaging& averaging) {
  const Curve& curve = Curve::of(averaging.is_srgb);
  // By alpha: what a texel's colour counts for, and the alpha itself.
  std::array<vec4, 256> weights{};
  for (size_t i = 0; i < weights.size(); ++i) {
    const float alpha = static_cast<float>(i) / 255;
    weights[i] = {vec3(averaging.has_opacity ? alpha + kLeastWeight : 1), alpha};
  }
  const Taps across(0, source, from, result, to);
  const Taps down(1, source, from, result, to);
  parallel_ranges(down.size(), 16, [&](size_t begin, size_t end) {
    std::vector<vec4> columns(static_cast<size_t>(from.high.x - from.low.x));
    for (size_t y = begin; y < end; ++y) {
      std::ranges::fill(columns, vec4(0));
      for (const auto [row, share] : down.of(y)) {
        const uint8_t* texel = source.at(from.low.x, from.low.y + row);
        for (vec4& column : columns) {
          column += vec4(curve.decode(texel[0]), curve.decode(texel[1]), curve.decode(texel[2]), 1) *
                    weights[texel[3]] * share;
          texel += 4;
        }
      }
      uint8_t* const out = result.at(to.low.x, to.low.y + static_cast<int>(y));
      for (size_t x = 0; x < across.size(); ++x) {
        vec4 mean(0);
        for (const auto [column, share] : across.of(x)) mean += share * columns[static_cast<size_t>(column)];
        store_mean(mean, averaging, curve, out + 4 * x);
      }
    }
  });
}

template <class Visit>
void for_each_alpha(const Pixels& pixels, const Window& window, const Visit& visit) {
  for (int y = window.low.y; y < window.high.y; ++y) {
    for (int x = window.low.x; x < window.high.x; ++x) visit(pixels.at(x, y)[3]);
  }
}

/// By alpha: the share of texels that have at least that.
Histogram coverage_of(const Pixels& pixels, const Window& window) {
  std::array<uint64_t, 256> counts{};
  for_each_alpha(pixels, window, [&](uint8_t alpha) { ++counts[alpha]; });
  for (size_t alpha = counts.size() - 1; alpha-- > 0;) counts[alpha] += counts[alpha + 1];
  Histogram shares{};
  for (size_t alpha = 0; alpha < counts.size(); ++alpha)
    shares[alpha] = static_cast<double>(counts[alpha]) / static_cast<double>(counts.front());
  return shares;
}

/// Averaging thins a cutout, as leaves do in far mip levels (Castano 2010).
void keep_coverage(const Histogram& source, const Pixels& result, const Window& window, float cutoff) {
  const auto level = static_cast<size_t>(std::clamp(std::ceil(cutoff * 255), 1.0F, 255.0F));
  const Histogram found = coverage_of(result, window);
  const auto distance_of = [&](size_t alpha) {
    return std::pair(std::abs(found[alpha] - source[level]), std::max(alpha, level) - std::min(alpha, level));
  };
  size_t best = level;
  for (size_t alpha = 1; alpha < found.size(); ++alpha) best = distance_of(alpha) < distance_of(best) ? alpha : best;
  // Where fine holes have blurred into a sheet, many texels lie near any cutoff, and lowering alpha would open
  // blotches.
  const double undecided =
      found[best - std::min(best, kNearAlphas)] - found[std::min(best + kNearAlphas, found.size() - 1)];
  if (best == level || (best > level && undecided > kMostUndecided)) return;
  for_each_alpha(result, window, [&](uint8_t& alpha) {
    alpha = static_cast<uint8_t>(std::min<size_t>(alpha * level / best, UINT8_MAX));
  });
}

/// The texels of a level whose middles lie in the rectangle.
Window window_in(const Pixels& level, const Pixels& finest, const AtlasRect& rect) {
  const auto scaled = [&](ivec2 at) {
    return ivec2(glm::round(dvec2(at) * dvec2(size_of(level)) / dvec2(size_of(finest))));
  };
  return {scaled(rect.at), scaled(rect.at + rect.size)};
}

}  // namespace

Pixels resized(const Pixels& source, const Resize& resize) {
  assert(resize.width > 0 && resize.height > 0);
  Pixels result(resize.width, resize.height);
  resample(source, whole(source), result, whole(result), resize.averaging);
  if (resize.averaging.cutoff > 0)
    keep_coverage(coverage_of(source, whole(source)), result, whole(result), resize.averaging.cutoff);
  return result;
}

std::vector<Pixels> mip_levels(const Pixels& finest, const Averaging& averaging, std::span<const AtlasRect> rects) {
  const AtlasRect only{ivec2(0), size_of(finest), averaging.cutoff};
  if (rects.empty()) rects = {&only, 1};
  std::vector<Pixels> levels = {finest};
  while (largest(size_of(levels.back())) > 1) {
    const Pixels above = levels.back();
    const Pixels& level = levels.emplace_back(std::max(above.width / 2, 1), std::max(above.height / 2, 1));
    resample(above, whole(above), level, whole(level), averaging);
    parallel_for(rects.size(), 16, [&](size_t i) {
      const Window from = window_in(above, finest, rects[i]);
      const Window to = window_in(level, finest, rects[i]);
      const auto is_on = [&](ivec2 edge, ivec2 next) { return edge * size_of(level) == next * size_of(above); };
      if (!from.is_empty() && !to.is_empty() && !(is_on(from.low, to.low) && is_on(from.high, to.high)))
        resample(above, from, level, to, averaging);
    });
  }
  // Last, so that each level is made from true alphas.
  parallel_for(rects.size(), 1, [&](size_t i) {
    if (rects[i].cutoff <= 0) return;
    const Histogram source = coverage_of(finest, window_in(finest, finest, rects[i]));
    for (const Pixels& level : std::span(levels).subspan(1)) {
      if (const Window window = window_in(level, finest, rects[i]); !window.is_empty())
        keep_coverage(source, level, window, rects[i].cutoff);
    }
  });
  return levels;
}

}  // namespace muster::image
