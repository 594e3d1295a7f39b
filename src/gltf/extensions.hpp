#pragma once

#include <functional>
#include <string_view>

#include "gltf/document.hpp"

namespace muster::gltf {

inline constexpr std::string_view kAnimationPointer = "KHR_animation_pointer";
inline constexpr std::string_view kDraco = "KHR_draco_mesh_compression";
inline constexpr std::string_view kInstanceFeatures = "EXT_instance_features";
inline constexpr std::string_view kInstancing = "EXT_mesh_gpu_instancing";
inline constexpr std::string_view kMeshFeatures = "EXT_mesh_features";
inline constexpr std::string_view kMeshopt = "EXT_meshopt_compression";
inline constexpr std::string_view kMeshoptKhr = "KHR_meshopt_compression";
inline constexpr std::string_view kMetadata = "EXT_structural_metadata";
inline constexpr std::string_view kQuantization = "KHR_mesh_quantization";
inline constexpr std::string_view kTextureTransform = "KHR_texture_transform";
inline constexpr std::string_view kVariants = "KHR_materials_variants";
inline constexpr std::string_view kVisibility = "KHR_node_visibility";
inline constexpr std::string_view kBasisu = "KHR_texture_basisu";
inline constexpr std::string_view kWebp = "EXT_texture_webp";
inline constexpr std::string_view kXmp = "KHR_xmp_json_ld";

/// True if muster knows every index that the extension can hold.
bool is_known_extension(std::string_view name);

using ExtensionVisitor = std::function<void(std::string_view name, const Json& value)>;

/// Visits every extension at any depth of `json`, leaving out extras.
void for_each_extension(const Json& json, const ExtensionVisitor& visit);

/// Moves each WebP into its extension, and each PNG or JPEG into its texture's own source. Converters mislabel them.
void file_images_by_content(Document& document);
/// For records of our own. Extras that are not an object move into one, as its `value`.
Json& edit_asset_extras(Json& root);

/// Makes the image a texture's only one, under the extension that its bytes need.
void set_image(Document& document, Json& texture, Id image);

/// The transforms in the attributes of an instanced node.
struct Instances {
  Instances(const Document& document, const Json& attributes);

  Trs at(size_t index) const;

  size_t count;
  Stream translations;
  Stream rotations;
  Stream scales;
};

/// The images that a texture offers, with a viewer's first choice first.
Ids images_of(const Json& texture);

}  // namespace muster::gltf
