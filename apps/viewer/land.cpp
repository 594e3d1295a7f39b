#include "viewer/land.hpp"

#include <algorithm>

#include "gpu/texture.hpp"
#include "viewer_shaders.hpp"

namespace muster::viewer {
namespace {

constexpr int kFogTexels = 128;
constexpr size_t kMostScouts = 20000;
constexpr float kClearSight = 35;
constexpr float kDimmest = 0.3F;

}  // namespace

Land::Land(Device& device)
    : scene(*device.gpu),
      gpu_(*device.gpu),
      layout_(gpu_, {scene.layout()}),
      pipeline_(layout_.graphics(
          {shaders::land_vert, shaders::land_frag, {device.host.colour_format, device.host.depth_format}})) {}

void Land::survey(VkCommandBuffer commands, const crowd::Pool& pool, size_t count, float half_side,
                  const std::function<bool(size_t)>& sees) {
  const float reach = half_side + 3 * kClearSight;
  const float texel = 2 * reach / kFogTexels;
  std::vector<float> distances(size_t{kFogTexels} * kFogTexels, 1e9F);
  const auto at = [&](int x, int y) -> float& {
    return distances[static_cast<size_t>(clamp(y, 0, kFogTexels - 1)) * kFogTexels +
                     static_cast<size_t>(clamp(x, 0, kFogTexels - 1))];
  };
  for (size_t slot = 0; slot < count; slot += count / kMostScouts + 1) {
    if (sees(slot))
      at(static_cast<int>((pool.x[slot] + reach) / texel), static_cast<int>((pool.z[slot] + reach) / texel)) = 0;
  }
  // One sweep each way carries the distance to the nearest scout.
  for (const int step : {1, -1}) {
    for (int i = 0; i < kFogTexels * kFogTexels; ++i) {
      const int index = step > 0 ? i : kFogTexels * kFogTexels - 1 - i;
      const int x = index % kFogTexels;
      const int y = index / kFogTexels;
      at(x, y) = std::min({at(x, y), std::min(at(x - step, y), at(x, y - step)) + texel,
                           std::min(at(x - 1, y - step), at(x + 1, y - step)) + 1.414F * texel});
    }
  }
  const image::Pixels pixels(kFogTexels, kFogTexels);
  for (size_t i = 0; i < distances.size(); ++i) {
    const float brightness = glm::mix(1.0F, kDimmest, glm::smoothstep(kClearSight, 2 * kClearSight, distances[i]));
    store(pixels.bytes.data() + 4 * i, glm::u8vec4(UINT8_MAX * brightness));
  }
  fog_map_ = gpu::make_texture(gpu_, commands, pixels, false);
  fog_ = {fog_map_.view.get(), {-reach, -reach}, {reach, reach}};
}

void Land::prepare(VkCommandBuffer commands, const render::Frame& frame) {
  scene.update(commands, frame);
  gpu::barrier(commands, gpu::kTransfer, gpu::kEverything);
}

size_t Land::draw(VkCommandBuffer commands, const render::Camera& camera) const {
  layout_.bind(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, {scene.get()});
  gpu::use(commands, pipeline_, render::raster_of(camera));
  vkCmdDraw(commands, 6, 1, 0, 0);
  return 1;
}

}  // namespace muster::viewer
