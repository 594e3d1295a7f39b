#pragma once

#include "gltf/document.hpp"

namespace muster::gltf {

std::string name_of_clip(const Json& clip);

/// By name, or else by index. The error lists the clips that there are.
Id find_clip(const Document& document, const std::string& wanted);

}  // namespace muster::gltf
