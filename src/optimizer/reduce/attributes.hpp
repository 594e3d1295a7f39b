#pragma once

#include "gltf/document.hpp"
#include "muster/optimize.hpp"

namespace muster::optimizer {

/// Drops the vertex attributes that no material or skin reads. Custom ones stay, and so do all those of what is kept by
/// name, whose materials may be swapped. With `keeps_shaders`, so do those that choose a shader. Returns whether any
/// went.
bool drop_unread_attributes(gltf::Document& document, const Options& options, bool keeps_shaders);

}  // namespace muster::optimizer
