#include "viewer/crowd_painter.hpp"

#include <glm/ext/matrix_clip_space.hpp>
#include <glm/ext/matrix_transform.hpp>

#include "base/stopwatch.hpp"

namespace muster::viewer {
namespace {

constexpr uint32_t kShadowTexels = 2048;

}  // namespace

CrowdPainter::CrowdPainter(Device& device, Canvas& canvas, crowd::Pool& pool, battle::DrawPath path,
                           const std::vector<render::TypeData>& types)
    : renderer(device.host, pool),
      viewport(renderer),
      device_(device),
      canvas_(canvas),
      shadow_map_(device.gpu->image({kShadowTexels, kShadowTexels}, device.host.shadow_format,
                                    VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT | VK_IMAGE_USAGE_SAMPLED_BIT)) {
  for (size_t type = 0; type < types.size(); ++type) renderer.add_type(static_cast<uint8_t>(type), types[type]);
  if (path == battle::DrawPath::gpu) return;
  lister_ = std::make_unique<crowd::Lister>(pool);
  shadow_lister_ = std::make_unique<crowd::Lister>(pool);
  if (path == battle::DrawPath::reference) reference_ = std::make_unique<ReferenceCrowd>(viewport, types);
}

CrowdPainter::~CrowdPainter() { vkDeviceWaitIdle(device_.host.device); }

void CrowdPainter::add_shadows(render::Frame& frame, float distance) const {
  const mat4 to_world = glm::inverse(std::bit_cast<mat4>(frame.camera.view));
  const vec3 eye = to_world[3];
  const float radius = 0.55F * distance;
  const mat4 turn = glm::lookAt(std::bit_cast<vec3>(frame.light.to_sun), vec3(0), vec3(0, 0, 1));
  const vec3 ahead = eye - vec3(to_world[2]) * (0.5F * distance);
  // The map moves by whole texels, or the shadows' edges would crawl.
  const float texel = 2 * radius / kShadowTexels;
  const vec3 centre = glm::round(vec3(turn * vec4(ahead.x, 0, ahead.z, 1)) / texel) * texel;
  const mat4 view = glm::translate(mat4(1), -centre) * turn;
  const mat4 projection = glm::orthoZO(-radius, radius, radius, -radius, -2 * radius, 2 * radius);
  frame.shadows = {
      shadow_map_.view.get(),
      {std::bit_cast<render::Matrix>(view), std::bit_cast<render::Matrix>(projection), {{}, shadow_map_.size}},
      distance};
}

void CrowdPainter::list_on_the_cpu(VkCommandBuffer commands, render::Frame frame, battle::Timings& timings) {
  renderer.update_types(commands);
  frame.cross_fades = frame.cross_fades && !reference_;
  Stopwatch clock;
  crowd::Lists lists = lister_->build(frame.view(), renderer.types());
  crowd::Lists shadows;
  if (frame.shadows.map != VK_NULL_HANDLE) shadows = shadow_lister_->build(frame.shadow_view(), renderer.types());
  timings.add("lists", clock.lap());
  uploaded_bytes = (lists.instances + shadows.instances) * sizeof(crowd::Instance) * (reference_ ? 2 : 1);
  if (reference_) {
    const auto meshes = std::exchange(lists.lists, {});
    viewport.upload(commands, frame, lists);
    lists.lists = meshes;
    reference_->upload(commands, lists, shadows);
  } else {
    viewport.upload(commands, frame, lists, shadows);
  }
  timings.add("upload", clock.lap());
  canvas_.mark("gpuUpload");
}

size_t CrowdPainter::paint(VkCommandBuffer commands, const render::Frame& frame, const Extras& extras,
                           battle::Timings& timings) {
  Stopwatch clock;
  if (lister_) {
    list_on_the_cpu(commands, frame, timings);
  } else {
    uploaded_bytes = renderer.update(commands);
    timings.add("upload", clock.lap());
    canvas_.mark("gpuUpload");
    viewport.cull(commands, frame);
    timings.add("lists", clock.lap());
    canvas_.mark("gpuCull");
  }
  clock.lap();
  const auto draw_extra = [](const std::function<size_t()>& draw) { return draw ? draw() : 0; };
  if (extras.prepare) extras.prepare();
  if (frame.shadows.map != VK_NULL_HANDLE) {
    begin_pass(commands, nullptr, {}, shadow_map_, 1);
    reference_ ? reference_->draw(commands, true) : viewport.draw_shadows(commands);
    draw_extra(extras.shadows);
    vkCmdEndRendering(commands);
    gpu::change_layout(commands, shadow_map_, VK_IMAGE_LAYOUT_ATTACHMENT_OPTIMAL, VK_IMAGE_LAYOUT_READ_ONLY_OPTIMAL);
  }
  canvas_.mark("gpuShadows");
  viewport.rasterize_far(commands);
  if (!lister_) canvas_.mark("gpuFar");

  const bool is_reversed = render::raster_of(frame.camera).depth_test == VK_COMPARE_OP_GREATER_OR_EQUAL;
  canvas_.begin_pass(std::bit_cast<vec3>(frame.light.haze), is_reversed ? 0 : 1);
  size_t draws = reference_ ? reference_->draw(commands, false) : viewport.draw(commands);
  own_batches_ = reference_ ? draws : 0;
  const size_t bodies = draw_extra(extras.bodies);
  draws += viewport.draw_markers(commands);
  const size_t own = bodies + draw_extra(extras.overlay);
  own_batches_ += own;
  canvas_.end_pass();
  canvas_.mark("gpuDraw");
  timings.add("record", clock.lap());
  return draws + own;
}

render::Counts CrowdPainter::counts() const {
  render::Counts counts = viewport.counts();
  counts.batches += own_batches_;
  return counts;
}

}  // namespace muster::viewer
