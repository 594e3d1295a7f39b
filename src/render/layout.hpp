// The structures that the renderer and its shaders share, in scalar layout. This compiles as C++ and as GLSL.

#ifndef MUSTER_RENDER_LAYOUT_HPP
#define MUSTER_RENDER_LAYOUT_HPP

#include "crowd/rules.hpp"
#include "render/fields.hpp"

MUSTER_NAMESPACE(render)

#ifdef __cplusplus
using crowd::LodThresholds;
#endif

const uint kNothing = 0xffffffffU;
const uint kTypes = 256U;
const uint kMeshLods = 4U;
const uint kBlockSlots = 1024U;
const uint kColumns = 11U;
const uint kMostTextures = 512U;
MUSTER_CONSTANT uint kMostFrames = 1U << kShownFrameBits.width;
const uint kGroupSize = 64U;
const uint kTableBindings = 18U;

// Of crowd::Flag.
const uint kIsAlive = 1U;
const uint kIsDrawnAlone = 6U;
const uint kHasRing = 8U;
const uint kHasBar = 16U;

/// The camera and the light, for every shader.
struct Scene {
  mat4 view_projection;
  mat4 sun_projection;
  vec3 eye;
  float seconds;
  vec3 to_sun;
  float shadow_distance;  ///< 0 with no shadows
  vec3 sun;
  float shadow_texel;  ///< in metres
  vec3 sky;
  float haze_density;
  vec3 ground;
  float focal_pixels;
  vec3 haze;
  uint has_fog_of_war;
  vec2 fog_of_war_low;
  vec2 fog_of_war_scale;
  vec2 corner;
  vec2 size;
  vec2 depth_terms;  ///< depth is x + y over the distance along the view
  float nearest_depth;
  float outline_pixels;
  float marker_distance;
};

/// In texels of the shadow map: the error of an LOD that casts, and how far a surface is lifted out of its own shadow.
const float kShadowError = 1.5F;

struct Culling {
  vec4 planes[6];
  vec4 sun_planes[6];
  float shadow_range;  ///< the distance at which the eye would choose the LODs that the sun does
  float shadow_length;
  uint cross_fades;
  uint clip_fade_step;  ///< what a clip's cross-fade loses in this frame, of kWholeFade
  uint marker_room;
  uint command_room;
};
MUSTER_CONSTANT uint kWholeFade = (1U << kFadingWeightBits.width) - 1U;

// Of TypeParams.
const uint kIsBaked = 1U;
const uint kIsOutlined = 2U;
const uint kCastsShadow = 4U;

/// A type, as one view sees it.
struct TypeParams {
  LodThresholds thresholds;
  uint impostor_lod;  ///< the number of mesh LODs that are in use
  uint flags;
  float radius;
  float half_width;
  float height;
  float extent;  ///< the size that decides its tier
  float sway;
  vec3 middle;  ///< impostors turn about this
  vec3 low;     ///< of the grid that its positions are on
  vec3 spacing;
  uint frames;
  uint first_part;
  uint parts;
  uint first_clip;
  uint clips;
};

// Of a Part.
const uint kIsTwoSided = 1U;
const uint kIsUnlit = 2U;
const uint kIsBlended = 4U;
const uint kIsFlat = 8U;

struct Part {
  uvec4 first_index;  ///< by LOD
  uvec4 index_count;
  uint first_vertex;
  uint vertices;
  uint first_pose;  ///< poses are by frame, then vertex
  uint type;
  uint texture_index;
  uint flags;
  float alpha_cutoff;
  vec3 emission;
};

struct Clip {
  uint first_frame;
  uint frames;
  uint first_impostor;  ///< impostors are by pose, then direction
  uint poses;
  float loops_per_second;  ///< 0 unless it plays by itself
};

MUSTER_SHARED uint phase_at(Clip clip, uint offset, float seconds) {
  return (offset + uint(fract(seconds * clip.loops_per_second) * 65536.0F)) & 0xffffU;
}

/// The nearest of a clip's poses.
MUSTER_SHARED uint pose_at(Clip clip, uint phase) { return (phase * (clip.poses - 1U) + 0x8000U) >> 16U; }

MUSTER_SHARED uint frame_of(Clip clip, uint pose) {
  return clip.first_frame + (2U * pose * (clip.frames - 1U) / max(clip.poses - 1U, 1U) + 1U) / 2U;
}

/// A VkDrawIndexedIndirectCommand, and what its vertices need to know.
struct DrawCommand {
  uint index_count;
  uint instance_count;
  uint first_index;
  uint vertex_offset;
  uint first_instance;
  uint part;
  uint outline_bit;  ///< 1 if each unit has a second instance, for its outline
  uint is_leaving;
};

// There is a list of commands for each pass and sidedness.
const uint kCommandLists = 4U;
MUSTER_SHARED uint command_list(bool is_shadow, bool is_two_sided) {
  return (is_shadow ? 2U : 0U) + (is_two_sided ? 1U : 0U);
}

MUSTER_SHARED DrawCommand command_for(Part part, uint index, uint lod, uint first, uint count, bool is_outlined) {
  const uint bit = is_outlined ? 1U : 0U;
  const DrawCommand command = {part.index_count[int(lod)],
                               count << bit,
                               part.first_index[int(lod)],
                               part.first_vertex,
                               first << bit,
                               index,
                               bit,
                               0U};
  return command;
}

// A bin holds the units of one pass, type and LOD.
const uint kBins = 2U * kTypes * kMeshLods;

struct Counters {
  uvec4 rings;  ///< a VkDrawIndirectCommand, of six vertices for each marker
  uvec4 bars;
  uint commands[kCommandLists];
  uint near;  ///< units that are in any bin
  uint entries;
  uint meshes;
  uint impostors;
  uint impostors_leaving;
};

/// A ring's value is its radius, and a bar's is from `bar_value`.
struct Marker {
  vec3 at;
  uint value;
};
MUSTER_SHARED uint bar_value(uint fill, uint rank, bool is_shield) {
  return put_bits(fill, kBarFillBits) | put_bits(rank, kBarRankBits) | put_bits(is_shield ? 1U : 0U, kBarShieldBits);
}

// An impostor is a pose seen from one direction: 12 headings in each of 7 rows from the horizon up, and 2 below it.
const uint kImpostorHeadings = 12U;
const uint kImpostorDirections = 9U * kImpostorHeadings;
/// In pixels. One at the edge of a wide view is drawn up to twice as large.
const float kLargestImpostor = 230.0F;
const float kImpostorTexels = 20.0F;  ///< across a type's extent
const float kTurn = 6.2831853F;

/// The axes of an impostor: right, up, and toward the eye.
MUSTER_SHARED mat3 impostor_axes(uint direction) {
  const uint row = direction / kImpostorHeadings;
  const float heading = float(direction % kImpostorHeadings) * (kTurn / float(kImpostorHeadings));
  const float rise = (float(row) - 2.0F) * (row < 2U ? kTurn / 8.0F : kTurn / 24.0F);
  const vec3 right = vec3(cos(heading), 0.0F, -sin(heading));
  const vec3 toward = vec3(-right.z * cos(rise), sin(rise), right.x * cos(rise));
  return mat3(right, cross(toward, right), toward);
}

/// 5:6:5 bits that hold the square root, so that dark colours keep their steps.
MUSTER_SHARED uint pack_colour(vec3 colour) {
  const uvec3 bits = uvec3(sqrt(clamp(colour, 0.0F, 1.0F)) * vec3(31, 63, 31) + 0.5F);
  return bits.r << 11U | bits.g << 5U | bits.b;
}

MUSTER_SHARED vec3 unpack_colour(uint bits) {
  const vec3 root = vec3(bits >> 11U & 31U, bits >> 5U & 63U, bits & 31U) * (1.0F / vec3(31, 63, 31));
  return root * root;
}

/// From 0 to 1, and evenly spread over any few neighbouring pixels: Roberts' R2 sequence (2018).
MUSTER_SHARED float dither_at(vec2 pixel) { return fract(dot(pixel, vec2(0.75487767F, 0.56984029F))); }

struct Impostor {
  vec2 low;   ///< in texels from the type's middle; a border of one texel holds the outline
  uint size;  ///< see kWidthBits
  uint first_texel;
};

// The values of kTexelKindBits.
const uint kEmptyTexel = 0U;
const uint kOutlineTexel = 1U;
const uint kLitTexel = 2U;
const uint kUnlitTexel = 3U;
const float kTexelsInADepthStep = 2.0F;

MUSTER_NAMESPACE_END

#endif
