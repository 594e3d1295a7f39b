#pragma once

// The KTX 2.0 file: its header, data format descriptor and level index.

#include <vector>

#include "base/bytes.hpp"

namespace muster::image::ktx2 {

struct Container {
  int width = 0;
  int height = 0;
  bool is_basis = true;  ///< a single 2D image in one of the two formats; if not, only its size is read
  bool is_uastc = false;
  bool is_srgb = false;
  bool has_alpha = false;
  bool has_zstd = false;
  bool is_plain = true;  ///< its channels are RGB or RGBA, not swizzled, flipped or premultiplied
  Bytes global_data;
  std::vector<Bytes> levels;  ///< finest first
};

[[noreturn]] void fail_damaged(std::string_view what);
/// A part of `bytes`. Throws if it is not all there.
ByteSpan part_of(ByteSpan bytes, uint64_t offset, uint64_t size);

/// Without its data. Never throws.
Container read_header(ByteSpan bytes);
/// The result borrows from `bytes`.
Container read_container(ByteSpan bytes);
Bytes write_container(const Container& file);

}  // namespace muster::image::ktx2
