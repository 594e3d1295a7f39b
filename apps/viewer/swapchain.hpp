#pragma once

// Shows a canvas on a surface.

#include "viewer/canvas.hpp"

namespace muster::viewer {

class Swapchain {
 public:
  /// Takes over the surface.
  Swapchain(Device& device, VkSurfaceKHR surface);

  /// Submits the canvas's frame, with a copy of it to the surface.
  void present(VkCommandBuffer commands, Canvas& canvas);

 private:
  void create(VkExtent2D size);
  gpu::Owned<VkSemaphore> semaphore();

  Device& device_;
  gpu::Owned<VkSurfaceKHR> surface_;
  gpu::Owned<VkSwapchainKHR> swapchain_;
  VkExtent2D size_{};
  VkExtent2D asked_{};  ///< 0 if the swapchain must be made again
  std::vector<VkImage> images_;
  std::vector<gpu::Owned<VkSemaphore>> drawn_;  ///< by image
};

}  // namespace muster::viewer
