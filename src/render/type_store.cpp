#include "render/type_store.hpp"

#include "base/error.hpp"
#include "gpu/texture.hpp"

namespace muster::render {

TypeStore::TypeStore(gpu::Gpu& gpu) : texture_layout(gpu, {{gpu::kTexture, kMostTextures}}), gpu_(gpu) {
  const crowd::Type unbaked;
  type_params.fill({.radius = unbaked.radius, .half_width = unbaked.half_width, .height = unbaked.height});
}

void TypeStore::add(uint8_t type, TypeData data) {
  if (added_[type]) fail("type {} was added before", type);
  if (texture_count_ + data.parts().textures.size() > kMostTextures)
    fail("the types have more than {} textures", kMostTextures - 1);
  added_[type] = true;
  texture_count_ += data.parts().textures.size();
  waiting_.emplace_back(type, std::move(data));
}

template <class Item>
uint TypeStore::append_to(VkCommandBuffer commands, Table& table, const std::vector<Item>& items) {
  gpu_.reserve(commands, table.buffer, (table.count + items.size()) * sizeof(Item));
  gpu_.upload(commands, table.buffer, gpu::bytes_of(items), table.count * sizeof(Item));
  return static_cast<uint>(std::exchange(table.count, table.count + items.size()));
}

void TypeStore::upload(VkCommandBuffer commands, uint8_t type, const TypeData::Parts& data) {
  std::vector<Impostor> own_impostors = data.impostors;
  const uint first_texel = append_to(commands, texels, data.texels);
  for (Impostor& impostor : own_impostors) impostor.first_texel += first_texel;
  std::vector<Clip> own_clips = data.clips;
  const uint first_impostor = append_to(commands, impostors, own_impostors);
  for (Clip& clip : own_clips) clip.first_impostor += first_impostor;

  std::vector<Part> own_parts = data.parts;
  const uint first_index = append_to(commands, indices, data.indices);
  const uint first_vertex = append_to(commands, vertices, data.vertices);
  const uint first_pose = append_to(commands, poses, data.poses);
  for (Part& part : own_parts) {
    part.first_index += first_index;
    part.first_vertex += first_vertex;
    part.first_pose += first_pose;
    part.type = type;
    if (part.texture_index != kNothing) part.texture_index += static_cast<uint>(textures_.size());
  }
  for (const Texture& texture : data.textures) {
    textures_.emplace_back(gpu::make_texture(gpu_, commands, texture.pixels, true),
                           gpu::make_sampler(gpu_, texture.wrap, texture.is_nearest));
  }
  TypeParams params = data.params;
  params.first_clip = append_to(commands, clips, own_clips);
  params.first_part = append_to(commands, part_table, own_parts);
  parts.insert(parts.end(), own_parts.begin(), own_parts.end());
  type_params[type] = params;
  types[type] = data.type;
}

bool TypeStore::flush(VkCommandBuffer commands) {
  if (texture_set && waiting_.empty()) return false;
  if (textures_.empty()) {
    textures_.emplace_back(gpu::make_white(gpu_, commands), gpu::make_sampler(gpu_, {}, false));
    for (Table* table : {&part_table, &clips, &vertices, &indices, &poses, &impostors, &texels})
      gpu_.reserve(commands, table->buffer, 0);
  }
  for (const auto& [type, data] : std::exchange(waiting_, {})) upload(commands, type, data.parts());
  std::vector<gpu::Resource> resources;
  for (size_t i = 0; i < kMostTextures; ++i) {
    const auto& [image, sampler] = textures_[i < textures_.size() ? i : 0];
    resources.emplace_back(gpu::Sampled{image.view.get(), sampler.get()});
  }
  texture_set = texture_layout.make_set(resources);
  return true;
}

}  // namespace muster::render
