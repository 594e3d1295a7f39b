#pragma once

// A camera that turns about a target.

#include <optional>

#include "base/math.hpp"
#include "muster/render.hpp"

namespace muster::viewer {

struct Ray {
  vec3 origin;
  vec3 direction;
};

struct Orbit {
  static Orbit between(const vec3& eye, const vec3& target, float view_angle);

  vec3 toward_eye() const;
  vec3 eye() const { return target + distance * toward_eye(); }
  /// Its depth is 1 near the eye and 0 at no end, which keeps its precision at any size.
  render::Camera camera(const VkRect2D& area) const;
  /// Through a point of the picture, from -1 to 1 rightward and downward.
  Ray ray(const vec2& point, const VkRect2D& area) const;

  /// Turns while this ImGui mouse button is dragged, slides with the other or with W, A, S and D, and zooms by wheel.
  void follow_input(int turning_button, int sliding_button, bool stays_on_the_ground);

  vec3 target{0};
  float heading = 0;
  float rise = 0;
  float distance = 1;
  float view_angle = 0.8F;
};

/// A point of the window, as Orbit::ray takes it.
vec2 in_picture(float x, float y);

/// Whether this ImGui mouse button has just been let go, where it was pressed.
bool was_clicked(int button);

}  // namespace muster::viewer
