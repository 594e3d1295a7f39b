#include "render/renderer.hpp"

#include "render_shaders.hpp"

namespace muster::render {
namespace {

std::vector<gpu::Binding> table_bindings() {
  std::vector<gpu::Binding> bindings = {{gpu::kUniform}, {gpu::kStorage, kColumns}};
  bindings.resize(kTableBindings, {gpu::kStorage});
  return bindings;
}

void begin_frame(Renderer::State& state, VkCommandBuffer commands) {
  state.gpu.begin_frame();
  gpu::barrier(commands, gpu::kEverything, gpu::kTransfer);
  if (state.types.flush(commands)) state.units.review_refusals();
}

}  // namespace

Renderer::State::State(const Host& given, crowd::Pool& pool)
    : host(given),
      gpu(host.instance, host.physical_device, host.device, host.frames_in_flight),
      types(gpu),
      units(gpu, pool),
      scene_layout(SceneSet::make_layout(gpu)),
      table_layout(gpu, table_bindings()),
      layout(gpu, {scene_layout.get(), table_layout.get(), types.texture_layout.get()}),
      cull(layout.compute(shaders::cull_comp)),
      fill_commands(layout.compute(shaders::commands_comp)),
      scatter(layout.compute(shaders::scatter_comp)),
      rasterize_far(layout.compute(shaders::impostor_comp)) {
  const gpu::Targets targets{host.colour_format, host.depth_format, host.samples};
  const std::vector<gpu::VertexBuffer> vertices = {{{VK_FORMAT_R32G32_SFLOAT, VK_FORMAT_R8G8B8A8_UNORM}}};
  resolve_far = layout.graphics({shaders::screen_vert, shaders::impostor_frag, targets});
  for (const uint32_t is_from_lists : {0, 1}) {
    bodies[is_from_lists] =
        layout.graphics({shaders::body_vert, shaders::body_frag, targets, vertices, {0, is_from_lists}});
    shadows[is_from_lists] = layout.graphics(
        {shaders::body_vert, shaders::shadow_frag, {.depth = host.shadow_format}, vertices, {1, is_from_lists}});
  }
  rings = layout.graphics({shaders::marker_vert, shaders::marker_frag, targets, {}, {0}});
  bars = layout.graphics({shaders::marker_vert, shaders::marker_frag, targets, {}, {1}});
}

Renderer::Renderer(const Host& host, crowd::Pool& pool) : state_(std::make_unique<State>(host, pool)) {}
Renderer::~Renderer() = default;

void Renderer::add_type(uint8_t type, TypeData data) { state_->types.add(type, std::move(data)); }

std::span<const crowd::Type> Renderer::types() const { return state_->types.types; }

size_t Renderer::update(VkCommandBuffer commands) {
  begin_frame(*state_, commands);
  return state_->units.flush(commands, types());
}

void Renderer::update_types(VkCommandBuffer commands) {
  begin_frame(*state_, commands);
  state_->units.reserve(commands, 0);
}

}  // namespace muster::render
