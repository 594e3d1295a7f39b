#include "image/resize.hpp"

#include <algorithm>
#include <array>
#include <cassert>
#include <vector>

#include "base/math.hpp"
#include "base/parallel.hpp"

namespace muster::image {
namespace {

using Histogram = std::array<double, 256>;

// Lets texels that are all transparent keep their mean colour, which filtering shows.
constexpr float kLeastWeight = 1.0F / 1024;

/// Calls `visit(source, share)` for the source texels under texel `index` of `count`.
template <class Visit>
void for_each_covered(int index, int count, int source_count, const Visit& visit) {
  const double ratio = static_cast<double>(source_count) / count;
  const double begin = index * ratio;
  const double end = std::min<double>((index + 1) * ratio, source_count);
  for (auto source = static_cast<int>(begin); source < end; ++source)
    visit(source, static_cast<float>((std::min<double>(source + 1, end) - std::max<double>(source, begin)) / ratio));
}

/// Turns the mean of weighted texels into bytes.
void store_mean(const vec4& mean, const Resize& resize, uint8_t* out) {
  vec3 value = resize.has_opacity ? vec3(mean) / (mean.a + kLeastWeight) : vec3(mean);
  if (resize.is_srgb) value = {linear_to_srgb(value.r), linear_to_srgb(value.g), linear_to_srgb(value.b)};
  if (resize.is_normal_map) value = normalize_or_zero(value - 0.5F) / 2.0F + 0.5F;
  store(out, glm::vec<4, uint8_t>(glm::clamp(vec4(value, mean.a), 0.0F, 1.0F) * 255.0F + 0.5F));
}

/// By alpha: the share of texels that have at least that.
Histogram coverage_of(const Pixels& pixels) {
  Histogram shares{};
  for (size_t i = 3; i < pixels.bytes.size(); i += 4) ++shares[pixels.bytes.data()[i]];
  for (size_t alpha = shares.size() - 1; alpha-- > 0;) shares[alpha] += shares[alpha + 1];
  const double all = shares.front();
  for (double& share : shares) share /= all;
  return shares;
}

/// Averaging thins a cutout, as leaves do in far mip levels (Castano 2010).
void keep_coverage(const Pixels& source, const Pixels& result, float cutoff) {
  const auto level = static_cast<size_t>(std::clamp(std::ceil(cutoff * 255), 1.0F, 255.0F));
  const double wanted = coverage_of(source)[level];
  const Histogram found = coverage_of(result);
  size_t best = level;
  for (size_t alpha = 1; alpha < found.size(); ++alpha) {
    if (std::abs(found[alpha] - wanted) < std::abs(found[best] - wanted)) best = alpha;
  }
  for (size_t i = 3; best != level && i < result.bytes.size(); i += 4) {
    uint8_t& alpha = result.bytes.data()[i];
    alpha = static_cast<uint8_t>(std::min<size_t>(alpha * level / best, UINT8_MAX));
  }
}

}  // namespace

Pixels resized(const Pixels& source, const Resize& resize) {
  assert(resize.width > 0 && resize.width <= source.width && resize.height > 0 && resize.height <= source.height);
  std::array<float, 256> values{};
  for (size_t i = 0; i < values.size(); ++i) {
    const float value = static_cast<float>(i) / 255;
    values[i] = resize.is_srgb ? srgb_to_linear(value) : value;
  }
  Pixels result(resize.width, resize.height);
  parallel_ranges(static_cast<size_t>(resize.height), 16, [&](size_t begin, size_t end) {
    std::vector<vec4> columns(static_cast<size_t>(source.width));
    for (auto y = static_cast<int>(begin); y < static_cast<int>(end); ++y) {
      std::ranges::fill(columns, vec4(0));
      for_each_covered(y, resize.height, source.height, [&](int row, float share) {
        const uint8_t* texel = source.at(0, row);
        for (vec4& column : columns) {
          const float alpha = static_cast<float>(texel[3]) * (1.0F / 255);
          const float weight = resize.has_opacity ? share * (alpha + kLeastWeight) : share;
          column +=
              vec4(weight * values[texel[0]], weight * values[texel[1]], weight * values[texel[2]], share * alpha);
          texel += 4;
        }
      });
      for (int x = 0; x < resize.width; ++x) {
        vec4 mean(0);
        for_each_covered(x, resize.width, source.width,
                         [&](int column, float share) { mean += share * columns[static_cast<size_t>(column)]; });
        store_mean(mean, resize, result.at(x, y));
      }
    }
  });
  if (resize.cutoff > 0) keep_coverage(source, result, resize.cutoff);
  return result;
}

}  // namespace muster::image
