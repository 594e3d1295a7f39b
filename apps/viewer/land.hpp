#pragma once

// The battle's ground, sky and fog of war.

#include "render/scene_set.hpp"
#include "viewer/device.hpp"

namespace muster::viewer {

class Land {
 public:
  explicit Land(Device& device);

  /// Lifts the fog, over a square of this half side, around those of the first `count` units that `sees`.
  void survey(VkCommandBuffer commands, const crowd::Pool& pool, size_t count, float half_side,
              const std::function<bool(size_t)>& sees);
  const render::FogOfWar& fog() const { return fog_; }

  /// Outside a pass.
  void prepare(VkCommandBuffer commands, const render::Frame& frame);
  /// Returns the draw calls. The camera's depth is 0 at no end.
  size_t draw(VkCommandBuffer commands, const render::Camera& camera) const;

  render::SceneSet scene;

 private:
  gpu::Gpu& gpu_;
  gpu::PipelineLayout layout_;
  gpu::Owned<VkPipeline> pipeline_;
  gpu::Image fog_map_;
  render::FogOfWar fog_;
};

}  // namespace muster::viewer
