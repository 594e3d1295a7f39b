#pragma once

// The published way to draw a crowd, as the yardstick for `battle --path reference`: 48-byte instances are listed on
// the CPU and all uploaded, and each frame of each level is a mesh with a draw of its own. To make it as fast as that
// method outputs, it has our lister, our packed vertices and our shading, and only the poses that our impostors have.

#include "render/viewport.hpp"

namespace muster::viewer {

class ReferenceCrowd {
 public:
  /// `viewport` draws the markers, and lends its camera and light. `types` are those that its renderer has.
  ReferenceCrowd(render::Viewport& viewport, std::vector<render::TypeData> types);

  /// Sorts the lists by pose into mapped memory, and records its copy. Call it after the viewport's `upload`.
  void upload(VkCommandBuffer commands, const crowd::Lists& lists, const crowd::Lists& shadow_lists);
  /// Returns the draw calls.
  size_t draw(VkCommandBuffer commands, bool is_shadow) const;

 private:
  struct Mesh {
    uint8_t type;
    uint8_t level;
    uint32_t frame;
    uint32_t first;
    uint32_t count;
  };

  void sort(const crowd::List& list, uint8_t* instances, uint32_t first, std::vector<Mesh>& meshes) const;

  render::Viewport::State& view_;
  std::vector<render::TypeData> types_;
  std::array<gpu::Owned<VkPipeline>, 2> pipelines_;  ///< of the main view, and of the shadows
  std::array<std::vector<Mesh>, 2> meshes_;
  gpu::Buffer instances_;
};

}  // namespace muster::viewer
