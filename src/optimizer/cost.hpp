#pragma once

// The cost model: what one draw is worth, and how much an output may grow. Every pass that trades one for the other
// takes its figures from here.

#include <algorithm>
#include <cstddef>

namespace muster::optimizer::cost {

/// The most that a draw is worth, in bytes of the file or in texels. It is worth that in a tile, since some 30 tiles
/// are in view at once.
inline constexpr double kDearestDraw = 1 << 20;
inline constexpr double kCheapestDraw = 48 << 10;
/// A draw is also worth this many triangles that are drawn when they could have been culled.
inline constexpr size_t kDrawTriangles = 5000;

/// In a model, a draw is worth a share of the file: nobody minds 100 kB more on 100 MB.
inline double draw_bytes(double input_bytes) { return std::clamp(input_bytes / 24, kCheapestDraw, kDearestDraw); }
/// The same, of a download. Someone who asks for the smallest would rather have a few draws more.
inline double draw_download_bytes(double download_bytes) { return std::max(download_bytes / 200, 1000.0); }
/// What a byte of quantized vertices comes to in a download, and a byte of a value that is constant over a part.
inline constexpr double kDownloadShare = 0.1;
inline constexpr double kDownloadFillerShare = 0.002;
/// Of GPU memory, where a texel takes over 5 bytes.
inline double draw_texels(double bytes) { return std::max(bytes, kDearestDraw); }
/// While a model has more draws for sale than this, each is worth more in proportion.
inline constexpr double kFewDraws = 16;

inline constexpr double kInstanceBytes = 44;
inline constexpr double kInstanceDownloadBytes = 16;
/// In the object table.
inline constexpr double kRowBytes = 48;
/// For each vertex.
inline constexpr double kIdBytes = 4;
inline constexpr double kColourBytes = 8;
inline constexpr double kSkinBytes = 8;

/// The copies of a shape from which the bytes that instancing saves are worth its draw.
inline size_t break_even_copies(size_t shape_bytes, double draw_price) {
  const auto bytes = static_cast<double>(shape_bytes);
  return static_cast<size_t>((draw_price + bytes) / std::max(bytes - kInstanceBytes, 1.0)) + 1;
}

/// What making the user's loader support one more extension is worth.
inline constexpr double kExtensionBytes = 32 << 10;

inline constexpr double kCellMetres = 150;
/// Floats place a vertex to 0.25 mm at half this distance from a batch's origin.
inline constexpr double kWidestBatchMetres = 8000;

/// How far a vertex may move when a copy becomes an instance.
inline constexpr double kRepeatToleranceMetres = 0.0005;

/// Of the whole model, the most that quantizing moves a vertex: a millimetre would ruin a model of a few.
inline constexpr double kMostQuantizingError = 0x1p-11;

/// What a texel of lossy content costs once it is stored without loss.
inline constexpr double kLosslessBytesPerTexel = 1.5;

inline constexpr double kLossyBytesPerTexel = 0.15;
/// With mip levels.
inline constexpr double kEtc1sBytesPerTexel = 0.08;
inline constexpr double kUastcBytesPerTexel = 0.7;
/// The GPU memory that a texel gains when it is not KTX2, as a share of a plain one.
inline constexpr double kUncompressedShare = 0.75;

/// The most that an output comes to, unless an option asks for more.
inline double byte_limit(double input_bytes) { return 1.5 * input_bytes + 0.5e6; }
/// No option makes one larger than this, unless its input is.
inline constexpr double kMostBytes = 2e9;

/// The bytes that one model may spend on its own copies of images that it shares. The models of a tileset have one
/// margin between them.
inline double shared_copy_limit(double own_bytes, size_t users) {
  return own_bytes / 2 + 4e6 / static_cast<double>(users);
}

/// Texels that atlases may add. The margin lets small models unroll a texture.
inline double texel_growth_limit(double input_texels, double budget) {
  return (budget - 1) * input_texels + std::min(budget - 1, 1.0) * 1e6;
}

}  // namespace muster::optimizer::cost
