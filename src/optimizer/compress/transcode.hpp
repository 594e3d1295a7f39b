#pragma once

#include "optimizer/analyze/input.hpp"

namespace muster::optimizer {

/// Converts, resizes or encodes anew the images that materials use. Those that hold ids or metadata, or cannot be
/// decoded, stay as they are.
/// An image that the models of a library share becomes a new file there, which they go on sharing.
void transcode_images(gltf::Document& document, const Input& input);

}  // namespace muster::optimizer
