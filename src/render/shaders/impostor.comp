// The impostor pass: a thread draws a unit's impostor, with a depth test by atomics. A triangle or a quad would cost far more
// to set up than these few pixels cost to fill.

#version 460
#define WRITABLE
#include "render/shaders/unit.glsl"
#include "render/shaders/impostor.glsl"
#include "render/shaders/paint.glsl"

layout(local_size_x = kGroupSize) in;

uint direction_of(vec3 toward) {
  const float heading = atan(toward.x, toward.z + 1e-20) * (kImpostorHeadings / kTurn);
  const float rise = asin(clamp(toward.y, -1, 1)) / kTurn;
  return uint(2.5 + rise * (rise < 0 ? 8 : 24)) * kImpostorHeadings + uint(heading + kImpostorHeadings + 0.5) % kImpostorHeadings;
}

void main() {
  if (gl_GlobalInvocationID.x >= impostor_counts[gl_WorkGroupID.y]) return;
  const uint slot = impostor_slots[gl_WorkGroupID.y * kBlockSlots + gl_GlobalInvocationID.x];
  const uint lod_state = lod_states[slot];
  const uint type = get_bits(lod_state, kStateTypeBits);
  const uint playback = playback_of(slot);
  const float scale = scale_in(playback);
  const mat3 turn = turn_in(orientation_of(slot));
  const vec3 middle = position_of(slot) + turn * type_params[type].middle * scale;
  const vec4 clip_middle = scene.view_projection * vec4(middle, 1);
  const float extent = type_params[type].extent * scale;
  // After a camera cut, a unit that is leaving this tier can be at any distance.
  if (clip_middle.w * 2.5 * kLargestImpostor < extent * scene.focal_pixels) return;

  const uint direction = direction_of(normalize(scene.eye - middle) * turn);
  const Clip clip = clip_in(playback, type);
  const uint pose = pose_at(clip, phase_at(clip, playback, scene.seconds));
  const Impostor impostor = impostors[clip.first_impostor + pose * kImpostorDirections + direction];
  const mat3 axes = turn * impostor_axes(direction);

  const float texel = extent / kImpostorTexels;
  const vec2 centre = clip_middle.xy / clip_middle.w;
  const vec4 right = scene.view_projection * vec4(axes[0], 0);
  const vec4 up = scene.view_projection * vec4(axes[1], 0);
  const vec2 stretch = scene.size * (0.5 * texel / clip_middle.w);
  const mat2 to_pixels = mat2((right.xy - centre * right.w) * stretch, (up.xy - centre * up.w) * stretch);
  const bool is_outlined = (type_params[type].flags & kIsOutlined) != 0;
  const uint width = get_bits(impostor.size, kWidthBits);
  const vec2 half_size = 0.5 * vec2(width, get_bits(impostor.size, kHeightBits));
  const vec2 half_used = half_size - (is_outlined ? 0 : 1);
  const vec2 on_screen = (centre * 0.5 + 0.5) * scene.size + to_pixels * (impostor.low + half_size);
  const vec2 reach = abs(to_pixels[0]) * half_used.x + abs(to_pixels[1]) * half_used.y;
  const vec2 first = max(ceil(on_screen - reach - 0.5), 0);
  const vec2 last = min(floor(on_screen + reach - 0.5), scene.size - 1);
  if (!all(lessThanEqual(first, last))) return;

  const mat2 to_texels = inverse(to_pixels);
  const uint paint = paint_of(slot);
  const vec2 range = dither_range(paint, dissolve_of(lod_state), lod_of(lod_state) != type_params[type].impostor_lod, slot);
  const vec3 tint = unpack_colour(paint);
  const float glow = glow_in(paint);
  const vec3 to_sun = scene.to_sun * axes * sunlight_at(middle + scene.to_sun * extent * 0.5);
  const vec3 to_sky = vec3(0, 1, 0) * axes;
  const vec4 fog = fog_at(middle);
  for (vec2 pixel = first; pixel.y <= last.y; pixel = pixel.x < last.x ? pixel + vec2(1, 0) : vec2(first.x, pixel.y + 1)) {
    const vec2 offset = to_texels * (pixel + 0.5 - on_screen);
    if (any(greaterThanEqual(abs(offset), half_used - 1e-3))) continue;
    const uvec2 at = uvec2(offset + half_size);
    const uint bits = texels[impostor.first_texel + at.y * width + at.x];
    const uint kind = get_bits(bits, kTexelKindBits);
    if (kind < (is_outlined ? kOutlineTexel : kLitTexel) || is_dithered_away(pixel + scene.corner + 0.5, range)) continue;
    const float nearer = (float(get_bits(bits, kTexelDepthBits)) - 7.5) * kTexelsInADepthStep * texel;
    const uint depth = put_bits(pack_distance(clip_middle.w - nearer), kPixelDepthBits);
    const uint index = uint(pixel.y) * uint(scene.size.x) + uint(pixel.x);
    if (depth > impostor_pixels[index]) continue;
    const vec2 tilt = vec2(get_unorm(bits, kTexelNormalXBits), get_unorm(bits, kTexelNormalYBits)) * 2 - 1;
    const vec3 normal = vec3(tilt, sqrt(max(1 - dot(tilt, tilt), 0)));
    const vec3 light = kind == kLitTexel ? light_on(dot(normal, to_sun), dot(normal, to_sky)) : vec3(1);
    const vec3 colour = kind == kOutlineTexel ? kOutlineColour : painted(unpack_colour(bits) * tint, light, glow);
    atomicMin(impostor_pixels[index], depth | pack_colour(apply_fog(colour, fog)));
  }
}
