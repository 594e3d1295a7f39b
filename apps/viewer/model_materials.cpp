#include "viewer/model_materials.hpp"

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "gpu/texture.hpp"

namespace muster::viewer {

Map ModelMaterials::add_map(const scene::Channel& channel, bool is_srgb) {
  const mat3 rows = glm::transpose(channel.transform);
  Map map{rows[0], rows[1], 0};
  if (channel.picture == nullptr) return map;
  const ImageKey image(channel.picture, is_srgb);
  const bool is_new = images_.try_emplace(image).second;
  if (channel.picture->info().decodable) {
    map.texture_index =
        textures_.try_emplace({image, {channel.wrap, channel.is_nearest}}, texture_count()).first->second;
  } else if (is_new) {
    ++undecodable;
  }
  return map;
}

Id ModelMaterials::add(const scene::Shader& shader) {
  const auto [number, is_new] = numbers_.try_emplace(&shader, materials_.size());
  if (!is_new) return number->second;
  const scene::FlatMaterial flat(shader);
  Material material{.colour = flat.colour,
                    .emission = flat.emission,
                    .metal = flat.metal,
                    .roughness = flat.roughness,
                    .normal_scale = shader.channels[gltf::kNormalMap].strength,
                    .occlusion = shader.channels[gltf::kOcclusion].strength,
                    .alpha_cutoff = shader.alpha_mode == gltf::AlphaMode::mask ? shader.cutoff : -1,
                    .transmission = flat.transmission,
                    .is_blended = shader.alpha_mode == gltf::AlphaMode::blend ? 1U : 0U,
                    .is_unlit = flat.is_unlit ? 1U : 0U};
  for (size_t map = 0; map < kMaps; ++map)
    material.maps[map] = add_map(channel_of(shader, map), gltf::kSlots[map].content == gltf::Content::colour);
  return append(materials_, material);
}

void ModelMaterials::upload(gpu::Gpu& gpu, VkCommandBuffer commands) {
  if (texture_count() + 2 > gpu.limits().maxPerStageDescriptorSamplers)
    fail("the model has {} textures, more than this device can bind", textures_.size());
  std::erase_if(images_, [](const auto& entry) { return !entry.first.first->info().decodable; });
  std::vector<ImageKey> keys;
  keys.reserve(images_.size());
  for (const auto& [key, image] : images_) keys.push_back(key);
  parallel_for(keys.size(), 1, [&](size_t i) { keys[i].first->pixels(); });
  for (auto& [key, image] : images_) image = gpu::make_texture(gpu, commands, key.first->pixels(), key.second);

  const auto sampled = [&](const gpu::Image& image, const SamplerKey& key) {
    gpu::Owned<VkSampler>& sampler = samplers_[key];
    if (!sampler) sampler = gpu::make_sampler(gpu, key.first, key.second);
    return gpu::Sampled{image.view.get(), sampler.get()};
  };
  gpu.reserve(commands, buffer_, gpu::bytes_of(materials_).size());
  gpu.upload(commands, buffer_, gpu::bytes_of(materials_));
  std::vector<gpu::Resource> resources(1 + texture_count(), buffer_.get());
  resources[1] = sampled(images_[{}] = gpu::make_white(gpu, commands), {});
  for (const auto& [key, index] : textures_) resources[1 + index] = sampled(images_.at(key.first), key.second);
  layout = std::make_unique<gpu::SetLayout>(
      gpu, std::vector<gpu::Binding>{{gpu::kStorage}, {gpu::kTexture, texture_count()}});
  set = layout->make_set(resources);
}

}  // namespace muster::viewer
