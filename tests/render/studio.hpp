#pragma once

#include "muster/bake.hpp"
#include "support.hpp"
#include "viewer/crowd_painter.hpp"
#include "viewer/land.hpp"
#include "viewer/orbit.hpp"

namespace muster::test {

using battle::DrawPath;
using image::Pixels;

/// Has two frames in flight, and fails the running test on any word from the validation layer.
viewer::Device& device();

/// A pool, and all that draws it.
struct Studio {
  Studio(crowd::Pool& pool, const std::vector<render::TypeData>& types, DrawPath path = DrawPath::gpu,
         VkExtent2D size = {320, 200});

  void look(const vec3& eye, const vec3& target);
  /// Leaves the frame in flight.
  void draw();
  Pixels picture();
  /// What the viewport remembers of each slot.
  std::vector<uint32_t> lod_states();

  viewer::Canvas canvas;
  viewer::CrowdPainter painter;
  viewer::Land land;
  render::Frame frame;
  bool has_land = false;  ///< with shadows on it; without, the background is magenta
};

bool is_covered(const Pixels& picture, int x, int y);
size_t count_pixels(const Pixels& picture, const std::function<bool(int, int)>& test);
size_t coverage(const Pixels& picture);
/// The pixels in which a channel differs by more than `tolerance`.
size_t differences(const Pixels& a, const Pixels& b, int tolerance = 0);

}  // namespace muster::test
