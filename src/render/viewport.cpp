#include "render/viewport.hpp"

#include "crowd/views.hpp"

namespace muster::render {
namespace {

constexpr size_t kMostMarkers = size_t{1} << 20;

// A clock that stands still is taken to run at this rate, or a change of clip would never end.
constexpr double kUsualFrameSeconds = 1.0 / 60;

struct Tally {
  Counters counters;
  uint frame;  ///< written last; 0 for none
};

/// The impostor is one more LOD. It replaces any that would begin near it or beyond.
TypeParams params_in_view(TypeParams params, const crowd::Type& type, const crowd::View& view, float far_pixels) {
  vec4 distances = crowd::switch_distances(type, view);
  const float far =
      far_pixels > 0 ? params.extent * view.focal_pixels / std::min(far_pixels, kLargestImpostor) : crowd::kNever;
  int last = 0;
  while (distances[last] * 1.25F < far) ++last;
  for (int level = last; level < 4; ++level) distances[level] = level == last ? far : crowd::kNever;
  params.thresholds = crowd::thresholds_at(distances);
  params.impostor_lod = static_cast<uint>(last) + 1;
  return params;
}

void dispatch(VkCommandBuffer commands, const gpu::Owned<VkPipeline>& pipeline, size_t columns, size_t rows = 1) {
  vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline.get());
  vkCmdDispatch(commands, static_cast<uint32_t>(columns), static_cast<uint32_t>(rows), 1);
}

}  // namespace

Viewport::State::State(Renderer::State& owner)
    : shared(owner),
      scene(shared.gpu),
      constants(shared.gpu.buffer(sizeof(Culling))),
      type_params(shared.gpu.buffer(kTypes * sizeof(TypeParams))),
      counters(shared.gpu.buffer(sizeof(Counters) + kBins * sizeof(uint))),
      tallies(shared.gpu.buffer((shared.host.frames_in_flight + 1) * sizeof(Tally), gpu::Memory::readback)) {
  std::memset(tallies.mapped, 0, (shared.host.frames_in_flight + 1) * sizeof(Tally));
}

void Viewport::State::begin(VkCommandBuffer commands, const Frame& next, size_t entry_words, size_t marker_count) {
  gpu::Gpu& gpu = shared.gpu;
  const double faded =
      (next.seconds == frame.seconds ? kUsualFrameSeconds : next.seconds - frame.seconds) / next.clip_fade_seconds;
  frame = next;
  const crowd::View view = frame.view();
  std::memcpy(static_cast<void*>(culling.planes), view.frustum.data(), sizeof(culling.planes));
  const crowd::View sun = frame.shadow_view();
  std::memcpy(static_cast<void*>(culling.sun_planes), sun.frustum.data(), sizeof(culling.sun_planes));
  const float sun_error = sun.pixel_error * glm::length(std::bit_cast<vec3>(sun.eye)) / sun.focal_pixels;
  culling.shadow_range = sun_error * view.focal_pixels / view.pixel_error;
  culling.shadow_length = frame.shadows.length;
  culling.cross_fades = frame.cross_fades ? 1 : 0;
  culling.clip_fade_step = faded >= 0 && faded < 1 ? static_cast<uint>(std::ceil(faded * kWholeFade)) : kWholeFade;
  culling.marker_room = static_cast<uint>(std::min(marker_count, kMostMarkers));
  // Lists from the CPU have a command of their own for the units that are leaving an LOD.
  culling.command_room = static_cast<uint>(2 * size_t{kMeshLods} * shared.types.parts.size());

  const size_t slot_words = blocks * kBlockSlots * sizeof(uint);
  for (gpu::Buffer* by_slot : {&lod_states, &clip_fades, &near_slots, &impostor_slots})
    gpu.reserve(commands, *by_slot, slot_words);
  gpu.reserve(commands, impostor_counts, blocks * sizeof(uint));
  gpu.reserve(commands, entries, entry_words * sizeof(uint));
  gpu.reserve(commands, draw_commands, size_t{kCommandLists} * culling.command_room * sizeof(DrawCommand));
  gpu.reserve(commands, markers, size_t{2} * culling.marker_room * sizeof(Marker));
  const VkExtent2D size = frame.camera.area.extent;
  gpu.reserve(commands, impostor_pixels, has_impostors() ? size_t{size.width} * size.height * sizeof(uint) : 0);

  gpu::barrier(commands, gpu::kEverything, gpu::kTransfer);
  scene.update(commands, frame);
  gpu.upload(commands, constants, gpu::bytes_of(std::span(&culling, 1)));
  std::array<TypeParams, kTypes> seen;
  for (size_t type = 0; type < kTypes; ++type) {
    seen[type] = params_in_view(shared.types.type_params[type], shared.types.types[type], view, frame.far_pixels);
    if (!(frame.outline_pixels > 0)) seen[type].flags &= ~kIsOutlined;
  }
  gpu.upload(commands, type_params, gpu::bytes_of(seen));

  std::vector<gpu::Resource> resources = {constants.get()};
  for (const gpu::Buffer& column : shared.units.columns) resources.emplace_back(column.get());
  const TypeStore& types = shared.types;
  for (const TypeStore::Table* table : {&types.part_table, &types.clips, &types.poses, &types.impostors, &types.texels})
    resources.emplace_back(table->buffer.get());
  for (const gpu::Buffer* own : {&type_params, &lod_states, &clip_fades, &near_slots, &impostor_slots, &impostor_counts,
                                 &entries, &draw_commands, &markers, &impostor_pixels, &counters}) {
    resources.emplace_back(own->get());
  }
  tables = shared.table_layout.make_set(resources);
}

void Viewport::State::bind(VkCommandBuffer commands, VkPipelineBindPoint point) const {
  shared.layout.bind(commands, point, {scene.get(), tables.get(), shared.types.texture_set.get()});
}

void Viewport::State::report(VkCommandBuffer commands) {
  gpu::barrier(commands, gpu::kCompute | gpu::kTransfer, gpu::kEverything);
  const VkBufferCopy whole{.dstOffset = ++frames % (shared.host.frames_in_flight + 1) * sizeof(Tally),
                           .size = sizeof(Counters)};
  vkCmdCopyBuffer(commands, counters.get(), tallies.get(), 1, &whole);
  gpu::barrier(commands, gpu::kTransfer, gpu::kTransfer);
  vkCmdFillBuffer(commands, tallies.get(), whole.dstOffset + offsetof(Tally, frame), sizeof(uint), frames);
  gpu::barrier(commands, gpu::kTransfer, VK_PIPELINE_STAGE_2_HOST_BIT);
}

size_t Viewport::State::draw_meshes(VkCommandBuffer commands, bool is_shadow) const {
  bind(commands, VK_PIPELINE_BIND_POINT_GRAPHICS);
  const TypeStore& types = shared.types;
  size_t draws = 0;
  for (const bool is_two_sided : {false, true}) {
    const auto is_of_list = [&](const Part& part) { return ((part.flags & kIsTwoSided) != 0) == is_two_sided; };
    if (std::ranges::none_of(types.parts, is_of_list)) continue;
    gpu::Raster raster = raster_of(is_shadow ? frame.shadows.camera : frame.camera);
    raster.culls = is_two_sided ? VK_CULL_MODE_NONE : VK_CULL_MODE_BACK_BIT;
    gpu::use(commands, (is_shadow ? shared.shadows : shared.bodies)[is_from_lists ? 1 : 0], raster);
    gpu::bind_vertices(commands, std::array{gpu::BoundVertices{types.vertices.buffer.get(), sizeof(Vertex)}});
    vkCmdBindIndexBuffer(commands, types.indices.buffer.get(), 0, VK_INDEX_TYPE_UINT32);
    const uint list = command_list(is_shadow, is_two_sided);
    const uint first = list * culling.command_room;
    shared.layout.push(commands, first);
    vkCmdDrawIndexedIndirectCount(commands, draw_commands.get(), first * sizeof(DrawCommand), counters.get(),
                                  offsetof(Counters, commands) + list * sizeof(uint), culling.command_room,
                                  sizeof(DrawCommand));
    ++draws;
  }
  return draws;
}

Viewport::Viewport(Renderer& renderer) : state_(std::make_unique<State>(renderer.state())) {}
Viewport::~Viewport() = default;

void Viewport::cull(VkCommandBuffer commands, const Frame& frame) {
  State& state = *state_;
  const Renderer::State& shared = state.shared;
  state.is_from_lists = false;
  state.blocks = shared.units.blocks();
  const size_t slots = state.blocks * kBlockSlots;
  state.begin(commands, frame, 3 * slots, frame.marker_distance > 0 ? 2 * slots : 0);
  shared.units.list_refused(frame.view().frustum, shared.types.types, state.refused);

  shared.units.clear_reused(commands, state.lod_states, state.known_spawns);
  vkCmdFillBuffer(commands, state.counters.get(), 0, VK_WHOLE_SIZE, 0);
  gpu::barrier(commands, gpu::kTransfer, gpu::kCompute);
  state.bind(commands, VK_PIPELINE_BIND_POINT_COMPUTE);
  dispatch(commands, shared.cull, state.blocks);
  gpu::barrier(commands, gpu::kCompute, gpu::kCompute);
  dispatch(commands, shared.fill_commands, kBins / kGroupSize);
  gpu::barrier(commands, gpu::kCompute, gpu::kCompute);
  dispatch(commands, shared.scatter, state.blocks);
  state.report(commands);
}

size_t Viewport::draw_shadows(VkCommandBuffer commands) {
  return state_->frame.shadows.map != VK_NULL_HANDLE ? state_->draw_meshes(commands, true) : 0;
}

void Viewport::rasterize_far(VkCommandBuffer commands) {
  const State& state = *state_;
  if (!state.has_impostors()) return;
  const VkExtent2D size = state.frame.camera.area.extent;
  vkCmdFillBuffer(commands, state.impostor_pixels.get(), 0, size_t{size.width} * size.height * sizeof(uint), kNothing);
  gpu::barrier(commands, gpu::kTransfer, gpu::kCompute);
  state.bind(commands, VK_PIPELINE_BIND_POINT_COMPUTE);
  dispatch(commands, state.shared.rasterize_far, kBlockSlots / kGroupSize, state.blocks);
  gpu::barrier(commands, gpu::kCompute, VK_PIPELINE_STAGE_2_FRAGMENT_SHADER_BIT);
}

size_t Viewport::draw(VkCommandBuffer commands) {
  const State& state = *state_;
  const size_t draws = state.draw_meshes(commands, false);
  if (!state.has_impostors()) return draws;
  gpu::use(commands, state.shared.resolve_far, raster_of(state.frame.camera));
  vkCmdDraw(commands, 3, 1, 0, 0);
  return draws + 1;
}

size_t Viewport::draw_markers(VkCommandBuffer commands) {
  const State& state = *state_;
  if (state.culling.marker_room == 0) return 0;
  state.bind(commands, VK_PIPELINE_BIND_POINT_GRAPHICS);
  gpu::use(commands, state.shared.rings, raster_of(state.frame.camera));
  vkCmdDrawIndirect(commands, state.counters.get(), offsetof(Counters, rings), 1, 0);
  gpu::use(commands, state.shared.bars, raster_of(state.frame.camera));
  vkCmdDrawIndirect(commands, state.counters.get(), offsetof(Counters, bars), 1, 0);
  return 2;
}

std::span<const crowd::Refused> Viewport::refused() const { return state_->refused; }

Counts Viewport::counts() const {
  Tally latest{};
  for (size_t i = 0; i <= state_->shared.host.frames_in_flight; ++i) {
    const uint8_t* const tally = state_->tallies.mapped + i * sizeof(Tally);
    if (load<uint>(tally + offsetof(Tally, frame)) > latest.frame) latest = load<Tally>(tally);
  }
  const Counters& counters = latest.counters;
  Counts counts{counters.meshes, counters.impostors - counters.impostors_leaving, counters.rings.x / 6,
                counters.bars.x / 6};
  counts.batches = size_t{counters.commands[0]} + counters.commands[1] + min(counters.impostors, 1U) +
                   min(counters.rings.x, 1U) + min(counters.bars.x, 1U);
  return counts;
}

}  // namespace muster::render
