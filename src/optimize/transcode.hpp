#pragma once

#include "image/image.hpp"
#include "optimize/job.hpp"

namespace muster::optimizer {

/// How an image is stored under --texture-format. One that is read texel by texel, like a palette, stays lossless.
image::Encoding encoding_for(TextureFormat format, bool is_exact);

/// Converts the images that materials use, and that are in another format. Those that hold ids or metadata, or that
/// cannot be decoded, stay as they are.
void transcode_images(gltf::Document& document, TextureFormat format);

}  // namespace muster::optimizer
