#include "studio.hpp"

#include "render/viewport.hpp"

namespace muster::test {

viewer::Device& device() {
  static std::optional<viewer::Device> shared;
  // It outputs before the tests end, so that what it leaks is reported while the layer is still loaded.
  struct Closer : testing::EmptyTestEventListener {
    void OnEnvironmentsTearDownStart(const testing::UnitTest&) override { shared.reset(); }
  };
  if (!shared) {
    shared.emplace(
        viewer::DeviceWishes{.complain = [](const char* words) { ADD_FAILURE() << words; }, .frames_in_flight = 2});
    testing::UnitTest::GetInstance()->listeners().Append(new Closer);
  }
  return *shared;
}

Studio::Studio(crowd::Pool& pool, const std::vector<render::TypeData>& types, DrawPath path, VkExtent2D size)
    : canvas(device(), size), painter(device(), canvas, pool, path, types), land(device()) {
  frame.light.haze = {1, 0, 1};
  look({0, 1.5, 6}, {0, 1, 0});
}

void Studio::look(const vec3& eye, const vec3& target) {
  frame.camera = viewer::Orbit::between(eye, target, battle::kViewAngle).camera(canvas.area());
}

void Studio::draw() {
  VkCommandBuffer commands = canvas.begin_frame();
  viewer::CrowdPainter::Extras extras;
  if (has_land) {
    painter.add_shadows(frame, 60);
    extras.prepare = [&] { land.prepare(commands, frame); };
    extras.bodies = [&] { return land.draw(commands, frame.camera); };
  }
  battle::Timings unused;
  painter.paint(commands, frame, extras, unused);
  canvas.submit();
}

Pixels Studio::picture() {
  draw();
  return canvas.read();
}

std::vector<uint32_t> Studio::lod_states() {
  const gpu::Buffer& source = painter.viewport.state().lod_states;
  VkCommandBuffer commands = canvas.begin_frame();
  const gpu::Buffer copy = device().gpu->buffer(source.size, gpu::Memory::readback);
  const VkBufferCopy whole{.size = source.size};
  vkCmdCopyBuffer(commands, source.get(), copy.get(), 1, &whole);
  gpu::barrier(commands, gpu::kTransfer, VK_PIPELINE_STAGE_2_HOST_BIT);
  canvas.submit();
  canvas.finish();
  std::vector<uint32_t> words(source.size / 4);
  std::memcpy(words.data(), copy.mapped, source.size);
  return words;
}

bool is_covered(const Pixels& picture, int x, int y) { return load<uint32_t>(picture.at(x, y)) != 0xffff00ff; }

size_t count_pixels(const Pixels& picture, const std::function<bool(int, int)>& test) {
  size_t count = 0;
  for (int i = 0; i < picture.width * picture.height; ++i) count += test(i % picture.width, i / picture.width) ? 1 : 0;
  return count;
}

size_t coverage(const Pixels& picture) {
  return count_pixels(picture, [&](int x, int y) { return is_covered(picture, x, y); });
}

size_t differences(const Pixels& a, const Pixels& b, int tolerance) {
  return count_pixels(a, [&](int x, int y) {
    return !std::equal(a.at(x, y), a.at(x, y) + 3, b.at(x, y),
                       [&](int one, int other) { return std::abs(one - other) <= tolerance; });
  });
}

}  // namespace muster::test
