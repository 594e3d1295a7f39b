#include "render/scene_set.hpp"

#include "base/error.hpp"
#include "gpu/texture.hpp"

namespace muster::render {
namespace {

bool is_reversed(const mat4& projection) { return projection[2][3] != 0 && projection[3][2] > 0; }

vec2 size_of(const Camera& camera) { return {camera.area.extent.width, camera.area.extent.height}; }

float shadow_texel_of(const Frame& frame) {
  const Camera& sun = frame.shadows.camera;
  return frame.shadows.map != VK_NULL_HANDLE ? 2 / std::abs(sun.projection[0] * size_of(sun).x) : 1;
}

Scene scene_of(const Frame& frame) {
  const auto projection = std::bit_cast<mat4>(frame.camera.projection);
  const crowd::View view = frame.view();
  const auto fog_of_war_low = std::bit_cast<vec2>(frame.fog.low);
  return {.view_projection = view_projection_of(frame.camera),
          .sun_projection = view_projection_of(frame.shadows.camera),
          .eye = std::bit_cast<vec3>(view.eye),
          // A float holds a millisecond for this long. Clips that play by themselves skip once when it wraps.
          .seconds = static_cast<float>(std::fmod(frame.seconds, 8192)),
          .to_sun = std::bit_cast<vec3>(frame.light.to_sun),
          .shadow_distance = frame.shadows.map != VK_NULL_HANDLE ? frame.shadows.distance : 0,
          .sun = std::bit_cast<vec3>(frame.light.sun),
          .shadow_texel = shadow_texel_of(frame),
          .sky = std::bit_cast<vec3>(frame.light.sky),
          .haze_density = frame.light.haze_density,
          .ground = std::bit_cast<vec3>(frame.light.ground),
          .focal_pixels = view.focal_pixels,
          .haze = std::bit_cast<vec3>(frame.light.haze),
          .has_fog_of_war = frame.fog.map != VK_NULL_HANDLE ? 1U : 0U,
          .fog_of_war_low = fog_of_war_low,
          .fog_of_war_scale = 1.0F / (std::bit_cast<vec2>(frame.fog.high) - fog_of_war_low),
          .corner = {frame.camera.area.offset.x, frame.camera.area.offset.y},
          .size = size_of(frame.camera),
          .depth_terms = {-projection[2][2], projection[3][2]},
          .nearest_depth = is_reversed(projection) ? 1.0F : 0.0F,
          .outline_pixels = frame.outline_pixels,
          .marker_distance = frame.marker_distance};
}

}  // namespace

crowd::View Frame::view() const {
  return {.frustum = culls ? crowd::frustum_of(std::bit_cast<Matrix>(view_projection_of(camera))) : crowd::Frustum{},
          .eye = std::bit_cast<crowd::Point>(vec3(glm::inverse(dmat4(std::bit_cast<mat4>(camera.view)))[3])),
          .focal_pixels = std::abs(camera.projection[5]) * size_of(camera).y / 2,
          .pixel_error = pixel_error,
          .marker_distance = marker_distance,
          .cross_fades = cross_fades};
}

// The sun keeps the units whose shadows can fall where the eye sees shadows. It looks from so far that LODs depend
// only on the map's texel, so a shadow never changes LOD.
crowd::View Frame::shadow_view() const {
  constexpr float kSunDistance = 1e6;
  const auto to_sun = std::bit_cast<vec3>(light.to_sun);
  crowd::Frustum frustum = view().frustum;
  if (culls) {
    const vec4 behind = glm::transpose(std::bit_cast<mat4>(camera.view))[2];
    frustum[4] = std::bit_cast<crowd::Plane>(-behind);
    frustum[5] = std::bit_cast<crowd::Plane>(behind + vec4(0, 0, 0, shadows.distance));
  }
  for (crowd::Plane& plane : frustum)
    plane.offset += shadows.length * max(-dot(std::bit_cast<vec3>(plane.normal), to_sun), 0.0F);
  return {.frustum = frustum,
          .eye = std::bit_cast<crowd::Point>(to_sun * kSunDistance),
          .focal_pixels = kSunDistance / shadow_texel_of(*this),
          .pixel_error = kShadowError,
          .cross_fades = false};
}

gpu::Raster raster_of(const Camera& camera) {
  const auto projection = std::bit_cast<mat4>(camera.projection);
  return {camera.area,
          projection[0][0] * projection[1][1] < 0 ? VK_FRONT_FACE_COUNTER_CLOCKWISE : VK_FRONT_FACE_CLOCKWISE,
          is_reversed(projection) ? VK_COMPARE_OP_GREATER_OR_EQUAL : VK_COMPARE_OP_LESS_OR_EQUAL};
}

SceneSet::SceneSet(gpu::Gpu& gpu)
    : gpu_(gpu),
      layout_(make_layout(gpu)),
      scene_(gpu.buffer(sizeof(Scene))),
      shadow_sampler_(gpu::make_sampler(gpu, {kClampToEdge, kClampToEdge}, false, true)),
      fog_sampler_(gpu::make_sampler(gpu, {kClampToEdge, kClampToEdge}, false)) {}

void SceneSet::update(VkCommandBuffer commands, const Frame& frame) {
  if (frame.camera.projection[11] != -1) fail("the camera needs a perspective projection that looks along -z");
  if (frame.camera.area.extent.width == 0 || frame.camera.area.extent.height == 0) fail("the camera's area is empty");
  if (!no_fog_.handle) {
    no_fog_ = gpu::make_white(gpu_, commands);
    no_shadows_ = gpu_.image({1, 1}, VK_FORMAT_D16_UNORM, VK_IMAGE_USAGE_SAMPLED_BIT);
    gpu::change_layout(commands, no_shadows_, VK_IMAGE_LAYOUT_UNDEFINED, VK_IMAGE_LAYOUT_READ_ONLY_OPTIMAL);
  }
  gpu_.upload(commands, scene_, gpu::bytes_of(std::array{scene_of(frame)}));
  const auto view_or = [](VkImageView given, const gpu::Image& unused) {
    return given != VK_NULL_HANDLE ? given : unused.view.get();
  };
  set_ = layout_.make_set({scene_.get(), gpu::Sampled{view_or(frame.shadows.map, no_shadows_), shadow_sampler_.get()},
                           gpu::Sampled{view_or(frame.fog.map, no_fog_), fog_sampler_.get()}});
}

}  // namespace muster::render
