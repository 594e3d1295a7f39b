#include <algorithm>

#include "muster/render.hpp"
#include "render/layout.hpp"

namespace muster::render {
namespace {

std::vector<VkBool32*> needed_of(Features& features) {
  return {&features.core.features.multiDrawIndirect,
          &features.core.features.drawIndirectFirstInstance,
          &features.core.features.shaderSampledImageArrayDynamicIndexing,
          &features.vulkan11.shaderDrawParameters,
          &features.vulkan12.drawIndirectCount,
          &features.vulkan12.scalarBlockLayout,
          &features.vulkan12.shaderSampledImageArrayNonUniformIndexing,
          &features.vulkan13.dynamicRendering,
          &features.vulkan13.maintenance4,
          &features.vulkan13.shaderDemoteToHelperInvocation,
          &features.vulkan13.synchronization2};
}

}  // namespace

Features::Features() {
  core.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2;
  vulkan11.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES;
  vulkan12.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES;
  vulkan13.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES;
  for (VkBool32* feature : needed_of(*this)) *feature = VK_TRUE;
}

const VkPhysicalDeviceFeatures2* Features::chain() {
  core.pNext = &vulkan11;
  vulkan11.pNext = &vulkan12;
  vulkan12.pNext = &vulkan13;
  return &core;
}

bool Features::are_offered_by(VkPhysicalDevice device) {
  VkPhysicalDeviceProperties properties;
  vkGetPhysicalDeviceProperties(device, &properties);
  if (properties.apiVersion < VK_API_VERSION_1_3 || properties.limits.maxComputeWorkGroupInvocations < kBlockSlots ||
      properties.limits.maxPerStageDescriptorSamplers < kMostTextures + 2) {
    return false;
  }
  Features offered;
  offered.chain();
  vkGetPhysicalDeviceFeatures2(device, &offered.core);
  return std::ranges::all_of(needed_of(offered), [](const VkBool32* feature) { return *feature == VK_TRUE; });
}

}  // namespace muster::render
