#pragma once

// The cost model: what one draw is worth, and how much an output may grow. Every pass that trades one for the other
// takes its figures from here.

#include <algorithm>
#include <cstddef>

namespace muster::optimizer::cost {

/// One draw is worth this many file bytes, texels, or triangles that are drawn when they could have been culled.
inline constexpr double kDrawBytes = 1 << 20;
inline constexpr double kDrawTexels = 1 << 20;
inline constexpr size_t kDrawTriangles = 5000;

inline constexpr double kInstanceBytes = 44;

/// The copies of a shape from which the bytes that instancing saves are worth its draw.
inline size_t break_even_copies(size_t shape_bytes) {
  const auto bytes = static_cast<double>(shape_bytes);
  return static_cast<size_t>((kDrawBytes + bytes) / std::max(bytes - kInstanceBytes, 1.0)) + 1;
}

/// What making the user's loader support one more extension is worth.
inline constexpr double kExtensionBytes = 64 << 10;

inline constexpr double kCellMetres = 150;
/// Floats place a vertex to 0.25 mm at half this distance from a batch's origin.
inline constexpr double kWidestBatchMetres = 8000;

/// How far a vertex may move when a copy becomes an instance.
inline constexpr double kRepeatToleranceMetres = 0.0005;

/// Of the whole model, the most that quantizing moves a vertex: a millimetre would ruin a model of a few.
inline constexpr double kMostQuantizingError = 0x1p-11;

/// What a texel of lossy content costs once it is stored without loss.
inline constexpr double kLosslessBytesPerTexel = 1.5;

/// An output stays within twice its input plus 8 MB. Geometry has the first claim on part of the margin.
inline double byte_limit(double input_bytes) { return 2 * input_bytes + 7.5e6; }
inline constexpr double kGeometryMargin = 4.5e6;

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
