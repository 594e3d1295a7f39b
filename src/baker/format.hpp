#pragma once

// The baked file: ordinary glTF with a morph target for each frame and a scene for each LOD. See docs/bake.md.

#include "gltf/document.hpp"
#include "muster/bake.hpp"

namespace muster::baker {

/// `document` is the character as a still of one node and primitive for each part. `tangents` is by part, then frame
/// and vertex. A pose gets no frames, LODs or description.
void write_character(gltf::Document& document, const Character& character,
                     const std::vector<std::vector<vec3>>& tangents, const Trs& placement, bool is_pose);

std::optional<Character> read_character(const gltf::Document& document);

}  // namespace muster::baker
