#pragma once

// What may be done to each image, by how materials read it.

#include "gltf/document.hpp"

namespace muster::scene {

enum class ImageRole : uint8_t {
  unused,
  filtered,
  palette,      ///< its texels must stay exact
  untouchable,  ///< it holds ids, offers a choice of formats, or is tied to an extension
};

/// By image. `palettes` is from find_palettes.
std::vector<ImageRole> find_image_roles(const gltf::Document& document, const std::vector<bool>& palettes);

/// By image: how to bring a filtered one down to `longest_side`, if it is larger and can be decoded.
std::vector<std::optional<image::Resize>> find_resizes(const gltf::Document& document,
                                                       const std::vector<ImageRole>& roles, int longest_side);

}  // namespace muster::scene
