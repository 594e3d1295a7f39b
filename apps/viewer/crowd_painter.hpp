#pragma once

// Draws a pool into a canvas by any of the three paths, as a host of the render library would.

#include "battle/timings.hpp"
#include "cli/battle_command.hpp"
#include "viewer/canvas.hpp"
#include "viewer/reference.hpp"

namespace muster::viewer {

class CrowdPainter {
 public:
  /// `types` are numbered from 0.
  CrowdPainter(Device& device, Canvas& canvas, crowd::Pool& pool, battle::DrawPath path,
               const std::vector<render::TypeData>& types);
  CrowdPainter(const CrowdPainter&) = delete;
  CrowdPainter& operator=(const CrowdPainter&) = delete;
  ~CrowdPainter();

  /// Gives a frame a shadow map, over as much of the ground before its camera as `distance` reaches.
  void add_shadows(render::Frame& frame, float distance) const;

  /// What the host draws itself. Any may be empty; those that draw return their draw calls.
  struct Extras {
    std::function<void()> prepare;  ///< outside any pass, once the refused units are known
    std::function<size_t()> shadows;
    std::function<size_t()> bodies;
    std::function<size_t()> overlay;
  };
  /// Records a frame, and returns the draw calls of its main view.
  size_t paint(VkCommandBuffer commands, const render::Frame& frame, const Extras& extras, battle::Timings& timings);
  /// Of the last frame that is finished.
  render::Counts counts() const;

  render::Renderer renderer;
  render::Viewport viewport;
  size_t uploaded_bytes = 0;

 private:
  void list_on_the_cpu(VkCommandBuffer commands, render::Frame frame, battle::Timings& timings);

  Device& device_;
  Canvas& canvas_;
  gpu::Image shadow_map_;
  std::unique_ptr<crowd::Lister> lister_;
  std::unique_ptr<crowd::Lister> shadow_lister_;
  std::unique_ptr<ReferenceCrowd> reference_;
  size_t own_batches_ = 0;  ///< draws that the library did not record
};

}  // namespace muster::viewer
