// Rasterizes a character's poses into impostors. Each texel is one sample, so that an impostor covers as many
// pixels as its mesh would, however small.

#include <algorithm>

#include "base/grouping.hpp"
#include "base/parallel.hpp"
#include "gpu/texture.hpp"
#include "render/type_data.hpp"

namespace muster::render {
namespace {

constexpr size_t kPosesInAType = 96;
constexpr size_t kMostPosesInAClip = 9;

struct Corner {
  vec3 position;  ///< in texels from the middle
  vec3 normal;
  vec4 colour;
  vec2 uv;
};

/// The triangles of one part in one frame.
struct PosedPart {
  const Part* part;
  const Texture* texture;
  std::vector<Corner> corners;
  Ids indices;
};

PosedPart pose_part(const BakedPart& source, const Part& part, const TypeData::Parts& data, size_t level,
                    size_t frame) {
  PosedPart posed{&part, part.texture_index == kNothing ? nullptr : &data.textures[part.texture_index]};
  const BakedSurface& surface = source.surface;
  Numbering used;
  for (const Id vertex : source.indices[level]) {
    const auto [id, is_new] = used.add(vertex);
    posed.indices.push_back(id);
    if (!is_new) continue;
    const size_t at = frame * source.vertices + vertex;
    posed.corners.push_back(
        {(std::bit_cast<vec3>(source.positions[at]) - data.params.middle) * (kImpostorTexels / data.params.extent),
         source.normals.empty() ? vec3(0) : std::bit_cast<vec3>(source.normals[at]),
         surface.colours.empty() ? vec4(1) : std::bit_cast<vec4>(surface.colours[vertex]),
         surface.uvs.empty() ? vec2(0) : std::bit_cast<vec2>(surface.uvs[vertex])});
  }
  return posed;
}

vec4 sample(const Texture& texture, vec2 uv) {
  const ivec2 size(texture.pixels.width, texture.pixels.height);
  for (int k = 0; k < 2; ++k) {
    const uint32_t wrap = texture.wrap[static_cast<size_t>(k)];
    if (wrap == kMirroredRepeat) uv[k] = 1 - std::abs(2 * glm::fract(uv[k] / 2) - 1);
    if (wrap == kRepeat) uv[k] = glm::fract(uv[k]);
    uv[k] = uv[k] > 0 ? std::min(uv[k], 1.0F) : 0;
  }
  const ivec2 at = min(ivec2(uv * vec2(size)), size - 1);
  const vec4 stored = vec4(load<glm::u8vec4>(texture.pixels.at(at.x, at.y))) / 255.0F;
  return {image::srgb_to_linear(stored.r), image::srgb_to_linear(stored.g), image::srgb_to_linear(stored.b), stored.a};
}

uint pack_texel(const Part& part, const vec3& colour, const vec3& normal, float depth) {
  const bool is_unlit = (part.flags & kIsUnlit) != 0 || largest(part.emission) > largest(colour);
  const uvec2 tilt = (clamp(vec2(normal), -1.0F, 1.0F) + 1.0F) * 15.5F + 0.5F;
  const auto step = static_cast<uint>(clamp(depth / kTexelsInADepthStep + 8, 0.0F, 15.0F));
  return pack_colour(colour + part.emission) | put_bits(tilt.x, kTexelNormalXBits) |
         put_bits(tilt.y, kTexelNormalYBits) | put_bits(step, kTexelDepthBits) |
         put_bits(is_unlit ? kUnlitTexel : kLitTexel, kTexelKindBits);
}

float area_of(const vec2& a, const vec2& b) { return a.x * b.y - a.y * b.x; }

class ImpostorPainter {
 public:
  /// Appends the impostor's texels.
  Impostor paint(const std::vector<PosedPart>& posed_parts, uint direction, std::vector<uint32_t>& texels) {
    axes_ = impostor_axes(direction);
    Bounds<vec2> bounds;
    turned_.clear();
    for (const PosedPart& posed : posed_parts) {
      for (const Corner& corner : posed.corners) bounds.add(vec2(turned_.emplace_back(corner.position * axes_)));
    }
    size_ = ivec2(glm::ceil(bounds.size())) + 2;
    low_ = bounds.centre() - vec2(size_) / 2.0F;
    const size_t first = texels.size();
    depths_.assign(static_cast<size_t>(size_.x) * static_cast<size_t>(size_.y), std::numeric_limits<float>::lowest());
    texels.resize(first + depths_.size());
    texels_ = &texels[first];
    const vec3* turned = turned_.data();
    for (const PosedPart& posed : posed_parts) {
      for (size_t i = 0; i + 2 < posed.indices.size(); i += 3) fill(posed, &posed.indices[i], turned);
      turned += posed.corners.size();
    }
    add_outline();
    return {low_, put_bits(static_cast<uint>(size_.x), kWidthBits) | put_bits(static_cast<uint>(size_.y), kHeightBits),
            static_cast<uint>(first)};
  }

 private:
  void fill(const PosedPart& posed, const Id* ids, const vec3* turned) {
    const vec3 shift(low_ + 0.5F, 0);
    const std::array at = {turned[ids[0]] - shift, turned[ids[1]] - shift, turned[ids[2]] - shift};
    const float area = area_of(at[1] - at[0], at[2] - at[0]);
    if (area == 0 || (area < 0 && (posed.part->flags & kIsTwoSided) == 0)) return;
    const ivec2 first = max(ivec2(glm::ceil(min(at[0], min(at[1], at[2])))), 1);
    const ivec2 last = min(ivec2(max(at[0], max(at[1], at[2]))), size_ - 2);
    for (int y = first.y; y <= last.y; ++y) {
      for (int x = first.x; x <= last.x; ++x) {
        const auto from = [&](size_t k) { return vec2(at[k]) - vec2(x, y); };
        const vec3 weights =
            vec3(area_of(from(1), from(2)), area_of(from(2), from(0)), area_of(from(0), from(1))) / area;
        const float depth = glm::dot(weights, vec3(at[0].z, at[1].z, at[2].z));
        const int index = y * size_.x + x;
        if (smallest(weights) < 0 || depth <= depths_[static_cast<size_t>(index)]) continue;
        const auto blend = [&](auto Corner::* member) {
          return posed.corners[ids[0]].*member * weights[0] + posed.corners[ids[1]].*member * weights[1] +
                 posed.corners[ids[2]].*member * weights[2];
        };
        const vec4 colour =
            blend(&Corner::colour) * (posed.texture ? sample(*posed.texture, blend(&Corner::uv)) : vec4(1));
        const bool is_blended = (posed.part->flags & kIsBlended) != 0;
        if (colour.a < (is_blended ? dither_at(vec2(x, y)) : posed.part->alpha_cutoff)) continue;
        vec3 normal = blend(&Corner::normal) * axes_;
        if (!(glm::dot(normal, normal) > 0)) normal = glm::cross(at[1] - at[0], at[2] - at[0]);
        depths_[static_cast<size_t>(index)] = depth;
        texels_[index] = pack_texel(*posed.part, colour, glm::normalize(area < 0 ? -normal : normal), depth);
      }
    }
  }

  void add_outline() {
    for (int index = 0; index < size_.x * size_.y; ++index) {
      if (get_bits(texels_[index], kTexelKindBits) < kLitTexel) continue;
      for (const int beside : {index - 1, index + 1, index - size_.x, index + size_.x}) {
        if (get_bits(texels_[beside], kTexelKindBits) == kEmptyTexel)
          texels_[beside] = put_bits(kOutlineTexel, kTexelKindBits) | (texels_[index] & mask_of(kTexelDepthBits));
      }
    }
  }

  mat3 axes_{1};
  ivec2 size_{0};
  vec2 low_{0};
  std::vector<vec3> turned_;
  std::vector<float> depths_;
  uint32_t* texels_ = nullptr;
};

}  // namespace

void add_impostors(const Character& character, TypeData::Parts& data) {
  size_t level = 0;
  while (level + 1 < character.levels.size() &&
         character.levels[level + 1].error < data.params.extent / kImpostorTexels)
    ++level;
  Ids frames;
  for (Clip& clip : data.clips) {
    clip.first_impostor = static_cast<uint>(frames.size()) * kImpostorDirections;
    clip.poses = min(static_cast<uint>(std::clamp<size_t>(kPosesInAType / data.clips.size(), 2, kMostPosesInAClip)),
                     clip.frames);
    for (uint pose = 0; pose < clip.poses; ++pose) frames.push_back(frame_of(clip, pose));
  }
  data.impostors.resize(frames.size() * kImpostorDirections);
  std::vector<std::vector<uint32_t>> texels(frames.size());
  parallel_for(frames.size(), 1, [&](size_t pose) {
    std::vector<PosedPart> posed_parts;
    for (const BakedPart& part : character.parts) {
      if (part.has_triangles)
        posed_parts.push_back(pose_part(part, data.parts[posed_parts.size()], data, level, frames[pose]));
    }
    ImpostorPainter painter;
    for (uint direction = 0; direction < kImpostorDirections; ++direction)
      data.impostors[pose * kImpostorDirections + direction] = painter.paint(posed_parts, direction, texels[pose]);
  });
  for (size_t pose = 0; pose < frames.size(); ++pose) {
    for (Impostor& impostor : std::span(data.impostors).subspan(pose * kImpostorDirections, kImpostorDirections))
      impostor.first_texel += static_cast<uint>(data.texels.size());
    extend(data.texels, std::move(texels[pose]));
  }
}

}  // namespace muster::render
