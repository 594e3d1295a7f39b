#include "baker/lods.hpp"

#include <meshoptimizer.h>

#include <algorithm>

namespace muster::baker {
namespace {

constexpr size_t kKeyFrames = 7;
constexpr size_t kFewestTriangles = 8;
constexpr float kMotionWeight = 1;
constexpr float kPaintWeight = 0.3F;
constexpr float kNormalWeight = 0.02F;

vec3 position(const BakedPart& part, size_t frame, size_t vertex) {
  return std::bit_cast<vec3>(part.positions[frame * part.vertices + vertex]);
}

float square(const vec3& offset) { return glm::dot(offset, offset); }

float square_to_segment(const vec3& a, const vec3& b) {
  const float length = square(b - a);
  return square(a + (b - a) * (length > 0 ? std::clamp(-glm::dot(a, b - a) / length, 0.0F, 1.0F) : 0));
}

/// From a vertex to a triangle, in one frame.
float square_distance(const BakedPart& part, size_t frame, size_t vertex, const Id* corners) {
  const vec3 point = position(part, frame, vertex);
  const vec3 a = position(part, frame, corners[0]) - point;
  const vec3 b = position(part, frame, corners[1]) - point;
  const vec3 c = position(part, frame, corners[2]) - point;
  const vec3 normal = glm::cross(b - a, c - a);
  const bool is_above = glm::dot(normal, glm::cross(a, b)) > 0 && glm::dot(normal, glm::cross(b, c)) > 0 &&
                        glm::dot(normal, glm::cross(c, a)) > 0;
  if (is_above && square(normal) > 0) return glm::dot(a, normal) * glm::dot(a, normal) / square(normal);
  return std::min({square_to_segment(a, b), square_to_segment(b, c), square_to_segment(c, a)});
}

/// Marks the vertices that share a place with one of another UV or colour.
std::vector<uint8_t> protect_seams(const BakedPart& part, const std::vector<Stream>& seams) {
  Ids first_there(part.vertices);
  meshopt_generatePositionRemap(first_there.data(), &part.positions.front().x, part.vertices, sizeof(crowd::Point));
  std::vector<uint8_t> flags(part.vertices);
  for (const Stream& stream : seams) {
    for (size_t i = 0; i < flags.size(); ++i) {
      if (glm::distance(stream.get<4>(i), stream.get<4>(first_there[i])) > 0.02F)
        flags[i] = meshopt_SimplifyVertex_Protect;
    }
  }
  return flags;
}

}  // namespace

Ids pick_key_frames(const BakedPart& part, uint32_t frames) {
  const size_t step = part.vertices / 64 + 1;
  Ids keys = {0};
  std::vector<float> nearest(frames, std::numeric_limits<float>::max());
  while (keys.size() < std::min<size_t>(kKeyFrames, frames)) {
    for (size_t frame = 0; frame < frames; ++frame) {
      float sum = 0;
      for (size_t i = 0; i < part.vertices; i += step)
        sum += square(position(part, frame, i) - position(part, keys.back(), i));
      nearest[frame] = std::min(nearest[frame], sum);
    }
    keys.push_back(static_cast<Id>(std::ranges::max_element(nearest) - nearest.begin()));
  }
  return keys;
}

Ids simplify(const BakedPart& part, const Ids& key_frames, const std::vector<Stream>& seams, double share) {
  const float* positions = &part.positions.front().x;
  const float size = std::max(meshopt_simplifyScale(positions, part.vertices, sizeof(crowd::Point)), 1e-20F);
  std::vector<vec3> attributes;
  attributes.reserve(part.vertices * (key_frames.size() + seams.size()));
  for (size_t i = 0; i < part.vertices; ++i) {
    attributes.push_back(part.normals.empty() ? vec3(0) : std::bit_cast<vec3>(part.normals[i]));
    for (const Id frame : std::span(key_frames).subspan(1))
      attributes.push_back((position(part, frame, i) - position(part, 0, i)) / size);
    for (const Stream& stream : seams) attributes.push_back(stream.get<3>(i));
  }
  std::vector<float> weights(3 * key_frames.size(), kMotionWeight);
  weights.resize(weights.size() + 3 * seams.size(), kPaintWeight);
  std::fill_n(weights.begin(), 3, kNormalWeight);

  const Ids& finest = part.indices.front();
  const size_t target =
      3 * std::max(static_cast<size_t>(share * static_cast<double>(finest.size()) / 3), kFewestTriangles);
  if (finest.size() <= target) return finest;
  const std::vector<uint8_t> locks = protect_seams(part, seams);
  Ids level = finest;
  // Small pieces go only where the target cannot be met with them.
  for (const bool is_rough : {false, true}) {
    const unsigned options = meshopt_SimplifyPermissive | (is_rough ? unsigned{meshopt_SimplifyPrune} : 0U);
    Ids attempt(finest.size());
    attempt.resize(meshopt_simplifyWithAttributes(attempt.data(), finest.data(), finest.size(), positions,
                                                  part.vertices, sizeof(crowd::Point), &attributes.front().x,
                                                  sizeof(float) * weights.size(), weights.data(), weights.size(),
                                                  locks.data(), target, is_rough ? 0.25F : 0.1F, options, nullptr));
    if (!attempt.empty()) level = std::move(attempt);
    if (2 * level.size() <= 3 * target) break;
  }
  meshopt_optimizeVertexCache(level.data(), level.data(), level.size(), part.vertices);
  return level;
}

float measure_error(const BakedPart& part, uint32_t frames, const Ids& key_frames, const Ids& level, size_t begin,
                    size_t end) {
  const auto farthest = [&](size_t vertex, size_t first, const Ids& among, float enough) {
    float worst = 0;
    for (size_t k = 0; k < among.size() && worst < enough; ++k)
      worst = std::max(worst, square_distance(part, among[k], vertex, &level[first]));
    return worst;
  };
  const Ids all_frames = all_ids(frames);
  float error = 0;
  size_t chosen = 0;  // neighbours in the array are neighbours on the mesh, so the last triangle is a good first guess
  for (size_t vertex = begin; vertex < end; ++vertex) {
    float best = farthest(vertex, chosen, key_frames, std::numeric_limits<float>::max());
    // A vertex that is already nearer than the worst so far cannot change the result.
    for (size_t tried = 0, start = chosen; tried < level.size() && best > error / 2; tried += 3) {
      const size_t first = (start + tried) % level.size();
      if (const float distance = farthest(vertex, first, key_frames, best); distance < best) {
        best = distance;
        chosen = first;
      }
    }
    error = std::max(error, farthest(vertex, chosen, all_frames, std::numeric_limits<float>::max()));
  }
  return std::sqrt(error);
}

}  // namespace muster::baker
