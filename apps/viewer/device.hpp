#pragma once

// The best Vulkan device that has what the renderer needs, with one queue.

#include <string>

#include "gpu/gpu.hpp"
#include "muster/render.hpp"

namespace muster::viewer {

struct DeviceWishes {
  std::vector<const char*> instance_extensions;
  /// If set, the device must be able to show a window from this queue family.
  std::function<bool(VkInstance, VkPhysicalDevice, uint32_t)> presents;
  /// If set, the validation layer is on, and tells it each warning and error.
  std::function<void(const char*)> complain;
  uint32_t frames_in_flight = 1;
};

class Device {
  // Declared first, so that they go last.
  DeviceWishes wishes_;
  std::shared_ptr<VkInstance_T> instance_;
  std::shared_ptr<VkDebugUtilsMessengerEXT_T> messenger_;
  std::shared_ptr<VkDevice_T> device_;

 public:
  explicit Device(DeviceWishes wishes = {});

  render::Host host;
  std::string name;
  uint32_t family = 0;
  VkQueue queue = VK_NULL_HANDLE;
  std::unique_ptr<gpu::Gpu> gpu;

 private:
  void create_instance();
  void choose();
};

}  // namespace muster::viewer
