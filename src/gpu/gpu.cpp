#include "gpu/gpu.hpp"

#include <vma/vk_mem_alloc.h>

#include <algorithm>

#include "base/error.hpp"

namespace muster::gpu {
namespace {

constexpr size_t kLeastStaging = size_t{1} << 20;

size_t with_headroom(size_t size) { return round_up(size + size / 4 + 1, 256); }

template <class Barrier>
Barrier between(VkStructureType type, VkPipelineStageFlags2 earlier, VkPipelineStageFlags2 later) {
  return {type,    nullptr,
          earlier, VK_ACCESS_2_MEMORY_WRITE_BIT,
          later,   VK_ACCESS_2_MEMORY_READ_BIT | VK_ACCESS_2_MEMORY_WRITE_BIT};
}

}  // namespace

void check(VkResult result) {
  if (result == VK_ERROR_OUT_OF_DEVICE_MEMORY || result == VK_ERROR_OUT_OF_HOST_MEMORY)
    throw Error("the Vulkan device is out of memory", "draw less, or a smaller picture");
  if (result < 0) fail("Vulkan failed with the error {}", static_cast<int>(result));
}

Gpu::Gpu(VkInstance instance, VkPhysicalDevice physical_device, VkDevice device, uint32_t frames_in_flight)
    : device_(device), frames_(std::max(frames_in_flight, 1U)) {
  VkPhysicalDeviceProperties properties;
  vkGetPhysicalDeviceProperties(physical_device, &properties);
  limits_ = properties.limits;
  const VmaAllocatorCreateInfo info{.physicalDevice = physical_device,
                                    .device = device,
                                    .instance = instance,
                                    .vulkanApiVersion = VK_API_VERSION_1_3};
  check(vmaCreateAllocator(&info, &allocator_));
}

Gpu::~Gpu() {
  for (Frame& frame : frames_) frame.staging = {};
  for (const Frame& frame : frames_) {
    for (const auto& destroy : frame.retired) destroy();
  }
  vmaDestroyAllocator(allocator_);
}

void Gpu::begin_frame() {
  frames_.push_back(std::move(frames_.front()));
  frames_.pop_front();
  Frame& frame = frames_.back();
  // Loading can need far more room than drawing.
  if (frame.staging.size > 64 * std::max(frame.wanted, kLeastStaging)) frame.staging = {};
  for (const auto& destroy : std::exchange(frame.retired, {})) destroy();
  frame.staged = frame.wanted = 0;
}

Buffer Gpu::buffer(size_t size, Memory memory) {
  const VkBufferCreateInfo info{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                .size = std::max<size_t>(size, 16),
                                .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT};
  VkBufferCreateInfo used = info;
  VmaAllocationCreateInfo wish{.usage = VMA_MEMORY_USAGE_AUTO_PREFER_DEVICE};
  if (memory == Memory::device) {
    used.usage |= VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT | VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                  VK_BUFFER_USAGE_INDEX_BUFFER_BIT | VK_BUFFER_USAGE_VERTEX_BUFFER_BIT |
                  VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT;
  } else {
    const VmaAllocationCreateFlags access = memory == Memory::upload
                                                ? VMA_ALLOCATION_CREATE_HOST_ACCESS_SEQUENTIAL_WRITE_BIT
                                                : VMA_ALLOCATION_CREATE_HOST_ACCESS_RANDOM_BIT;
    wish = {access | VMA_ALLOCATION_CREATE_MAPPED_BIT, VMA_MEMORY_USAGE_AUTO_PREFER_HOST,
            VK_MEMORY_PROPERTY_HOST_COHERENT_BIT};
  }
  VkBuffer handle = VK_NULL_HANDLE;
  VmaAllocation allocation = nullptr;
  VmaAllocationInfo placed;
  check(vmaCreateBuffer(allocator_, &used, &wish, &handle, &allocation, &placed));
  return {own(handle, [this, allocation](VkBuffer gone) { vmaDestroyBuffer(allocator_, gone, allocation); }), info.size,
          static_cast<uint8_t*>(placed.pMappedData)};
}

Image Gpu::image(VkExtent2D size, VkFormat format, VkImageUsageFlags usage, uint32_t mip_levels) {
  if (std::max(size.width, size.height) > limits_.maxImageDimension2D) {
    fail("an image of {}x{} is past this device's limit of {} a side", size.width, size.height,
         limits_.maxImageDimension2D);
  }
  const VkImageCreateInfo info{.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                               .imageType = VK_IMAGE_TYPE_2D,
                               .format = format,
                               .extent = {size.width, size.height, 1},
                               .mipLevels = mip_levels,
                               .arrayLayers = 1,
                               .samples = VK_SAMPLE_COUNT_1_BIT,
                               .usage = usage};
  const VmaAllocationCreateInfo wish{.usage = VMA_MEMORY_USAGE_AUTO_PREFER_DEVICE};
  VkImage handle = VK_NULL_HANDLE;
  VmaAllocation allocation = nullptr;
  check(vmaCreateImage(allocator_, &info, &wish, &handle, &allocation, nullptr));
  const bool is_depth = format == VK_FORMAT_D16_UNORM || format == VK_FORMAT_D32_SFLOAT;
  Image made{own(handle, [this, allocation](VkImage gone) { vmaDestroyImage(allocator_, gone, allocation); }), nullptr,
             size, is_depth ? VK_IMAGE_ASPECT_DEPTH_BIT : VK_IMAGE_ASPECT_COLOR_BIT};
  made.view = make(vkCreateImageView, vkDestroyImageView,
                   VkImageViewCreateInfo{.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                                         .image = handle,
                                         .viewType = VK_IMAGE_VIEW_TYPE_2D,
                                         .format = format,
                                         .subresourceRange = {made.aspect, 0, mip_levels, 0, 1}});
  return made;
}

Staged Gpu::stage(size_t size) {
  Frame& frame = frames_.back();
  size = round_up(size, 64);
  frame.wanted += size;
  if (frame.staging.size == 0 || frame.staged + size > frame.staging.size) {
    frame.staging =
        buffer(std::max(with_headroom(std::max(size, std::min(frame.wanted, 256 * kLeastStaging))), kLeastStaging),
               Memory::upload);
    frame.staged = 0;
  }
  const size_t offset = std::exchange(frame.staged, frame.staged + size);
  return {frame.staging.get(), offset, frame.staging.mapped + offset};
}

void Gpu::reserve(VkCommandBuffer commands, Buffer& storage, size_t size) {
  if (storage.size > 0 && size <= storage.size) return;
  const size_t most = limits_.maxStorageBufferRange & ~size_t{3};
  if (size > most) {
    throw Error(text("a buffer of {} MiB is past this device's limit of {} MiB", size >> 20, most >> 20),
                "draw fewer units, types, frames or pixels");
  }
  const Buffer old = std::exchange(storage, buffer(std::min(with_headroom(size), most)));
  barrier(commands, kEverything, kTransfer);
  const VkBufferCopy kept{.size = old.size};
  if (old.size > 0) vkCmdCopyBuffer(commands, old.get(), storage.get(), 1, &kept);
  vkCmdFillBuffer(commands, storage.get(), old.size, VK_WHOLE_SIZE, 0);
  barrier(commands, kTransfer, kEverything);
}

void Gpu::upload(VkCommandBuffer commands, const Buffer& to, ByteSpan bytes, size_t offset) {
  if (bytes.empty()) return;
  const Staged from = stage(bytes.size());
  std::ranges::copy(bytes, from.data);
  const VkBufferCopy region{from.offset, offset, bytes.size()};
  vkCmdCopyBuffer(commands, from.buffer, to.get(), 1, &region);
}

void barrier(VkCommandBuffer commands, VkPipelineStageFlags2 earlier, VkPipelineStageFlags2 later) {
  const auto memory = between<VkMemoryBarrier2>(VK_STRUCTURE_TYPE_MEMORY_BARRIER_2, earlier, later);
  const VkDependencyInfo dependency{
      .sType = VK_STRUCTURE_TYPE_DEPENDENCY_INFO, .memoryBarrierCount = 1, .pMemoryBarriers = &memory};
  vkCmdPipelineBarrier2(commands, &dependency);
}

void change_layout(VkCommandBuffer commands, VkImage image, VkImageAspectFlags aspect, VkImageLayout from,
                   VkImageLayout to, uint32_t first_level, uint32_t levels) {
  auto change = between<VkImageMemoryBarrier2>(VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER_2, kEverything, kEverything);
  change.oldLayout = from;
  change.newLayout = to;
  change.image = image;
  change.subresourceRange = {aspect, first_level, levels, 0, 1};
  const VkDependencyInfo dependency{
      .sType = VK_STRUCTURE_TYPE_DEPENDENCY_INFO, .imageMemoryBarrierCount = 1, .pImageMemoryBarriers = &change};
  vkCmdPipelineBarrier2(commands, &dependency);
}

}  // namespace muster::gpu
