#include "viewer/swapchain.hpp"

#include <algorithm>

namespace muster::viewer {

Swapchain::Swapchain(Device& device, VkSurfaceKHR surface)
    : device_(device), surface_(device.gpu->own(surface, [instance = device.host.instance](VkSurfaceKHR gone) {
        vkDestroySurfaceKHR(instance, gone, nullptr);
      })) {}

gpu::Owned<VkSemaphore> Swapchain::semaphore() {
  return device_.gpu->make(vkCreateSemaphore, vkDestroySemaphore,
                           VkSemaphoreCreateInfo{VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO});
}

void Swapchain::create(VkExtent2D size) {
  VkPhysicalDevice physical = device_.host.physical_device;
  VkSurfaceCapabilitiesKHR offered;
  gpu::check(vkGetPhysicalDeviceSurfaceCapabilitiesKHR(physical, surface_.get(), &offered));
  const auto formats =
      gpu::enumerate<VkSurfaceFormatKHR>(vkGetPhysicalDeviceSurfaceFormatsKHR, physical, surface_.get());
  const auto same = std::ranges::find(formats, device_.host.colour_format, &VkSurfaceFormatKHR::format);
  const VkSurfaceFormatKHR format = same != formats.end() ? *same : formats.at(0);
  asked_ = size;
  size_ = {std::clamp(size.width, offered.minImageExtent.width, offered.maxImageExtent.width),
           std::clamp(size.height, offered.minImageExtent.height, offered.maxImageExtent.height)};
  swapchain_ = device_.gpu->make(vkCreateSwapchainKHR, vkDestroySwapchainKHR,
                                 VkSwapchainCreateInfoKHR{.sType = VK_STRUCTURE_TYPE_SWAPCHAIN_CREATE_INFO_KHR,
                                                          .surface = surface_.get(),
                                                          .minImageCount = offered.minImageCount,
                                                          .imageFormat = format.format,
                                                          .imageColorSpace = format.colorSpace,
                                                          .imageExtent = size_,
                                                          .imageArrayLayers = 1,
                                                          .imageUsage = VK_IMAGE_USAGE_TRANSFER_DST_BIT,
                                                          .preTransform = offered.currentTransform,
                                                          .compositeAlpha = VK_COMPOSITE_ALPHA_OPAQUE_BIT_KHR,
                                                          .presentMode = VK_PRESENT_MODE_FIFO_KHR,
                                                          .clipped = VK_TRUE,
                                                          .oldSwapchain = swapchain_.get()});
  images_ = gpu::enumerate<VkImage>(vkGetSwapchainImagesKHR, device_.host.device, swapchain_.get());
  drawn_.resize(images_.size());
  for (auto& drawn : drawn_) drawn = semaphore();
}

void Swapchain::present(VkCommandBuffer commands, Canvas& canvas) {
  const gpu::Image& source = canvas.colour();
  if (source.size.width != asked_.width || source.size.height != asked_.height) create(source.size);
  const auto is_usable = [&](VkResult result) {
    if (result == VK_ERROR_OUT_OF_DATE_KHR || result == VK_SUBOPTIMAL_KHR) asked_ = {};
    if (result != VK_ERROR_OUT_OF_DATE_KHR) gpu::check(result);
    return result >= 0;
  };
  const auto acquired = semaphore();
  uint32_t index = 0;
  VkSwapchainKHR swapchain = swapchain_.get();
  if (!is_usable(
          vkAcquireNextImageKHR(device_.host.device, swapchain, UINT64_MAX, acquired.get(), VK_NULL_HANDLE, &index))) {
    canvas.submit();
    return;
  }
  const auto corner = [](VkExtent2D size) {
    return VkOffset3D{static_cast<int>(size.width), static_cast<int>(size.height), 1};
  };
  const VkImageSubresourceLayers layers{source.aspect, 0, 0, 1};
  const VkImageBlit whole{layers, {{}, corner(source.size)}, layers, {{}, corner(size_)}};
  gpu::change_layout(commands, images_[index], source.aspect, VK_IMAGE_LAYOUT_UNDEFINED,
                     VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL);
  vkCmdBlitImage(commands, source.handle.get(), VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL, images_[index],
                 VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL, 1, &whole, VK_FILTER_NEAREST);
  gpu::change_layout(commands, images_[index], source.aspect, VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL,
                     VK_IMAGE_LAYOUT_PRESENT_SRC_KHR);
  VkSemaphore drawn = drawn_[index].get();
  canvas.submit(acquired.get(), drawn);
  const VkPresentInfoKHR shown{VK_STRUCTURE_TYPE_PRESENT_INFO_KHR, nullptr, 1, &drawn, 1, &swapchain, &index};
  is_usable(vkQueuePresentKHR(device_.queue, &shown));
}

}  // namespace muster::viewer
