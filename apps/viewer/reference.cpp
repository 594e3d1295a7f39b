#include "viewer/reference.hpp"

#include "base/parallel.hpp"
#include "render_shaders.hpp"
#include "viewer_shaders.hpp"

namespace muster::viewer {
namespace {

constexpr size_t kUnitsInATask = 8192;

struct Instance {
  vec4 place;
  vec4 pose;
  vec4 tint;
};
static_assert(sizeof(Instance) == 48);

Instance widen(const crowd::Instance& unit) {
  const vec3 turns(unit.orientation.heading / 65536.0, unit.orientation.pitch / 256.0, unit.orientation.roll / 256.0);
  return {{unit.x, unit.y, unit.z, crowd::scale_of(unit.playback.scale)},
          {turns * render::kTurn, 1 - static_cast<float>(unit.paint.fade) / 255},
          {render::unpack_colour(unit.paint.tint), static_cast<float>(unit.paint.glow) / 15}};
}

}  // namespace

ReferenceCrowd::ReferenceCrowd(render::Viewport& viewport, std::vector<render::TypeData> types)
    : view_(viewport.state()), types_(std::move(types)) {
  const render::Host& host = view_.shared.host;
  const std::vector<gpu::VertexBuffer> buffers = {{{VK_FORMAT_R32G32_SFLOAT, VK_FORMAT_R8G8B8A8_UNORM}},
                                                  {{VK_FORMAT_R32G32_UINT}},
                                                  {std::vector(3, VK_FORMAT_R32G32B32A32_SFLOAT), true}};
  pipelines_ = {
      view_.shared.layout.graphics(
          {shaders::reference_vert, render::shaders::body_frag, {host.colour_format, host.depth_format}, buffers, {0}}),
      view_.shared.layout.graphics(
          {shaders::reference_vert, render::shaders::shadow_frag, {.depth = host.shadow_format}, buffers, {1}})};
}

void ReferenceCrowd::sort(const crowd::List& list, uint8_t* instances, uint32_t first,
                          std::vector<Mesh>& meshes) const {
  const std::vector<render::Clip>& clips = types_[list.type].parts().clips;
  const size_t poses = clips.back().first_impostor / render::kImpostorDirections + clips.back().poses;
  const auto seconds = static_cast<float>(view_.frame.seconds);
  const size_t tasks = (list.instances.size() + kUnitsInATask - 1) / kUnitsInATask;
  std::vector<uint32_t> next(tasks * poses);
  const auto for_each_unit = [&](const auto& visit) {
    parallel_for(tasks, 1, [&](size_t task) {
      const auto rest = list.instances.subspan(task * kUnitsInATask);
      for (const crowd::Instance& unit : rest.first(std::min(rest.size(), kUnitsInATask))) {
        const render::Clip& clip = clips[std::min<size_t>(unit.playback.clip, clips.size() - 1)];
        const uint pose = render::pose_at(clip, render::phase_at(clip, unit.playback.phase, seconds));
        visit(unit, next[task * poses + clip.first_impostor / render::kImpostorDirections + pose]);
      }
    });
  };
  for_each_unit([](const crowd::Instance&, uint32_t& count) { ++count; });
  for (size_t pose = 0; const render::Clip& clip : clips) {
    for (uint own = 0; own < clip.poses; ++own, ++pose) {
      const uint32_t start = first;
      for (size_t task = 0; task < tasks; ++task) first += std::exchange(next[task * poses + pose], first);
      if (first > start) meshes.push_back({list.type, list.level, render::frame_of(clip, own), start, first - start});
    }
  }
  for_each_unit([&](const crowd::Instance& unit, uint32_t& place) {
    store(instances + sizeof(Instance) * place++, widen(unit));
  });
}

void ReferenceCrowd::upload(VkCommandBuffer commands, const crowd::Lists& lists, const crowd::Lists& shadow_lists) {
  gpu::Gpu& gpu = view_.shared.gpu;
  const size_t size = (lists.instances + shadow_lists.instances) * sizeof(Instance);
  // Not a storage buffer, so the limit of a binding does not hold.
  if (size >= instances_.size) instances_ = gpu.buffer(size + size / 4);
  const gpu::Staged staged = gpu.stage(size);
  uint32_t count = 0;
  for (const bool is_shadow : {false, true}) {
    meshes_[is_shadow ? 1 : 0].clear();
    for (const crowd::List& list : (is_shadow ? shadow_lists : lists).lists) {
      if (is_shadow && (types_[list.type].parts().params.flags & render::kCastsShadow) == 0) continue;
      sort(list, staged.data, count, meshes_[is_shadow ? 1 : 0]);
      count += static_cast<uint32_t>(list.instances.size());
    }
  }
  const VkBufferCopy all{staged.offset, 0, count * sizeof(Instance)};
  if (count > 0) vkCmdCopyBuffer(commands, staged.buffer, instances_.get(), 1, &all);
  gpu::barrier(commands, gpu::kTransfer, gpu::kEverything);
}

size_t ReferenceCrowd::draw(VkCommandBuffer commands, bool is_shadow) const {
  const render::TypeStore& types = view_.shared.types;
  view_.bind(commands, VK_PIPELINE_BIND_POINT_GRAPHICS);
  gpu::use(commands, pipelines_[is_shadow ? 1 : 0],
           render::raster_of(is_shadow ? view_.frame.shadows.camera : view_.frame.camera));
  vkCmdBindIndexBuffer(commands, types.indices.buffer.get(), 0, VK_INDEX_TYPE_UINT32);
  size_t draws = 0;
  for (const Mesh& mesh : meshes_[is_shadow ? 1 : 0]) {
    const render::TypeParams& params = types.type_params[mesh.type];
    const uint copies = !is_shadow && (params.flags & render::kIsOutlined) != 0 ? 2 : 1;
    for (uint index = params.first_part; index < params.first_part + params.parts; ++index) {
      const render::Part& part = types.parts[index];
      vkCmdSetCullMode(commands, (part.flags & render::kIsTwoSided) != 0 ? VK_CULL_MODE_NONE : VK_CULL_MODE_BACK_BIT);
      const std::array<gpu::BoundVertices, 3> buffers = {
          {{types.vertices.buffer.get(), sizeof(render::Vertex), part.first_vertex * sizeof(render::Vertex)},
           {types.poses.buffer.get(), sizeof(uvec2),
            (part.first_pose + size_t{mesh.frame} * part.vertices) * sizeof(uvec2)},
           {instances_.get(), sizeof(Instance)}}};
      gpu::bind_vertices(commands, buffers);
      for (uint is_outline = 0; is_outline < copies; ++is_outline, ++draws) {
        view_.shared.layout.push(commands, uvec2(index, is_outline));
        vkCmdDrawIndexed(commands, part.index_count[mesh.level], mesh.count, part.first_index[mesh.level], 0,
                         mesh.first);
      }
    }
  }
  return draws;
}

}  // namespace muster::viewer
