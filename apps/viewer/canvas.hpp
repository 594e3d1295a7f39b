#pragma once

// An offscreen colour and depth target, and the command buffers that draw frames into it.

#include "base/file.hpp"
#include "base/math.hpp"
#include "image/image.hpp"
#include "viewer/device.hpp"

namespace muster::viewer {

/// Begins a pass that clears its targets. `colour` may be null. Afterwards they are in the attachment layout.
void begin_pass(VkCommandBuffer commands, const gpu::Image* colour, const vec3& background, const gpu::Image& depth,
                float farthest);

class Canvas {
 public:
  Canvas(Device& device, VkExtent2D size);
  Canvas(const Canvas&) = delete;
  Canvas& operator=(const Canvas&) = delete;
  ~Canvas();

  void resize(VkExtent2D size);
  VkRect2D area() const { return {{}, colour_.size}; }
  /// Between passes, it is the source of a transfer.
  const gpu::Image& colour() const { return colour_; }

  /// Waits until another frame may be in flight.
  VkCommandBuffer begin_frame();
  /// Ends a stage of the GPU's work, outside a pass.
  void mark(const char* stage);
  void begin_pass(const vec3& background, float farthest_depth = 0);
  void end_pass();
  void submit(VkSemaphore wait = VK_NULL_HANDLE, VkSemaphore signal = VK_NULL_HANDLE);

  /// Waits for every frame, and returns the milliseconds of the last one's stages.
  std::vector<std::pair<const char*, double>> finish();
  image::Pixels read();
  void save(const Path& png);

 private:
  struct Frame {
    VkCommandBuffer commands = VK_NULL_HANDLE;
    gpu::Owned<VkFence> done;
    gpu::Owned<VkQueryPool> clocks;
    std::vector<const char*> stages;
  };

  Frame& frame() { return frames_[count_ % frames_.size()]; }

  Device& device_;
  gpu::Gpu& gpu_;
  gpu::Owned<VkCommandPool> pool_;
  std::vector<Frame> frames_;
  size_t count_ = 0;
  gpu::Image colour_;
  gpu::Image depth_;
};

}  // namespace muster::viewer
