#pragma once

#include "gltf/document.hpp"
#include "muster/character.hpp"

namespace muster::baker {

/// Gives each part what a renderer needs of its mesh's material.
void read_surfaces(const gltf::Document& document, Character& character);

}  // namespace muster::baker
