#pragma once

// Draws crowds with Vulkan 1.3, into the caller's command buffer and targets. See docs/render.md.

#include <vulkan/vulkan.h>

#include <bitset>
#include <memory>
#include <span>

#include "muster/character.hpp"
#include "muster/error.hpp"

namespace muster::render {

/// The device features that the renderer needs. Add your own, and pass `chain()` to vkCreateDevice.
struct Features {
  Features();

  const VkPhysicalDeviceFeatures2* chain();
  static bool are_offered_by(VkPhysicalDevice device);

  VkPhysicalDeviceFeatures2 core{};
  VkPhysicalDeviceVulkan11Features vulkan11{};
  VkPhysicalDeviceVulkan12Features vulkan12{};
  VkPhysicalDeviceVulkan13Features vulkan13{};
};

/// The caller's device, and the targets of its passes, which use dynamic rendering.
struct Host {
  VkInstance instance = VK_NULL_HANDLE;
  VkPhysicalDevice physical_device = VK_NULL_HANDLE;
  VkDevice device = VK_NULL_HANDLE;
  uint32_t frames_in_flight = 2;
  VkFormat colour_format = VK_FORMAT_B8G8R8A8_SRGB;  ///< takes linear colours
  VkFormat depth_format = VK_FORMAT_D32_SFLOAT;
  VkFormat shadow_format = VK_FORMAT_D16_UNORM;
  VkSampleCountFlagBits samples = VK_SAMPLE_COUNT_1_BIT;
};

/// How the units of a type are drawn.
struct Style {
  bool is_outlined = false;
  bool casts_shadow = true;
  float sway = 0;  ///< how far the wind bends its top, as a share of its height
  /// These clips loop on the frame's clock, and a unit's phase is only an offset. Such a unit needs no upload.
  std::bitset<256> self_playing;
};

/// A character as the GPU takes it, with its impostors. It may be made on any thread.
class TypeData {
 public:
  explicit TypeData(const Character& character, const Style& style = {});

  struct Parts;
  const Parts& parts() const { return *parts_; }

 private:
  std::shared_ptr<const Parts> parts_;
};

/// Keeps the types, and a copy of a pool, on the GPU. It takes the pool's changes, so a pool has one renderer.
/// The device must be idle when it goes.
class Renderer {
 public:
  Renderer(const Host& host, crowd::Pool& pool);
  Renderer(const Renderer&) = delete;
  Renderer& operator=(const Renderer&) = delete;
  ~Renderer();

  /// Once for each type. Its units are refused until the next update.
  void add_type(uint8_t type, TypeData data);
  /// For a Lister or a Grid. The radii allow for sway and outlines.
  std::span<const crowd::Type> types() const;

  /// Begins a frame: call it once, outside a pass, when the frame of `frames_in_flight` ago is done. Uploads new
  /// types and what was touched in the pool, and returns the bytes of the latter.
  size_t update(VkCommandBuffer commands);
  /// Likewise for a frame that is drawn from a Lister's lists alone: the pool's changes are left for later.
  void update_types(VkCommandBuffer commands);

  struct State;
  State& state() const { return *state_; }

 private:
  std::unique_ptr<State> state_;
};

using Matrix = std::array<float, 16>;  ///< column-major
using Colour = std::array<float, 3>;   ///< linear

/// A right-handed view that looks along -z, and a projection to Vulkan's clip space.
struct Camera {
  Matrix view{};
  Matrix projection{};
  VkRect2D area{};  ///< of the target
};

struct Light {
  crowd::Point to_sun{0.45F, 0.75F, -0.48F};  ///< of length 1
  Colour sun{1.15F, 1.05F, 0.88F};
  Colour sky{0.42F, 0.5F, 0.66F};
  Colour ground{0.2F, 0.19F, 0.14F};
  Colour haze{0.62F, 0.7F, 0.8F};
  float haze_density = 0;  ///< the inverse of the distance at which haze hides half
};

/// The map is the caller's. It is sampled in VK_IMAGE_LAYOUT_READ_ONLY_OPTIMAL, by compute, vertex and fragment
/// shaders.
struct Shadows {
  VkImageView map = VK_NULL_HANDLE;  ///< null for no shadows
  Camera camera;                     ///< orthographic, with depth 0 toward the sun
  float distance = 100;              ///< from the eye, at which they have faded out
  float length = 12;                 ///< how far a shadow may fall beyond the sphere of its unit
};

/// A texture over the ground whose red channel is the brightness, in VK_IMAGE_LAYOUT_READ_ONLY_OPTIMAL. Compute, vertex
/// and fragment shaders sample it.
struct FogOfWar {
  VkImageView map = VK_NULL_HANDLE;  ///< null for no fog
  std::array<float, 2> low{};        ///< the x and z of its corners
  std::array<float, 2> high{1, 1};
};

struct Frame {
  Camera camera;  ///< perspective; depth may run either way
  Light light;
  Shadows shadows;
  FogOfWar fog;
  double seconds = 0;
  float pixel_error = 1;
  float far_pixels = 20;  ///< smaller units are impostors; 0 for none, and at most 230
  float outline_pixels = 1.25F;
  float marker_distance = 0;
  float clip_fade_seconds = 0.15F;
  bool cross_fades = true;  ///< between LODs
  bool culls = true;

  /// For a Lister.
  crowd::View view() const;
  crowd::View shadow_view() const;
};

/// What the GPU drew in the main view.
struct Counts {
  size_t meshes = 0;  ///< units drawn as meshes
  size_t far = 0;     ///< units drawn as impostors
  size_t rings = 0;
  size_t bars = 0;
  size_t batches = 0;  ///< commands that were not empty
};

/// Draws one view, and remembers each unit's LOD in it. Call these in order in each frame. Those that return a
/// number return the draw calls that they recorded, and are called inside a pass; the others outside.
class Viewport {
 public:
  explicit Viewport(Renderer& renderer);
  Viewport(const Viewport&) = delete;
  Viewport& operator=(const Viewport&) = delete;
  ~Viewport();

  /// Culls, chooses LODs and fills the draws, on the GPU.
  void cull(VkCommandBuffer commands, const Frame& frame);
  /// Or else takes lists from the CPU. They have no impostors, and clips do not cross-fade.
  void upload(VkCommandBuffer commands, const Frame& frame, const crowd::Lists& lists,
              const crowd::Lists& shadow_lists = {});

  size_t draw_shadows(VkCommandBuffer commands);
  /// Call it once the shadow map is done.
  void rasterize_far(VkCommandBuffer commands);
  size_t draw(VkCommandBuffer commands);
  /// Rings, then bars and badges. Bars go over everything, and write depth.
  size_t draw_markers(VkCommandBuffer commands);

  /// The units in view that the caller must draw, as of `cull` or `upload`.
  std::span<const crowd::Refused> refused() const;
  /// Of the last frame that the GPU has finished.
  Counts counts() const;

  struct State;
  State& state() const { return *state_; }

 private:
  std::unique_ptr<State> state_;
};

}  // namespace muster::render
