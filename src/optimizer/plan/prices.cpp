#include "optimizer/plan/prices.hpp"

#include <cmath>

#include "optimizer/cost.hpp"
#include "optimizer/options.hpp"

namespace muster::optimizer {
namespace {

/// The source's geometry as it is stored, over its size in memory.
double source_share(const Analysis& analysis, double stored_bytes) {
  double decoded = 1;
  std::vector<bool> counted(analysis.input.survey.geometries.size());
  for (Id part = 0; part < analysis.layouts.size(); ++part) {
    const Id geometry = analysis.input.draw(part).geometry;
    if (!counted[geometry]) decoded += static_cast<double>(analysis.layouts[part].bytes);
    counted[geometry] = true;
  }
  return stored_bytes / decoded;
}

Prices download_prices(const Analysis& analysis) {
  const Options& options = analysis.input.options;
  const double share = (options.quantize ? 1 : 3) * cost::kDownloadShare;
  double size = share / source_share(analysis, 1);
  for (Id image = 0; image < analysis.input.images.size(); ++image) size += analysis.input.stored_bytes(image);
  const double price =
      analysis.input.viewer == Viewer::three ? cost::draw_download_bytes(size) : cost::kDearestDraw / 8;
  return {price,
          cost::kMostBytes,
          share,
          cost::kDownloadFillerShare,
          options.texture_budget,
          options.page_size,
          cost::kMostBytes,
          true,
          options.cut_triangles,
          cost::kInstanceDownloadBytes,
          std::min(price, cost::kExtensionBytes)};
}

}  // namespace

bool keeps_byte_limit(const Options& options) {
  return !options.max_draws && options.texture_budget <= Options().texture_budget &&
         options.compression == Compression::keep && !recodes_images(options) && !options.price_download;
}

Prices usual_prices(const Analysis& analysis, double thrift) {
  if (analysis.input.options.price_download) return download_prices(analysis);
  const gltf::Document& document = analysis.input.document;
  const Options& options = analysis.input.options;
  auto size = static_cast<double>(document.source_bytes);
  double geometry_bytes = size;
  for (const gltf::Image& image : document.images) geometry_bytes -= static_cast<double>(image.bytes.size());

  const bool came_compressed =
      !document.meshopt.empty() || std::ranges::any_of(document.accessors, &gltf::Accessor::packed);
  const double came_share = came_compressed ? std::clamp(source_share(analysis, geometry_bytes), 0.02, 1.0) : 1;
  // A batch needs more bits than its parts did, to keep their step across its whole extent.
  double share = std::min(1.3 * came_share, 1.0);
  if (options.compression == Compression::none) share = 1;
  if (options.compression == Compression::draco) share = std::min(share, 0.15);
  if (options.compression == Compression::meshopt) share = options.quantize || came_compressed ? 0.25 : 0.6;
  const bool is_compressed =
      options.compression == Compression::keep ? came_compressed : options.compression != Compression::none;
  if (options.compression != Compression::keep) size += std::max(geometry_bytes, 0.0) * (share / came_share - 1);

  const double price = analysis.input.viewer == Viewer::three ? cost::draw_bytes(size) : cost::kDearestDraw;
  // A baked character's frames dwarf what merging adds.
  const double limit = analysis.input.viewer == Viewer::crowd ? cost::kMostBytes : cost::byte_limit(size);
  return {thrift > 0.1 ? price : thrift * price,
          size + thrift * (limit - size),
          share,
          is_compressed ? 0.02 : 1,
          options.texture_budget,
          options.page_size,
          thrift > 0.1 ? limit - size : 0,
          true,
          options.cut_triangles};
}

Prices raised(Prices prices, int steps, const Options& options) {
  prices.draw_bytes = std::ldexp(prices.draw_bytes, steps);
  prices.most_bytes = std::max(prices.most_bytes, cost::kMostBytes);
  prices.stack_bytes = prices.most_bytes;
  prices.texture_budget *= std::exp2(steps / 4.0);
  // These cost more than bytes, so they come last, and only where the user has not chosen them.

  if (steps >= kMostRaises - 2 && options.cell_size == 0) prices.cuts_cells = false;
  if (steps >= kMostRaises - 1 && options.page_size == Options().page_size) prices.page_size *= 2;
  return prices;
}

}  // namespace muster::optimizer
