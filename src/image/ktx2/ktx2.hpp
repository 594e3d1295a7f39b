#pragma once

// KTX2 files that hold Basis Universal: ETC1S under BasisLZ, or UASTC under zstd.

#include <functional>

#include "image/image.hpp"

namespace muster::image::ktx2 {

/// Other KTX2 files, such as cube maps or those of one GPU's format, are not `decodable`.
Info probe(ByteSpan bytes);
/// Throws if a part that its header names is missing.
void check_layout(ByteSpan bytes);
/// The finest mip level, of a file that is `decodable`.
void decode(ByteSpan bytes, const Pixels& into);

/// Gives the size and look that ETC1S is known for.
inline constexpr int kUsualEtc1sQuality = 60;

struct Settings {
  bool is_uastc = false;
  bool is_srgb = true;
  bool has_alpha = false;
  int quality = kFullQuality;
  /// Told of each share of the work that is done, from any thread. The shares add up to 1.
  std::function<void(double)> advance = [](double) {};
};

/// `levels` are the mip levels, finest first.
Bytes encode(std::span<const Pixels> levels, const Settings& settings);

}  // namespace muster::image::ktx2
