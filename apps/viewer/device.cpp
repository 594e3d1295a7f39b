#include "viewer/device.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace muster::viewer {
namespace {

[[noreturn]] void no_device(const std::string& cause) {
  throw Error(
      cause,
      "install your card's Vulkan driver, or Mesa's lavapipe (mesa-vulkan-drivers) to draw on the processor; in "
      "muster's own folder, `pixi run muster ...` has lavapipe");
}

/// Lower is better.
size_t rank_of(VkPhysicalDeviceType type) {
  constexpr std::array kOrder = {VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU, VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU,
                                 VK_PHYSICAL_DEVICE_TYPE_VIRTUAL_GPU};
  return static_cast<size_t>(std::ranges::find(kOrder, type) - kOrder.begin());
}

VkBool32 pass_on(VkDebugUtilsMessageSeverityFlagBitsEXT, VkDebugUtilsMessageTypeFlagsEXT,
                 const VkDebugUtilsMessengerCallbackDataEXT* message, void* wishes) {
  static_cast<const DeviceWishes*>(wishes)->complain(message->pMessage);
  return VK_FALSE;
}

}  // namespace

void Device::create_instance() {
  const VkApplicationInfo application{
      .sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .pApplicationName = "muster", .apiVersion = VK_API_VERSION_1_3};
  std::vector<const char*> extensions = wishes_.instance_extensions;
  const char* const layer = "VK_LAYER_KHRONOS_validation";
  const VkBool32 on = VK_TRUE;
  const std::array<VkLayerSettingEXT, 2> hazards = {
      {{layer, "validate_sync", VK_LAYER_SETTING_TYPE_BOOL32_EXT, 1, &on},
       {layer, "syncval_shader_accesses_heuristic", VK_LAYER_SETTING_TYPE_BOOL32_EXT, 1, &on}}};
  const VkLayerSettingsCreateInfoEXT settings{VK_STRUCTURE_TYPE_LAYER_SETTINGS_CREATE_INFO_EXT, nullptr, 2,
                                              hazards.data()};
  const bool validates = wishes_.complain != nullptr;
  if (validates) extensions.push_back(VK_EXT_DEBUG_UTILS_EXTENSION_NAME);
  const VkInstanceCreateInfo info{VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                  validates ? &settings : nullptr,
                                  0,
                                  &application,
                                  validates ? 1U : 0U,
                                  &layer,
                                  static_cast<uint32_t>(extensions.size()),
                                  extensions.data()};
  const VkResult created = vkCreateInstance(&info, nullptr, &host.instance);
  if (created == VK_ERROR_INCOMPATIBLE_DRIVER) no_device("there is no Vulkan driver");
  gpu::check(created);
  instance_ = {host.instance, [](VkInstance gone) { vkDestroyInstance(gone, nullptr); }};
  if (!validates) return;

  const auto create = reinterpret_cast<PFN_vkCreateDebugUtilsMessengerEXT>(
      vkGetInstanceProcAddr(host.instance, "vkCreateDebugUtilsMessengerEXT"));
  const auto destroy = reinterpret_cast<PFN_vkDestroyDebugUtilsMessengerEXT>(
      vkGetInstanceProcAddr(host.instance, "vkDestroyDebugUtilsMessengerEXT"));
  const VkDebugUtilsMessengerCreateInfoEXT listening{
      VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
      nullptr,
      0,
      VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT | VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
      VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
      pass_on,
      &wishes_};
  VkDebugUtilsMessengerEXT messenger = VK_NULL_HANDLE;
  gpu::check(create(host.instance, &listening, nullptr, &messenger));
  messenger_ = {messenger, [instance = host.instance, destroy](VkDebugUtilsMessengerEXT gone) {
                  destroy(instance, gone, nullptr);
                }};
}

void Device::choose() {
  size_t best = SIZE_MAX;
  const auto devices = gpu::enumerate<VkPhysicalDevice>(vkEnumeratePhysicalDevices, host.instance);
  for (VkPhysicalDevice device : devices) {
    VkPhysicalDeviceProperties properties;
    vkGetPhysicalDeviceProperties(device, &properties);
    if (!render::Features::are_offered_by(device)) continue;
    const auto families = gpu::enumerate<VkQueueFamilyProperties>(vkGetPhysicalDeviceQueueFamilyProperties, device);
    for (uint32_t i = 0; i < families.size() && rank_of(properties.deviceType) < best; ++i) {
      constexpr VkQueueFlags kNeeded = VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT;
      if ((families[i].queueFlags & kNeeded) != kNeeded ||
          (wishes_.presents && !wishes_.presents(host.instance, device, i)))
        continue;
      best = rank_of(properties.deviceType);
      host.physical_device = device;
      name = properties.deviceName;
      family = i;
    }
  }
  if (best == SIZE_MAX)
    no_device(devices.empty() ? "there is no Vulkan device"
                              : "no Vulkan device here has version 1.3 and the features that muster needs");
}

Device::Device(DeviceWishes wishes) : wishes_(std::move(wishes)), host{.frames_in_flight = wishes_.frames_in_flight} {
  create_instance();
  choose();
  const float priority = 1;
  const VkDeviceQueueCreateInfo one_queue{VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, family, 1, &priority};
  const char* const swapchain = VK_KHR_SWAPCHAIN_EXTENSION_NAME;
  render::Features features;
  const VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                .pNext = features.chain(),
                                .queueCreateInfoCount = 1,
                                .pQueueCreateInfos = &one_queue,
                                .enabledExtensionCount = wishes_.presents ? 1U : 0U,
                                .ppEnabledExtensionNames = &swapchain};
  gpu::check(vkCreateDevice(host.physical_device, &info, nullptr, &host.device));
  device_ = {host.device, [](VkDevice gone) { vkDestroyDevice(gone, nullptr); }};
  vkGetDeviceQueue(host.device, family, 0, &queue);
  gpu = std::make_unique<gpu::Gpu>(host.instance, host.physical_device, host.device, host.frames_in_flight);
}

}  // namespace muster::viewer
