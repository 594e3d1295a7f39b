#pragma once

// A model's materials and textures, as one descriptor set.

#include <map>

#include "gpu/pipeline.hpp"
#include "scene/shading.hpp"
#include "viewer/model_layout.hpp"

namespace muster::viewer {

class ModelMaterials {
 public:
  /// Returns the material's index.
  Id add(const scene::Shader& shader);
  /// Decodes the images, and records the upload of all that was added.
  void upload(gpu::Gpu& gpu, VkCommandBuffer commands);

  static const scene::Channel& channel_of(const scene::Shader& shader, size_t map) {
    return shader.channels[map == gltf::kBaseColour ? scene::base_colour_slot(shader) : map];
  }
  bool is_blended(Id material) const {
    return materials_[material].is_blended != 0 || materials_[material].transmission > 0;
  }
  uint32_t texture_count() const { return static_cast<uint32_t>(textures_.size()) + 1; }

  std::unique_ptr<gpu::SetLayout> layout;
  gpu::Owned<VkDescriptorSet> set;
  size_t undecodable = 0;

 private:
  using ImageKey = std::pair<const scene::Picture*, bool>;  // and whether it is sRGB
  using SamplerKey = std::pair<std::array<Id, 2>, bool>;    // the wrap, and whether it is nearest

  Map add_map(const scene::Channel& channel, bool is_srgb);

  std::map<const scene::Shader*, Id> numbers_;
  std::vector<Material> materials_;
  std::map<std::pair<ImageKey, SamplerKey>, Id> textures_;
  std::map<ImageKey, gpu::Image> images_;
  std::map<SamplerKey, gpu::Owned<VkSampler>> samplers_;
  gpu::Buffer buffer_;
};

}  // namespace muster::viewer
