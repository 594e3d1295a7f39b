#pragma once

#include "gltf/document.hpp"
#include "image/image.hpp"
#include "muster/optimize.hpp"

namespace muster::optimizer {

/// How an image is stored under --texture-format. Palettes stay lossless, and so do normals and other data that are.
image::Encoding encoding_for(TextureFormat format, const image::Info& source, bool is_palette, bool is_data);

/// Converts the images that materials use, and that are in another format. Those that hold ids or metadata, that cannot
/// be decoded, or whose data the format would damage, stay as they are.
void transcode_images(gltf::Document& document, TextureFormat format);

}  // namespace muster::optimizer
