#include "base/math.hpp"
#include "muster/crowd.hpp"

namespace muster::crowd {

Frustum frustum_of(const std::array<float, 16>& view_projection, const std::array<float, 4>& window) {
  const dmat4 rows = glm::transpose(dmat4(std::bit_cast<glm::mat4>(view_projection)));
  const dvec4 box = std::bit_cast<vec4>(window);
  const std::array planes = {rows[0] - box[0] * rows[3],
                             rows[1] - box[1] * rows[3],
                             box[2] * rows[3] - rows[0],
                             box[3] * rows[3] - rows[1],
                             rows[2],
                             rows[3] - rows[2]};
  Frustum frustum{};
  for (size_t i = 0; i < planes.size(); ++i) {
    const double length = glm::length(dvec3(planes[i]));
    if (length > 0) frustum[i] = std::bit_cast<Plane>(vec4(planes[i] / length));  // an infinite far plane has none
  }
  return frustum;
}

}  // namespace muster::crowd
