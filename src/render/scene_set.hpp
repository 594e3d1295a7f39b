#pragma once

// A frame's camera and light, as the descriptor set that shaders/scene.glsl declares.

#include "gpu/pipeline.hpp"
#include "muster/render.hpp"
#include "render/layout.hpp"

namespace muster::render {

inline mat4 view_projection_of(const Camera& camera) {
  return std::bit_cast<mat4>(camera.projection) * std::bit_cast<mat4>(camera.view);
}

/// The viewport, winding and depth test that suit a camera.
gpu::Raster raster_of(const Camera& camera);

class SceneSet {
 public:
  explicit SceneSet(gpu::Gpu& gpu);

  static gpu::SetLayout make_layout(gpu::Gpu& gpu) {
    return {gpu, {{gpu::kUniform}, {gpu::kTexture}, {gpu::kTexture}}};
  }
  VkDescriptorSetLayout layout() const { return layout_.get(); }
  VkDescriptorSet get() const { return set_.get(); }

  /// Records a transfer, with no barrier around it.
  void update(VkCommandBuffer commands, const Frame& frame);

 private:
  gpu::Gpu& gpu_;
  gpu::SetLayout layout_;
  gpu::Buffer scene_;
  gpu::Image no_shadows_;
  gpu::Image no_fog_;
  gpu::Owned<VkSampler> shadow_sampler_;
  gpu::Owned<VkSampler> fog_sampler_;
  gpu::Owned<VkDescriptorSet> set_;
};

}  // namespace muster::render
