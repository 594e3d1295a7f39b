#pragma once

// What may be done to each image, by how materials read it.

#include "gltf/slots.hpp"

namespace muster::scene {

enum class ImageRole : uint8_t {
  unused,
  filtered,
  palette,      ///< its texels must stay exact
  untouchable,  ///< it holds ids, offers a choice of formats, or is tied to an extension
};

/// By image. `palettes` is from find_palettes.
std::vector<ImageRole> find_image_roles(const gltf::Document& document, const std::vector<bool>& palettes);

/// By image: the care that suits every way in which materials read it.
std::vector<image::Averaging> find_averagings(const gltf::Document& document);
/// For the texels of one slot. `cutoff` is the alpha at which a texel of a cutout shows.
image::Averaging averaging_of(size_t slot, gltf::AlphaMode mode, float cutoff);

/// Whether viewers may differ on its colour space: KTX2 states one, and some take that over the slot's.
bool is_mislabelled(const image::Info& info, const gltf::ImageUse& use);

/// By image: how to bring a filtered one down to `longest_side`, if it is larger and can be decoded.
std::vector<std::optional<image::Resize>> find_resizes(const gltf::Document& document,
                                                       const std::vector<ImageRole>& roles, int longest_side);

}  // namespace muster::scene
