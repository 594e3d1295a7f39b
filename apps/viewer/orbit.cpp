#include "viewer/orbit.hpp"

#include <imgui.h>

#include <glm/ext/matrix_transform.hpp>

namespace muster::viewer {

Orbit Orbit::between(const vec3& eye, const vec3& target, float view_angle) {
  const vec3 back = eye - target;
  return {target, std::atan2(back.x, back.z), std::asin(back.y / glm::length(back)), glm::length(back), view_angle};
}

vec3 Orbit::toward_eye() const {
  return {std::sin(heading) * std::cos(rise), std::sin(rise), std::cos(heading) * std::cos(rise)};
}

render::Camera Orbit::camera(const VkRect2D& area) const {
  const float focal = 1 / std::tan(view_angle / 2);
  glm::mat4 projection(0);
  projection[0][0] = focal * static_cast<float>(area.extent.height) / static_cast<float>(area.extent.width);
  projection[1][1] = -focal;
  projection[2][3] = -1;
  projection[3][2] = distance / 200;
  const glm::mat4 view = glm::translate(glm::lookAt(vec3(0), -toward_eye(), vec3(0, 1, 0)), -eye());
  return {std::bit_cast<render::Matrix>(view), std::bit_cast<render::Matrix>(projection), area};
}

Ray Orbit::ray(const vec2& point, const VkRect2D& area) const {
  const render::Camera lens = camera(area);
  const vec3 seen(point.x / lens.projection[0], point.y / lens.projection[5], -1);
  return {eye(), glm::normalize(seen * mat3(std::bit_cast<glm::mat4>(lens.view)))};
}

void Orbit::follow_input(int turning_button, int sliding_button, bool stays_on_the_ground) {
  const ImGuiIO& input = ImGui::GetIO();
  const vec2 dragged = vec2(input.MouseDelta.x, input.MouseDelta.y) / input.DisplaySize.y;
  if (ImGui::IsMouseDragging(turning_button)) {
    heading -= 4 * dragged.x;
    rise = glm::clamp(rise + 4 * dragged.y, stays_on_the_ground ? 0.05F : -1.55F, 1.55F);
  }
  const auto held = [](ImGuiKey key) { return ImGui::IsKeyDown(key) ? 1.0F : 0.0F; };
  vec2 slide = vec2(held(ImGuiKey_D) - held(ImGuiKey_A), held(ImGuiKey_W) - held(ImGuiKey_S)) * input.DeltaTime;
  if (ImGui::IsMouseDragging(sliding_button)) slide += vec2(-dragged.x, dragged.y) * view_angle;
  const vec3 right(std::cos(heading), 0, -std::sin(heading));
  target +=
      distance * (slide.x * right + slide.y * glm::cross(stays_on_the_ground ? vec3(0, 1, 0) : toward_eye(), right));
  distance *= std::pow(0.85F, input.MouseWheel);
  if (stays_on_the_ground) distance = glm::clamp(distance, 4.0F, 20000.0F);
}

vec2 in_picture(float x, float y) {
  const ImVec2 size = ImGui::GetIO().DisplaySize;
  return 2.0F * vec2(x / size.x, y / size.y) - 1.0F;
}

bool was_clicked(int button) {
  const ImVec2 dragged = ImGui::GetMouseDragDelta(button);
  return ImGui::IsMouseReleased(button) && dragged.x == 0 && dragged.y == 0;
}

}  // namespace muster::viewer
