#pragma once

// A model's materials and textures, as one descriptor set.

#include <map>

#include "gpu/pipeline.hpp"
#include "stage/model_layout.hpp"
#include "verify/shading.hpp"

namespace muster::stage {

class ModelMaterials {
 public:
  /// Returns the material's index.
  Id add(const check::Shader& shader);
  /// Decodes the images, and records the upload of all that was added.
  void upload(gpu::Gpu& gpu, VkCommandBuffer commands);

  static const check::Channel& channel_of(const check::Shader& shader, size_t map) {
    return shader.channels[map == gltf::kBaseColour ? check::base_colour_slot(shader) : map];
  }
  bool is_blended(Id material) const {
    return materials_[material].is_blended != 0 || materials_[material].transmission > 0;
  }
  uint32_t texture_count() const { return static_cast<uint32_t>(textures_.size()) + 1; }

  std::unique_ptr<gpu::SetLayout> layout;
  gpu::Owned<VkDescriptorSet> set;
  size_t undecodable = 0;

 private:
  using ImageKey = std::pair<const check::Picture*, bool>;  // and whether it is sRGB
  using SamplerKey = std::pair<std::array<Id, 2>, bool>;    // the wrap, and whether it is nearest

  Map add_map(const check::Channel& channel, bool is_srgb);

  std::map<const check::Shader*, Id> numbers_;
  std::vector<Material> materials_;
  std::map<std::pair<ImageKey, SamplerKey>, Id> textures_;
  std::map<ImageKey, gpu::Image> images_;
  std::map<SamplerKey, gpu::Owned<VkSampler>> samplers_;
  gpu::Buffer buffer_;
};

}  // namespace muster::stage
