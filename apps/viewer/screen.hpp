#pragma once

// Where a command's frames go: a canvas, and if it is asked for, a window with an overlay. Input comes through ImGui.

#include <optional>

#include "cli/showing.hpp"
#include "viewer/swapchain.hpp"

struct GLFWwindow;

namespace muster::viewer {

class Screen {
  std::shared_ptr<GLFWwindow> window_;  // outlives the device

 public:
  Screen(const cli::Showing& showing, const std::string& title);
  Screen(const Screen&) = delete;
  Screen& operator=(const Screen&) = delete;
  ~Screen();

  bool has_window() const { return window_ != nullptr; }
  /// Takes the input, follows the window's size and starts the overlay. False once the user has closed it.
  bool next_frame();
  /// Inside the canvas's pass. Returns the draw calls.
  size_t draw_overlay(VkCommandBuffer commands) const;
  /// The window's title shows the draws.
  void submit(VkCommandBuffer commands, size_t draws);

  Device device;
  Canvas canvas;

 private:
  std::optional<Swapchain> swapchain_;
  std::string title_;
  size_t titled_draws_ = SIZE_MAX;
};

/// Starts the panel in the overlay's corner; ImGui::End closes it.
void begin_panel();

}  // namespace muster::viewer
