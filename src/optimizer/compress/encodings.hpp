#pragma once

// Which encoding an image gets, and at what quality.

#include "image/resize.hpp"
#include "optimizer/analyze/input.hpp"

namespace muster::optimizer {

/// Palettes stay lossless, and so do normals and other data that are, unless a quality or KTX2 is asked for.
image::Encoding encoding_for(const Options& options, const image::Info& source, bool is_palette, bool is_data);

/// An image to encode, and how it is read.
struct Texture {
  image::Pixels pixels;
  bool keeps_alpha = false;
  bool is_data = false;
  image::Averaging averaging;
  std::vector<image::AtlasRect> rects;  ///< if it is an atlas
};

/// Nothing for data that a lossy encoding other than KTX2 would damage.
std::optional<Bytes> try_encoding(const Texture& texture, image::Encoding encoding, const Input& input);
/// Such data gets a lossless one.
Bytes encode_texture(const Texture& texture, image::Encoding encoding, const Input& input);

}  // namespace muster::optimizer
