#include "gpu/texture.hpp"

#include <algorithm>
#include <bit>

namespace muster::gpu {

Image make_texture(Gpu& gpu, VkCommandBuffer commands, const image::Pixels& pixels, bool is_srgb) {
  const VkExtent2D size{static_cast<uint32_t>(pixels.width), static_cast<uint32_t>(pixels.height)};
  const auto levels = static_cast<uint32_t>(std::bit_width(std::max(size.width, size.height)));
  Image texture =
      gpu.image(size, is_srgb ? VK_FORMAT_R8G8B8A8_SRGB : VK_FORMAT_R8G8B8A8_UNORM,
                VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT, levels);
  VkImage handle = texture.handle.get();
  const Staged from = gpu.stage(pixels.bytes.size());
  std::copy_n(pixels.bytes.data(), pixels.bytes.size(), from.data);
  change_layout(commands, texture, VK_IMAGE_LAYOUT_UNDEFINED, VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL);
  const VkBufferImageCopy whole{from.offset, 0, 0, {texture.aspect, 0, 0, 1}, {}, {size.width, size.height, 1}};
  vkCmdCopyBufferToImage(commands, from.buffer, handle, VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL, 1, &whole);
  const auto corner = [&](uint32_t level) {
    return VkOffset3D{std::max(pixels.width >> level, 1), std::max(pixels.height >> level, 1), 1};
  };
  for (uint32_t level = 0; level < levels; ++level) {
    change_layout(commands, handle, texture.aspect, VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL,
                  VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL, level, 1);
    if (level + 1 == levels) break;
    const VkImageBlit halve{
        {texture.aspect, level, 0, 1}, {{}, corner(level)}, {texture.aspect, level + 1, 0, 1}, {{}, corner(level + 1)}};
    vkCmdBlitImage(commands, handle, VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL, handle, VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL,
                   1, &halve, VK_FILTER_LINEAR);
  }
  change_layout(commands, texture, VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL, VK_IMAGE_LAYOUT_READ_ONLY_OPTIMAL);
  return texture;
}

Image make_white(Gpu& gpu, VkCommandBuffer commands) {
  const image::Pixels texel(1, 1);
  store(texel.at(0, 0), UINT32_MAX);
  return make_texture(gpu, commands, texel, false);
}

Owned<VkSampler> make_sampler(Gpu& gpu, std::array<uint32_t, 2> wrap, bool is_nearest, bool compares) {
  const auto mode = [](uint32_t number) {
    return number == kClampToEdge      ? VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE
           : number == kMirroredRepeat ? VK_SAMPLER_ADDRESS_MODE_MIRRORED_REPEAT
                                       : VK_SAMPLER_ADDRESS_MODE_REPEAT;
  };
  return gpu.make(
      vkCreateSampler, vkDestroySampler,
      VkSamplerCreateInfo{.sType = VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO,
                          .magFilter = is_nearest ? VK_FILTER_NEAREST : VK_FILTER_LINEAR,
                          .minFilter = VK_FILTER_LINEAR,
                          .mipmapMode = compares ? VK_SAMPLER_MIPMAP_MODE_NEAREST : VK_SAMPLER_MIPMAP_MODE_LINEAR,
                          .addressModeU = mode(wrap[0]),
                          .addressModeV = mode(wrap[1]),
                          .compareEnable = compares ? VK_TRUE : VK_FALSE,
                          .compareOp = VK_COMPARE_OP_LESS_OR_EQUAL,
                          .maxLod = compares ? 0 : VK_LOD_CLAMP_NONE});
}

}  // namespace muster::gpu
