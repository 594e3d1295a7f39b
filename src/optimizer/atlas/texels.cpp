#include "optimizer/atlas/texels.hpp"

#include <algorithm>
#include <cmath>

#include "image/curve.hpp"

namespace muster::optimizer {
namespace {

using gltf::Content;
using image::Curve;
using image::Pixels;

const Curve& curve_of(Content content, int channel) { return Curve::of(content == Content::colour && channel < 3); }

int wrapped(int texel, int size, Wrap wrap) {
  if (wrap == Wrap::clamp) return std::clamp(texel, 0, size - 1);
  const int period = wrap == Wrap::mirror ? 2 * size : size;
  const int phase = (texel % period + period) % period;
  return phase < size ? phase : period - 1 - phase;
}

/// The two source texels that a texel of the UV rectangle lies between, and the weight of the second.
struct Tap {
  int first;
  int second;
  float weight;
};

std::vector<Tap> taps_along(int axis, int source_size, const TextureRef& map, ivec2 resolution, const UvRect& uv_rect) {
  const Wrap wrap = map.wrap[static_cast<size_t>(axis)];
  const bool interpolates = source_size != resolution[axis] && map.filter.magnify != kNearest;
  std::vector<Tap> taps(static_cast<size_t>(uv_rect.size[axis]));
  for (size_t i = 0; i < taps.size(); ++i) {
    const double centre = (uv_rect.origin[axis] + static_cast<double>(i) + 0.5) * source_size / resolution[axis];
    const double first = std::floor(interpolates ? centre - 0.5 : centre);
    taps[i] = {wrapped(static_cast<int>(first), source_size, wrap),
               wrapped(static_cast<int>(first) + 1, source_size, wrap),
               interpolates ? static_cast<float>(centre - 0.5 - first) : 0};
  }
  return taps;
}

void copy_texels(const Pixels& source, const std::vector<Tap>& columns, const std::vector<Tap>& rows,
                 const Region& patch) {
  std::vector<std::pair<int, int>> runs;  // of columns that follow each other in the source: start and length
  for (const Tap& column : columns) {
    if (runs.empty() || runs.back().first + runs.back().second != column.first) runs.emplace_back(column.first, 0);
    ++runs.back().second;
  }
  for (int y = 0; const Tap& row : rows) {
    uint8_t* out = patch.row(y++);
    for (const auto& [start, length] : runs) out = std::copy_n(source.at(start, row.first), 4 * length, out);
  }
}

void interpolate_texels(const Pixels& source, const std::vector<Tap>& columns, const std::vector<Tap>& rows,
                        Content content, const Region& patch) {
  const std::array curves = {&curve_of(content, 0), &curve_of(content, 1), &curve_of(content, 2),
                             &curve_of(content, 3)};
  for (int y = 0; const Tap& row : rows) {
    uint8_t* out = patch.row(y++);
    for (const Tap& column : columns) {
      for (size_t k = 0; k < 4; ++k) {
        const auto across = [&](int line) {
          return glm::mix(curves[k]->decode(source.at(column.first, line)[k]),
                          curves[k]->decode(source.at(column.second, line)[k]), column.weight);
        };
        *out++ = curves[k]->encode(glm::mix(across(row.first), across(row.second), row.weight));
      }
    }
  }
}

}  // namespace

void copy_uv_rect(const Pixels& source, const TextureRef& map, ivec2 resolution, const UvRect& uv_rect,
                  const Region& into) {
  const std::vector<Tap> columns = taps_along(0, source.width, map, resolution, uv_rect);
  const std::vector<Tap> rows = taps_along(1, source.height, map, resolution, uv_rect);
  if (ivec2(source.width, source.height) == resolution || map.filter.magnify == kNearest) {
    copy_texels(source, columns, rows, into);
  } else {
    interpolate_texels(source, columns, rows, kSlots[map.slot].content, into);
  }
}

void multiply(const Region& region, const vec4& factor, Content content) {
  for (int k = 0; k < 4; ++k) {
    if (factor[k] == 1) continue;
    const Curve& curve = curve_of(content, k);
    std::array<uint8_t, 256> product{};
    for (size_t i = 0; i < product.size(); ++i)
      product[i] = curve.encode(curve.decode(static_cast<uint8_t>(i)) * factor[k]);
    for (int y = 0; y < region.size.y; ++y) {
      uint8_t* const bytes = region.row(y);
      for (size_t i = static_cast<size_t>(k), size = region.row_size(); i < size; i += 4) bytes[i] = product[bytes[i]];
    }
  }
}

uint32_t flat_texel(const vec4& factor, Content content) {
  std::array<uint8_t, 4> texel = {128, 128, 255, 255};
  for (int k = 0; k < 4 && content < Content::normal; ++k)
    texel[static_cast<size_t>(k)] = curve_of(content, k).encode(factor[k]);
  return load<uint32_t>(texel.data());
}

uint32_t mean_texel(const Region& region) {
  // An odd step does not fall in with the texture's own pattern.
  const auto width = static_cast<size_t>(region.size.x);
  const size_t count = width * static_cast<size_t>(region.size.y);
  const size_t step = count / 256 | 1;
  std::array<size_t, 4> sums{};
  size_t samples = 0;
  for (size_t i = 0; i < count; i += step, ++samples) {
    for (size_t k = 0; k < 4; ++k) sums[k] += region.row(static_cast<int>(i / width))[4 * (i % width) + k];
  }
  std::array<uint8_t, 4> mean{};
  for (size_t k = 0; k < 4 && samples > 0; ++k) mean[k] = static_cast<uint8_t>(sums[k] / samples);
  return load<uint32_t>(mean.data());
}

void fill(const Region& region, uint32_t texel) {
  for (int y = 0; y < region.size.y; ++y) {
    uint8_t* const row = region.row(y);
    for (size_t i = 0, size = region.row_size(); i < size; i += 4) store(row + i, texel);
  }
}

void paste(const Region& from, const Region& to) {
  for (int y = 0; y < from.size.y; ++y) std::memcpy(to.row(y), from.row(y), from.row_size());
}

}  // namespace muster::optimizer
