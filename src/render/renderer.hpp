#pragma once

#include "render/scene_set.hpp"
#include "render/type_store.hpp"
#include "render/unit_store.hpp"

namespace muster::render {

struct Renderer::State {
  State(const Host& given, crowd::Pool& pool);

  Host host;
  gpu::Gpu gpu;
  TypeStore types;
  UnitStore units;
  gpu::SetLayout scene_layout;
  gpu::SetLayout table_layout;
  gpu::PipelineLayout layout;

  using Pipeline = gpu::Owned<VkPipeline>;
  Pipeline cull;
  Pipeline fill_commands;
  Pipeline scatter;
  Pipeline rasterize_far;
  Pipeline resolve_far;
  std::array<Pipeline, 2> bodies;  ///< from the pool's columns, and from lists
  std::array<Pipeline, 2> shadows;
  Pipeline rings;
  Pipeline bars;
};

}  // namespace muster::render
