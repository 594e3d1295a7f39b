#include "viewer/screen.hpp"

#include <GLFW/glfw3.h>
#include <imgui.h>
#include <imgui_impl_glfw.h>
#include <imgui_impl_vulkan.h>

#include "base/error.hpp"
#include "cli/console.hpp"

namespace muster::viewer {
namespace {

std::shared_ptr<GLFWwindow> open_window(const cli::Showing& showing, const std::string& title) {
  if (!showing.screenshot.empty() && extension_of(showing.screenshot) != ".png")
    throw Error("a screenshot's name must end in .png").in_file(showing.screenshot.string());
  if (!showing.has_window()) return nullptr;
  glfwInitVulkanLoader(vkGetInstanceProcAddr);
  GLFWwindow* window = nullptr;
  if (glfwInit() == GLFW_TRUE) {
    glfwWindowHint(GLFW_CLIENT_API, GLFW_NO_API);
    window = glfwCreateWindow(static_cast<int>(showing.size[0]), static_cast<int>(showing.size[1]), title.c_str(),
                              nullptr, nullptr);
  }
  if (window == nullptr)
    throw Error("there is no display to open a window on", "set DISPLAY, or pass --headless or --screenshot FILE");
  return {window, [](GLFWwindow*) { glfwTerminate(); }};
}

DeviceWishes wishes_for(bool has_window) {
  if (!has_window) return {};
  uint32_t count = 0;
  const char** names = glfwGetRequiredInstanceExtensions(&count);
  return {{names, names + count}, glfwGetPhysicalDevicePresentationSupport};
}

void start_overlay(GLFWwindow* window, const Device& device) {
  ImGui::CreateContext();
  ImGui::GetIO().IniFilename = nullptr;
  ImGui::GetStyle().Colors[ImGuiCol_WindowBg] = {0, 0, 0, 0.85F};
  ImGui::GetStyle().WindowBorderSize = 0;
  ImGui_ImplGlfw_InitForVulkan(window, true);
  ImGui_ImplVulkan_InitInfo info{};
  info.ApiVersion = VK_API_VERSION_1_3;
  info.Instance = device.host.instance;
  info.PhysicalDevice = device.host.physical_device;
  info.Device = device.host.device;
  info.QueueFamily = device.family;
  info.Queue = device.queue;
  info.DescriptorPoolSize = IMGUI_IMPL_VULKAN_MINIMUM_SAMPLED_IMAGE_POOL_SIZE;
  info.MinImageCount = info.ImageCount = 2;
  info.UseDynamicRendering = true;
  info.PipelineInfoMain.PipelineRenderingCreateInfo = {VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO,
                                                       nullptr,
                                                       0,
                                                       1,
                                                       &device.host.colour_format,
                                                       device.host.depth_format};
  ImGui_ImplVulkan_Init(&info);
}

}  // namespace

Screen::Screen(const cli::Showing& showing, const std::string& title)
    : window_(open_window(showing, title)),
      device(wishes_for(has_window())),
      canvas(device, {showing.size[0], showing.size[1]}),
      title_(title) {
  if (!has_window()) return;
  VkSurfaceKHR surface = VK_NULL_HANDLE;
  gpu::check(glfwCreateWindowSurface(device.host.instance, window_.get(), nullptr, &surface));
  swapchain_.emplace(device, surface);
  start_overlay(window_.get(), device);
}

Screen::~Screen() {
  if (!has_window()) return;
  vkDeviceWaitIdle(device.host.device);
  ImGui_ImplVulkan_Shutdown();
  ImGui_ImplGlfw_Shutdown();
  ImGui::DestroyContext();
}

bool Screen::next_frame() {
  if (!has_window()) return true;
  ivec2 size(0);
  for (glfwPollEvents();; glfwWaitEvents()) {  // a minimized window has no size
    if (glfwWindowShouldClose(window_.get()) == GLFW_TRUE) return false;
    glfwGetFramebufferSize(window_.get(), &size.x, &size.y);
    if (smallest(size) > 0) break;
  }
  const VkExtent2D wanted{static_cast<uint32_t>(size.x), static_cast<uint32_t>(size.y)};
  if (wanted.width != canvas.area().extent.width || wanted.height != canvas.area().extent.height) canvas.resize(wanted);
  ImGui_ImplVulkan_NewFrame();
  ImGui_ImplGlfw_NewFrame();
  ImGui::NewFrame();
  return !ImGui::IsKeyPressed(ImGuiKey_Escape);
}

size_t Screen::draw_overlay(VkCommandBuffer commands) const {
  if (!has_window()) return 0;
  ImGui::Render();
  ImGui_ImplVulkan_RenderDrawData(ImGui::GetDrawData(), commands);
  size_t draws = 0;
  for (const ImDrawList* list : ImGui::GetDrawData()->CmdLists) draws += static_cast<size_t>(list->CmdBuffer.size());
  return draws;
}

void Screen::submit(VkCommandBuffer commands, size_t draws) {
  if (!swapchain_) {
    canvas.submit();
    return;
  }
  swapchain_->present(commands, canvas);
  if (std::exchange(titled_draws_, draws) != draws)
    glfwSetWindowTitle(window_.get(), text("{}: {}", title_, cli::counted(draws, "draw")).c_str());
}

void begin_panel() {
  ImGui::SetNextWindowPos({10, 10});
  ImGui::Begin("panel", nullptr,
               ImGuiWindowFlags_NoDecoration | ImGuiWindowFlags_AlwaysAutoResize | ImGuiWindowFlags_NoInputs);
}

}  // namespace muster::viewer
