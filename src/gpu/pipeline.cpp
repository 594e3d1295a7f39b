#include "gpu/pipeline.hpp"

#include <array>

#include "base/error.hpp"

namespace muster::gpu {
namespace {

constexpr size_t kMostVertexBuffers = 16;

uint32_t size_of(VkFormat attribute) {
  switch (attribute) {
    case VK_FORMAT_R32G32B32A32_SFLOAT: return 16;
    case VK_FORMAT_R32G32B32_SFLOAT: return 12;
    case VK_FORMAT_R32G32_UINT:
    case VK_FORMAT_R32G32_SFLOAT: return 8;
    case VK_FORMAT_R8G8B8A8_UNORM: return 4;
    default: fail("vertex format {} has no size", static_cast<int>(attribute));
  }
}

uint32_t count_of(const auto& items) { return static_cast<uint32_t>(items.size()); }

VkPipelineShaderStageCreateInfo stage_of(VkShaderStageFlagBits stage, const Owned<VkShaderModule>& module,
                                         const VkSpecializationInfo* constants = nullptr) {
  return {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, nullptr, 0, stage, module.get(), "main", constants};
}

}  // namespace

SetLayout::SetLayout(Gpu& gpu, std::vector<Binding> bindings) : gpu_(gpu), bindings_(std::move(bindings)) {
  std::vector<VkDescriptorSetLayoutBinding> numbered;
  numbered.reserve(bindings_.size());
  for (const auto& [type, count] : bindings_)
    numbered.push_back({count_of(numbered), type, count, VK_SHADER_STAGE_ALL});
  handle_ = gpu.make(vkCreateDescriptorSetLayout, vkDestroyDescriptorSetLayout,
                     VkDescriptorSetLayoutCreateInfo{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                                     .bindingCount = count_of(numbered),
                                                     .pBindings = numbered.data()});
}

Owned<VkDescriptorSet> SetLayout::make_set(const std::vector<Resource>& resources) const {
  std::vector<VkDescriptorPoolSize> sizes;
  sizes.reserve(bindings_.size());
  for (const auto& [type, count] : bindings_) sizes.push_back({type, count});
  const auto pool = gpu_.make(vkCreateDescriptorPool, vkDestroyDescriptorPool,
                              VkDescriptorPoolCreateInfo{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                                         .maxSets = 1,
                                                         .poolSizeCount = count_of(sizes),
                                                         .pPoolSizes = sizes.data()});
  VkDescriptorSetLayout layout = get();
  const VkDescriptorSetAllocateInfo wanted{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr, pool.get(), 1,
                                           &layout};
  VkDescriptorSet set = VK_NULL_HANDLE;
  check(vkAllocateDescriptorSets(gpu_.device(), &wanted, &set));

  std::vector<VkDescriptorBufferInfo> buffers(resources.size());
  std::vector<VkDescriptorImageInfo> images(resources.size());
  for (size_t i = 0; i < resources.size(); ++i) {
    if (const auto* image = std::get_if<Sampled>(&resources[i])) {
      images[i] = {image->sampler, image->view, VK_IMAGE_LAYOUT_READ_ONLY_OPTIMAL};
    } else {
      buffers[i] = {std::get<VkBuffer>(resources[i]), 0, VK_WHOLE_SIZE};
    }
  }
  std::vector<VkWriteDescriptorSet> writes;
  size_t next = 0;
  for (const auto& [type, count] : bindings_) {
    writes.push_back({VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, nullptr, set, count_of(writes), 0, count, type,
                      &images.at(next), &buffers.at(next)});
    next += count;
  }
  vkUpdateDescriptorSets(gpu_.device(), count_of(writes), writes.data(), 0, nullptr);
  return {pool, set};
}

PipelineLayout::PipelineLayout(Gpu& gpu, const std::vector<VkDescriptorSetLayout>& sets) : gpu_(gpu) {
  const VkPushConstantRange pushed{VK_SHADER_STAGE_ALL, 0, 128};
  handle_ = gpu.make(vkCreatePipelineLayout, vkDestroyPipelineLayout,
                     VkPipelineLayoutCreateInfo{VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, nullptr, 0,
                                                count_of(sets), sets.data(), 1, &pushed});
}

Owned<VkShaderModule> PipelineLayout::module(Code code) const {
  if (code.empty()) return nullptr;
  return gpu_.make(vkCreateShaderModule, vkDestroyShaderModule,
                   VkShaderModuleCreateInfo{VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0, code.size_bytes(),
                                            code.data()});
}

Owned<VkPipeline> PipelineLayout::own(VkPipeline pipeline) const {
  return gpu_.own(pipeline, [device = gpu_.device()](VkPipeline gone) { vkDestroyPipeline(device, gone, nullptr); });
}

Owned<VkPipeline> PipelineLayout::compute(Code code) const {
  const auto shader = module(code);
  const VkComputePipelineCreateInfo info{.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                         .stage = stage_of(VK_SHADER_STAGE_COMPUTE_BIT, shader),
                                         .layout = handle_.get()};
  VkPipeline pipeline = VK_NULL_HANDLE;
  check(vkCreateComputePipelines(gpu_.device(), VK_NULL_HANDLE, 1, &info, nullptr, &pipeline));
  return own(pipeline);
}

Owned<VkPipeline> PipelineLayout::graphics(const Graphics& wanted) const {
  std::vector<VkSpecializationMapEntry> entries;
  entries.reserve(wanted.constants.size());
  for (uint32_t i = 0; i < wanted.constants.size(); ++i) entries.push_back({i, 4 * i, 4});
  const VkSpecializationInfo constants{count_of(entries), entries.data(), 4 * entries.size(), wanted.constants.data()};
  const std::array modules = {module(wanted.vertex), module(wanted.fragment)};
  const std::array stages = {stage_of(VK_SHADER_STAGE_VERTEX_BIT, modules[0], &constants),
                             stage_of(VK_SHADER_STAGE_FRAGMENT_BIT, modules[1], &constants)};

  std::vector<VkVertexInputBindingDescription> buffers;
  std::vector<VkVertexInputAttributeDescription> attributes;
  for (const VertexBuffer& buffer : wanted.buffers) {
    uint32_t offset = 0;
    for (const VkFormat format : buffer.attributes) {
      attributes.push_back({count_of(attributes), count_of(buffers), format, offset});
      offset += size_of(format);
    }
    buffers.push_back({count_of(buffers), offset,
                       buffer.is_per_instance ? VK_VERTEX_INPUT_RATE_INSTANCE : VK_VERTEX_INPUT_RATE_VERTEX});
  }
  const VkPipelineVertexInputStateCreateInfo input{VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO,
                                                   nullptr,
                                                   0,
                                                   count_of(buffers),
                                                   buffers.data(),
                                                   count_of(attributes),
                                                   attributes.data()};
  const VkPipelineInputAssemblyStateCreateInfo assembly{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO, .topology = wanted.topology};
  const VkPipelineViewportStateCreateInfo viewport{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO, .viewportCount = 1, .scissorCount = 1};
  const VkPipelineRasterizationStateCreateInfo raster{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO, .lineWidth = 1};
  const VkPipelineMultisampleStateCreateInfo samples{.sType = VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
                                                     .rasterizationSamples = wanted.targets.samples};
  const VkPipelineDepthStencilStateCreateInfo depth{.sType = VK_STRUCTURE_TYPE_PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO,
                                                    .depthTestEnable = VK_TRUE};
  const VkPipelineColorBlendAttachmentState over{wanted.blends ? VK_TRUE : VK_FALSE,
                                                 VK_BLEND_FACTOR_ONE,
                                                 VK_BLEND_FACTOR_ONE_MINUS_SRC_ALPHA,
                                                 VK_BLEND_OP_ADD,
                                                 VK_BLEND_FACTOR_ONE,
                                                 VK_BLEND_FACTOR_ONE_MINUS_SRC_ALPHA,
                                                 VK_BLEND_OP_ADD,
                                                 0xf};
  const uint32_t colours = wanted.targets.colour == VK_FORMAT_UNDEFINED ? 0 : 1;
  const VkPipelineColorBlendStateCreateInfo blend{.sType = VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
                                                  .attachmentCount = colours,
                                                  .pAttachments = &over};
  std::vector states = {VK_DYNAMIC_STATE_VIEWPORT,         VK_DYNAMIC_STATE_SCISSOR,
                        VK_DYNAMIC_STATE_CULL_MODE,        VK_DYNAMIC_STATE_FRONT_FACE,
                        VK_DYNAMIC_STATE_DEPTH_COMPARE_OP, VK_DYNAMIC_STATE_DEPTH_WRITE_ENABLE};
  if (!buffers.empty()) states.push_back(VK_DYNAMIC_STATE_VERTEX_INPUT_BINDING_STRIDE);
  const VkPipelineDynamicStateCreateInfo dynamic{VK_STRUCTURE_TYPE_PIPELINE_DYNAMIC_STATE_CREATE_INFO, nullptr, 0,
                                                 count_of(states), states.data()};
  const VkPipelineRenderingCreateInfo rendering{VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO,
                                                nullptr,
                                                0,
                                                colours,
                                                &wanted.targets.colour,
                                                wanted.targets.depth};
  const VkGraphicsPipelineCreateInfo info{VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
                                          &rendering,
                                          0,
                                          modules[1] ? 2U : 1U,
                                          stages.data(),
                                          &input,
                                          &assembly,
                                          nullptr,
                                          &viewport,
                                          &raster,
                                          &samples,
                                          &depth,
                                          &blend,
                                          &dynamic,
                                          handle_.get()};
  VkPipeline pipeline = VK_NULL_HANDLE;
  check(vkCreateGraphicsPipelines(gpu_.device(), VK_NULL_HANDLE, 1, &info, nullptr, &pipeline));
  return own(pipeline);
}

void PipelineLayout::bind(VkCommandBuffer commands, VkPipelineBindPoint point,
                          const std::vector<VkDescriptorSet>& sets) const {
  vkCmdBindDescriptorSets(commands, point, handle_.get(), 0, count_of(sets), sets.data(), 0, nullptr);
}

void use(VkCommandBuffer commands, const Owned<VkPipeline>& pipeline, const Raster& raster) {
  const auto& [offset, extent] = raster.area;
  const VkViewport viewport{static_cast<float>(offset.x),
                            static_cast<float>(offset.y),
                            static_cast<float>(extent.width),
                            static_cast<float>(extent.height),
                            0,
                            1};
  vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline.get());
  vkCmdSetViewport(commands, 0, 1, &viewport);
  vkCmdSetScissor(commands, 0, 1, &raster.area);
  vkCmdSetCullMode(commands, raster.culls);
  vkCmdSetFrontFace(commands, raster.front_face);
  vkCmdSetDepthCompareOp(commands, raster.depth_test);
  vkCmdSetDepthWriteEnable(commands, raster.writes_depth ? VK_TRUE : VK_FALSE);
}

void bind_vertices(VkCommandBuffer commands, std::span<const BoundVertices> buffers) {
  std::array<VkBuffer, kMostVertexBuffers> handles;
  std::array<VkDeviceSize, kMostVertexBuffers> offsets;
  std::array<VkDeviceSize, kMostVertexBuffers> strides;
  for (size_t i = 0; i < buffers.size(); ++i) {
    handles.at(i) = buffers[i].buffer;
    offsets[i] = buffers[i].offset;
    strides[i] = buffers[i].stride;
  }
  vkCmdBindVertexBuffers2(commands, 0, count_of(buffers), handles.data(), offsets.data(), nullptr, strides.data());
}

}  // namespace muster::gpu
