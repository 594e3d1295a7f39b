#include "render/type_data.hpp"

#include <algorithm>
#include <glm/packing.hpp>
#include <ranges>

#include "base/error.hpp"
#include "base/grouping.hpp"
#include "base/parallel.hpp"
#include "render/outward.hpp"

namespace muster::render {
namespace {

constexpr float kPositionSteps = (1U << kPoseXyBits.width) - 1;

/// Octahedral encoding (Meyer et al. 2010), in a square of whole numbers. Their largest is even, so 0 is exact.
uvec2 encode_octahedral(const vec3& direction, BitField field) {
  const auto steps = static_cast<float>(max_of(field) - 1);
  const float length = std::abs(direction.x) + std::abs(direction.y) + std::abs(direction.z);
  const vec2 flat = length > 0 ? vec2(direction) / length : vec2(0);
  const vec2 signs(flat.x < 0 ? -1 : 1, flat.y < 0 ? -1 : 1);
  const vec2 encoded = direction.z < 0 ? (1.0F - abs(vec2(flat.y, flat.x))) * signs : flat;
  return (encoded + 1.0F) * (steps / 2) + 0.5F;
}

uvec2 pack_pose(const TypeParams& params, const vec3& position, const vec3& normal, const vec3& outward) {
  const uvec3 place = clamp((position - params.low) / params.spacing + 0.5F, 0.0F, kPositionSteps);
  const uvec2 facing = encode_octahedral(normal, kNormalXBits);
  const uvec2 outline = outward == vec3(0) ? uvec2(max_of(kOutlineBits)) : encode_octahedral(outward, kOutlineBits);
  return {put_bits(place.x, kPoseXyBits) | put_bits(place.z, kPoseZBits) | put_bits(outline.x, kOutlineBits),
          put_bits(place.y, kPoseXyBits) | put_bits(facing.x, kNormalXBits) | put_bits(facing.y, kNormalYBits) |
              put_bits(outline.y, kOutlineBits)};
}

void measure(const Character& character, const Style& style, TypeData::Parts& data) {
  Bounds<vec3> standing;
  Bounds<vec3> all;
  for (const BakedPart& part : character.parts) {
    for (size_t i = 0; i < part.positions.size(); ++i) {
      all.add(std::bit_cast<vec3>(part.positions[i]));
      if (i < part.vertices) standing.add(std::bit_cast<vec3>(part.positions[i]));
    }
  }
  float reach = 0;
  for (const BakedPart& part : character.parts) {
    for (const crowd::Point& point : part.positions)
      reach = std::max(reach, glm::distance(std::bit_cast<vec3>(point), standing.centre()));
  }
  if (!std::isfinite(reach + largest(all.size()))) fail("the character has a vertex that is not finite");
  crowd::Type& type = data.type = character.type();
  const float extent = std::max({largest(standing.size()), reach / 2, 1e-6F});
  // An impostor is a little turned from the mesh about its middle, and has a border.
  type.radius =
      glm::length(standing.centre()) + reach + std::abs(style.sway * type.height) + 3 * extent / kImpostorTexels;
  data.params = {.flags = kIsBaked | (style.is_outlined ? kIsOutlined : 0) | (style.casts_shadow ? kCastsShadow : 0),
                 .radius = type.radius,
                 .half_width = type.half_width,
                 .height = type.height,
                 .extent = extent,
                 .sway = type.height > 0 ? style.sway : 0,
                 .middle = standing.centre(),
                 .low = all.low,
                 .spacing = max(all.size(), 1e-6F) / kPositionSteps,
                 .frames = character.frames};
}

/// Coarse LODs come first, so that each LOD reads one dense run of vertices.
Ids order_vertices(const BakedPart& source, Part& part, std::vector<uint32_t>& indices) {
  Ids order;
  Ids places(source.vertices, kNone);
  for (int level = static_cast<int>(source.indices.size()) - 1; level >= 0; --level) {
    part.first_index[level] = static_cast<uint>(indices.size());
    for (const Id vertex : source.indices[static_cast<size_t>(level)]) {
      if (places[vertex] == kNone) places[vertex] = append(order, vertex);
      indices.push_back(places[vertex]);
    }
    part.index_count[level] = static_cast<uint>(indices.size()) - part.first_index[level];
  }
  return order;
}

void add_part(const BakedPart& source, TypeData::Parts& data) {
  const BakedSurface& surface = source.surface;
  Part part{.first_vertex = static_cast<uint>(data.vertices.size()),
            .first_pose = static_cast<uint>(data.poses.size()),
            .texture_index = kNothing,
            .flags = (surface.is_two_sided ? kIsTwoSided : 0) | (surface.is_unlit ? kIsUnlit : 0) |
                     (surface.is_blended ? kIsBlended : 0) | (source.normals.empty() ? kIsFlat : 0),
            .alpha_cutoff = surface.alpha_cutoff,
            .emission = std::bit_cast<vec3>(surface.emission)};
  if (!surface.uvs.empty() && image::probe(surface.image).decodable)
    part.texture_index = append(data.textures, Texture{image::decode(surface.image), surface.wrap, surface.is_nearest});
  const Ids order = order_vertices(source, part, data.indices);
  part.vertices = static_cast<uint>(order.size());
  for (const Id vertex : order) {
    const vec4 colour = surface.colours.empty() ? vec4(1) : std::bit_cast<vec4>(surface.colours[vertex]);
    data.vertices.push_back({surface.uvs.empty() ? vec2(0) : std::bit_cast<vec2>(surface.uvs[vertex]),
                             glm::packUnorm4x8(glm::sqrt(max(colour, 0.0F)))});
  }
  const Outward outward(source);
  data.poses.resize(data.poses.size() + order.size() * data.params.frames);
  parallel_for(data.params.frames, 1, [&](size_t frame) {
    const std::vector<vec3> directions = outward.in_frame(frame);
    for (size_t i = 0; i < order.size(); ++i) {
      const size_t at = frame * source.vertices + order[i];
      data.poses[part.first_pose + frame * order.size() + i] =
          pack_pose(data.params, std::bit_cast<vec3>(source.positions[at]),
                    source.normals.empty() ? vec3(0) : std::bit_cast<vec3>(source.normals[at]), directions[order[i]]);
    }
  });
  data.parts.push_back(part);
}

}  // namespace

TypeData::TypeData(const Character& character, const Style& style) {
  if (character.frames > kMostFrames) fail("a character has at most {} frames", kMostFrames);
  const auto data = std::make_shared<Parts>();
  measure(character, style, *data);
  for (const BakedPart& part : character.parts) {
    if (part.has_triangles) add_part(part, *data);
  }
  for (const BakedClip& clip : character.clips | std::views::take(style.self_playing.size())) {
    const bool plays = style.self_playing[data->clips.size()] && clip.seconds > 0;
    data->clips.push_back(
        {.first_frame = clip.first_frame, .frames = clip.frames, .loops_per_second = plays ? 1 / clip.seconds : 0});
  }
  if (data->clips.empty()) data->clips.push_back({.frames = 1});
  data->params.parts = static_cast<uint>(data->parts.size());
  data->params.clips = static_cast<uint>(data->clips.size());
  add_impostors(character, *data);
  parts_ = data;
}

}  // namespace muster::render
