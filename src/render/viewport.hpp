#pragma once

#include "render/renderer.hpp"

namespace muster::render {

struct Viewport::State {
  explicit State(Renderer::State& owner);

  /// Uploads what both paths need, and sizes the buffers for this many blocks, entries and markers.
  void begin(VkCommandBuffer commands, const Frame& next, size_t entry_words, size_t marker_count);
  void bind(VkCommandBuffer commands, VkPipelineBindPoint point) const;
  size_t draw_meshes(VkCommandBuffer commands, bool is_shadow) const;
  /// Copies the counters to where the CPU can read them, in a place that no frame in flight has.
  void report(VkCommandBuffer commands);
  bool has_impostors() const { return blocks > 0 && frame.far_pixels > 0; }

  Renderer::State& shared;
  SceneSet scene;
  Frame frame;
  Culling culling{};
  bool is_from_lists = false;
  size_t blocks = 0;  ///< that the GPU culls in this frame
  std::vector<crowd::Refused> refused;
  uint64_t known_spawns = 0;
  uint frames = 0;

  gpu::Buffer constants;
  gpu::Buffer type_params;
  gpu::Buffer lod_states;
  gpu::Buffer clip_fades;
  gpu::Buffer near_slots;
  gpu::Buffer impostor_slots;
  gpu::Buffer impostor_counts;
  gpu::Buffer entries;
  gpu::Buffer draw_commands;
  gpu::Buffer markers;
  gpu::Buffer impostor_pixels;
  gpu::Buffer counters;
  gpu::Buffer tallies;  ///< a ring of Tally
  gpu::Owned<VkDescriptorSet> tables;
};

}  // namespace muster::render
