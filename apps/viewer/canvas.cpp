#include "viewer/canvas.hpp"

#include "base/id.hpp"

namespace muster::viewer {
namespace {

constexpr uint32_t kMostClocks = 16;

VkRenderingAttachmentInfo cleared(VkCommandBuffer commands, const gpu::Image& image, VkClearValue value) {
  gpu::change_layout(commands, image, VK_IMAGE_LAYOUT_UNDEFINED, VK_IMAGE_LAYOUT_ATTACHMENT_OPTIMAL);
  return {.sType = VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO,
          .imageView = image.view.get(),
          .imageLayout = VK_IMAGE_LAYOUT_ATTACHMENT_OPTIMAL,
          .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR,
          .storeOp = VK_ATTACHMENT_STORE_OP_STORE,
          .clearValue = value};
}

}  // namespace

void begin_pass(VkCommandBuffer commands, const gpu::Image* colour, const vec3& background, const gpu::Image& depth,
                float farthest) {
  const VkRenderingAttachmentInfo depths = cleared(commands, depth, {.depthStencil = {farthest, 0}});
  VkRenderingAttachmentInfo colours{};
  if (colour != nullptr)
    colours = cleared(commands, *colour, {.color = {{background.r, background.g, background.b, 1}}});
  const VkRenderingInfo pass{VK_STRUCTURE_TYPE_RENDERING_INFO, nullptr,  0,      {{}, depth.size}, 1, 0,
                             colour != nullptr ? 1U : 0U,      &colours, &depths};
  vkCmdBeginRendering(commands, &pass);
}

Canvas::Canvas(Device& device, VkExtent2D size)
    : device_(device), gpu_(*device.gpu), frames_(device.host.frames_in_flight) {
  pool_ = gpu_.make(vkCreateCommandPool, vkDestroyCommandPool,
                    VkCommandPoolCreateInfo{VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, nullptr,
                                            VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT, device.family});
  for (Frame& each : frames_) {
    const VkCommandBufferAllocateInfo one{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr, pool_.get(),
                                          VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
    gpu::check(vkAllocateCommandBuffers(gpu_.device(), &one, &each.commands));
    each.done =
        gpu_.make(vkCreateFence, vkDestroyFence,
                  VkFenceCreateInfo{VK_STRUCTURE_TYPE_FENCE_CREATE_INFO, nullptr, VK_FENCE_CREATE_SIGNALED_BIT});
    each.clocks = gpu_.make(vkCreateQueryPool, vkDestroyQueryPool,
                            VkQueryPoolCreateInfo{VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, nullptr, 0,
                                                  VK_QUERY_TYPE_TIMESTAMP, kMostClocks});
  }
  resize(size);
}

Canvas::~Canvas() { vkDeviceWaitIdle(gpu_.device()); }

void Canvas::resize(VkExtent2D size) {
  colour_ = gpu_.image(size, device_.host.colour_format,
                       VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT);
  depth_ = gpu_.image(size, device_.host.depth_format, VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT);
}

VkCommandBuffer Canvas::begin_frame() {
  ++count_;
  VkFence done = frame().done.get();
  gpu::check(vkWaitForFences(gpu_.device(), 1, &done, VK_TRUE, UINT64_MAX));
  gpu_.begin_frame();
  const VkCommandBufferBeginInfo once{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, nullptr,
                                      VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
  gpu::check(vkBeginCommandBuffer(frame().commands, &once));
  vkCmdResetQueryPool(frame().commands, frame().clocks.get(), 0, kMostClocks);
  frame().stages.clear();
  mark("");
  return frame().commands;
}

void Canvas::mark(const char* stage) {
  vkCmdWriteTimestamp2(frame().commands, gpu::kEverything, frame().clocks.get(), append(frame().stages, stage));
}

void Canvas::begin_pass(const vec3& background, float farthest_depth) {
  viewer::begin_pass(frame().commands, &colour_, background, depth_, farthest_depth);
}

void Canvas::end_pass() {
  vkCmdEndRendering(frame().commands);
  gpu::change_layout(frame().commands, colour_, VK_IMAGE_LAYOUT_ATTACHMENT_OPTIMAL,
                     VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL);
}

void Canvas::submit(VkSemaphore wait, VkSemaphore signal) {
  gpu::check(vkEndCommandBuffer(frame().commands));
  const VkPipelineStageFlags waits_at = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
  const VkSubmitInfo work{VK_STRUCTURE_TYPE_SUBMIT_INFO,
                          nullptr,
                          wait != VK_NULL_HANDLE ? 1U : 0U,
                          &wait,
                          &waits_at,
                          1,
                          &frame().commands,
                          signal != VK_NULL_HANDLE ? 1U : 0U,
                          &signal};
  VkFence done = frame().done.get();
  gpu::check(vkResetFences(gpu_.device(), 1, &done));
  gpu::check(vkQueueSubmit(device_.queue, 1, &work, done));
}

std::vector<std::pair<const char*, double>> Canvas::finish() {
  gpu::check(vkQueueWaitIdle(device_.queue));
  const std::vector<const char*>& stages = frame().stages;
  std::array<uint64_t, kMostClocks> ticks{};
  gpu::check(vkGetQueryPoolResults(gpu_.device(), frame().clocks.get(), 0, static_cast<uint32_t>(stages.size()),
                                   sizeof(ticks), ticks.data(), sizeof(uint64_t), VK_QUERY_RESULT_64_BIT));
  std::vector<std::pair<const char*, double>> times;
  for (size_t i = 1; i < stages.size(); ++i)
    times.emplace_back(stages[i], static_cast<double>(ticks[i] - ticks[i - 1]) * gpu_.limits().timestampPeriod / 1e6);
  return times;
}

image::Pixels Canvas::read() {
  const auto [width, height] = colour_.size;
  image::Pixels pixels(static_cast<int>(width), static_cast<int>(height));
  VkCommandBuffer commands = begin_frame();
  const gpu::Buffer copy = gpu_.buffer(pixels.bytes.size(), gpu::Memory::readback);
  const VkBufferImageCopy whole{0, 0, 0, {colour_.aspect, 0, 0, 1}, {}, {width, height, 1}};
  vkCmdCopyImageToBuffer(commands, colour_.handle.get(), VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL, copy.get(), 1, &whole);
  gpu::barrier(commands, gpu::kTransfer, VK_PIPELINE_STAGE_2_HOST_BIT);
  submit();
  finish();
  for (size_t i = 0; i < pixels.bytes.size(); i += 4)
    store(pixels.bytes.data() + i, glm::u8vec4(copy.mapped[i + 2], copy.mapped[i + 1], copy.mapped[i], UINT8_MAX));
  return pixels;
}

void Canvas::save(const Path& png) { write_files({{png, {image::encode(read(), image::Encoding::png, false)}}}); }

}  // namespace muster::viewer
