#pragma once

// Descriptor sets and pipelines. Culling, winding, the depth test and the viewport are all set at draw time.

#include <variant>

#include "gpu/gpu.hpp"

namespace muster::gpu {

/// The image is in VK_IMAGE_LAYOUT_READ_ONLY_OPTIMAL.
struct Sampled {
  VkImageView view;
  VkSampler sampler;
};
using Resource = std::variant<VkBuffer, Sampled>;

struct Binding {
  VkDescriptorType type;
  uint32_t count = 1;
};
inline constexpr VkDescriptorType kUniform = VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER;
inline constexpr VkDescriptorType kStorage = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
inline constexpr VkDescriptorType kTexture = VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;

class SetLayout {
 public:
  SetLayout(Gpu& gpu, std::vector<Binding> bindings);

  VkDescriptorSetLayout get() const { return handle_.get(); }
  /// A set is never rewritten, so frames in flight keep theirs. `resources` are in the order of the bindings.
  Owned<VkDescriptorSet> make_set(const std::vector<Resource>& resources) const;

 private:
  Gpu& gpu_;
  std::vector<Binding> bindings_;
  Owned<VkDescriptorSetLayout> handle_;
};

using Code = std::span<const uint32_t>;

struct VertexBuffer {
  std::vector<VkFormat> attributes;  ///< packed in order; locations count on from buffer to buffer
  bool is_per_instance = false;
};

struct Targets {
  VkFormat colour = VK_FORMAT_UNDEFINED;
  VkFormat depth = VK_FORMAT_UNDEFINED;
  VkSampleCountFlagBits samples = VK_SAMPLE_COUNT_1_BIT;
};

struct Graphics {
  Code vertex;
  Code fragment;  ///< may be empty
  Targets targets;
  std::vector<VertexBuffer> buffers;  ///< their strides are given when they are bound
  std::vector<uint32_t> constants;    ///< by specialization id
  VkPrimitiveTopology topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST;
  bool blends = false;  ///< with premultiplied alpha
};

class PipelineLayout {
 public:
  /// Every stage sees the 128 bytes of push constants that all devices have.
  PipelineLayout(Gpu& gpu, const std::vector<VkDescriptorSetLayout>& sets);

  Owned<VkPipeline> compute(Code code) const;
  Owned<VkPipeline> graphics(const Graphics& wanted) const;

  void bind(VkCommandBuffer commands, VkPipelineBindPoint point, const std::vector<VkDescriptorSet>& sets) const;
  template <class T>
  void push(VkCommandBuffer commands, const T& value) const {
    vkCmdPushConstants(commands, handle_.get(), VK_SHADER_STAGE_ALL, 0, sizeof(T), &value);
  }

 private:
  Owned<VkShaderModule> module(Code code) const;
  Owned<VkPipeline> own(VkPipeline pipeline) const;

  Gpu& gpu_;
  Owned<VkPipelineLayout> handle_;
};

struct Raster {
  VkRect2D area{};
  VkFrontFace front_face = VK_FRONT_FACE_COUNTER_CLOCKWISE;
  VkCompareOp depth_test = VK_COMPARE_OP_LESS_OR_EQUAL;
  bool writes_depth = true;
  VkCullModeFlags culls = VK_CULL_MODE_NONE;
};

void use(VkCommandBuffer commands, const Owned<VkPipeline>& pipeline, const Raster& raster);

struct BoundVertices {
  VkBuffer buffer;
  size_t stride;
  size_t offset = 0;
};
void bind_vertices(VkCommandBuffer commands, std::span<const BoundVertices> buffers);

}  // namespace muster::gpu
