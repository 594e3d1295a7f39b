#pragma once

// Memory and lifetimes on a Vulkan device that someone else owns.

#include <vulkan/vulkan.h>

#include <deque>
#include <functional>
#include <memory>
#include <vector>

#include "base/bytes.hpp"

struct VmaAllocator_T;

namespace muster::gpu {

/// Throws Error unless `result` is a success.
void check(VkResult result);

/// A Vulkan object that is destroyed once nothing names it and the frames that may use it are done.
template <class Object>
using Owned = std::shared_ptr<std::remove_pointer_t<Object>>;

/// The results of a call that is first asked for their number.
template <class Item, class Call, class... Arguments>
std::vector<Item> enumerate(Call call, Arguments... arguments) {
  uint32_t count = 0;
  call(arguments..., &count, nullptr);
  std::vector<Item> items(count);
  call(arguments..., &count, items.data());
  return items;
}

template <class Range>
ByteSpan bytes_of(const Range& items) {
  return {reinterpret_cast<const uint8_t*>(std::data(items)), std::size(items) * sizeof(*std::data(items))};
}

struct Buffer {
  Owned<VkBuffer> handle;
  size_t size = 0;
  uint8_t* mapped = nullptr;

  VkBuffer get() const { return handle.get(); }
};

enum class Memory : uint8_t { device, upload, readback };

/// Mapped room that holds until the frame is done.
struct Staged {
  VkBuffer buffer;
  size_t offset;
  uint8_t* data;
};

struct Image {
  Owned<VkImage> handle;
  Owned<VkImageView> view;
  VkExtent2D size{};
  VkImageAspectFlags aspect = 0;
};

/// Must outlive all that it makes, and the device must be idle when it outputs.
class Gpu {
 public:
  Gpu(VkInstance instance, VkPhysicalDevice physical_device, VkDevice device, uint32_t frames_in_flight);
  Gpu(const Gpu&) = delete;
  Gpu& operator=(const Gpu&) = delete;
  ~Gpu();

  VkDevice device() const { return device_; }
  const VkPhysicalDeviceLimits& limits() const { return limits_; }

  /// The frame that began `frames_in_flight` calls ago must be done.
  void begin_frame();

  template <class Object, class Destroy>
  Owned<Object> own(Object object, Destroy destroy) {
    return {object, [this, destroy](Object gone) { frames_.back().retired.emplace_back([=] { destroy(gone); }); }};
  }

  template <class Object, class Info>
  Owned<Object> make(VkResult (*create)(VkDevice, const Info*, const VkAllocationCallbacks*, Object*),
                     void (*destroy)(VkDevice, Object, const VkAllocationCallbacks*), const Info& info) {
    Object object{};
    check(create(device_, &info, nullptr, &object));
    return own(object, [device = device_, destroy](Object gone) { destroy(device, gone, nullptr); });
  }

  Buffer buffer(size_t size, Memory memory = Memory::device);
  Image image(VkExtent2D size, VkFormat format, VkImageUsageFlags usage, uint32_t mip_levels = 1);
  Staged stage(size_t size);

  /// Makes a storage buffer at least this large, with headroom. It keeps its contents, and new room is zero.
  void reserve(VkCommandBuffer commands, Buffer& storage, size_t size);
  /// Records a copy from the host, with no barrier around it.
  void upload(VkCommandBuffer commands, const Buffer& to, ByteSpan bytes, size_t offset = 0);

 private:
  struct Frame {
    std::vector<std::function<void()>> retired;
    Buffer staging;
    size_t staged = 0;  ///< in `staging`
    size_t wanted = 0;  ///< in it and in those that it replaced
  };

  VkDevice device_;
  VkPhysicalDeviceLimits limits_;
  VmaAllocator_T* allocator_ = nullptr;
  std::deque<Frame> frames_;  ///< the last is being recorded
};

inline constexpr VkPipelineStageFlags2 kTransfer = VK_PIPELINE_STAGE_2_ALL_TRANSFER_BIT;
inline constexpr VkPipelineStageFlags2 kCompute = VK_PIPELINE_STAGE_2_COMPUTE_SHADER_BIT;
inline constexpr VkPipelineStageFlags2 kEverything = VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT;

/// What the earlier stages did is done and visible before the later ones start.
void barrier(VkCommandBuffer commands, VkPipelineStageFlags2 earlier, VkPipelineStageFlags2 later);

/// A barrier between all stages that also changes the layout of an image's levels.
void change_layout(VkCommandBuffer commands, VkImage image, VkImageAspectFlags aspect, VkImageLayout from,
                   VkImageLayout to, uint32_t first_level = 0, uint32_t levels = VK_REMAINING_MIP_LEVELS);
inline void change_layout(VkCommandBuffer commands, const Image& image, VkImageLayout from, VkImageLayout to) {
  change_layout(commands, image.handle.get(), image.aspect, from, to);
}

}  // namespace muster::gpu
