#include "muster/character.hpp"

#include <algorithm>

#include "crowd/rules.hpp"

namespace muster {

BakedClip::Blend BakedClip::at(uint16_t phase) const {
  const crowd::FrameBlend blend = crowd::blend_at(first_frame, frames, phase);
  return {blend.frame, blend.next, blend.weight};
}

crowd::Type Character::type() const {
  crowd::Type type{.is_baked = true, .radius = 0, .half_width = 0, .height = 0, .levels = levels.size()};
  for (size_t level = 0; level < levels.size(); ++level) type.errors.at(level) = levels[level].error;
  // Culling covers every frame. Picking outputs by the first, since a fall or a swing would make the whole unit wide.
  Bounds<vec3> standing;
  float farthest = 0;
  for (const BakedPart& part : parts) {
    for (size_t i = 0; i < part.positions.size(); ++i) {
      const auto position = std::bit_cast<vec3>(part.positions[i]);
      farthest = std::max(farthest, glm::dot(position, position));
      if (i < part.vertices) standing.add(position);
    }
  }
  type.radius = std::sqrt(farthest);
  type.half_width = (standing.size().x + standing.size().z) / 4;
  type.height = standing.high.y;
  return type;
}

uint64_t Character::memory() const {
  uint64_t bytes = 0;
  for (const BakedPart& part : parts) {
    bytes += (part.positions.size() + part.normals.size()) * sizeof(crowd::Point);
    for (const std::vector<uint32_t>& level : part.indices) bytes += level.size() * sizeof(uint32_t);
  }
  return bytes;
}

}  // namespace muster
