#pragma once

#include "gltf/document.hpp"

namespace muster::gltf {

using Marks = PerKind<std::vector<bool>>;

/// What the root, scenes, animations, cameras, skins, nodes that are not removed, pinned items and `also` lead to.
Marks find_reachable(const Document& document, const PerKind<Ids>& also = {});

/// Drops what is not reachable, and renumbers the rest in order. Pinned items keep their numbers.
void compact(Document& document, const PerKind<Ids>& also = {});

}  // namespace muster::gltf
