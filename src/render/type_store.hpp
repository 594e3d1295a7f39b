#pragma once

// The meshes, frames, impostors and textures of all types, in buffers that they share.

#include "gpu/pipeline.hpp"
#include "render/type_data.hpp"

namespace muster::render {

class TypeStore {
 public:
  explicit TypeStore(gpu::Gpu& gpu);

  void add(uint8_t type, TypeData data);
  /// Records transfers of the types that were added. Returns whether there were any.
  bool flush(VkCommandBuffer commands);

  /// A buffer that is only ever appended to.
  struct Table {
    gpu::Buffer buffer;
    size_t count = 0;
  };

  std::array<crowd::Type, kTypes> types{};
  std::array<TypeParams, kTypes> type_params{};
  std::vector<Part> parts;
  Table part_table;
  Table clips;
  Table vertices;
  Table indices;
  Table poses;
  Table impostors;
  Table texels;
  gpu::SetLayout texture_layout;
  gpu::Owned<VkDescriptorSet> texture_set;

 private:
  template <class Item>
  uint append_to(VkCommandBuffer commands, Table& table, const std::vector<Item>& items);
  void upload(VkCommandBuffer commands, uint8_t type, const TypeData::Parts& data);

  gpu::Gpu& gpu_;
  std::vector<std::pair<uint8_t, TypeData>> waiting_;
  std::bitset<kTypes> added_;
  size_t texture_count_ = 1;
  std::vector<std::pair<gpu::Image, gpu::Owned<VkSampler>>> textures_;  ///< the first fills the unused places
};

}  // namespace muster::render
