#pragma once

#include "gltf/document.hpp"
#include "image/image.hpp"
#include "muster/optimize.hpp"
#include "optimizer/analyze/input.hpp"

namespace muster::optimizer {

/// How an image is stored under the options. Palettes stay lossless, and so do normals and other data that are, unless
/// a quality is set.
image::Encoding encoding_for(const Options& options, const image::Info& source, bool is_palette, bool is_data);

/// Data that a lossy encoding would damage gets a lossless one.
Bytes encode_texture(const image::Pixels& pixels, image::Encoding encoding, bool keep_alpha, bool is_data,
                     const Options& options);

/// Converts, resizes or encodes anew the images that materials use. Those that hold ids or metadata, or cannot be
/// decoded, stay as they are.
/// An image that the models of a library share becomes a new file there, which they go on sharing.
void transcode_images(gltf::Document& document, const Options& options, ImageLibrary* library);

}  // namespace muster::optimizer
