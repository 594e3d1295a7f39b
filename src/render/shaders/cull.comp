// Culls a block of slots for the eye and the sun, chooses LODs, counts the bins, and lists markers and impostors.

#version 460
#define WRITABLE
#include "render/shaders/unit.glsl"

layout(local_size_x = kBlockSlots) in;

// Half octaves of size. Neighbouring threads of the impostor pass then loop over as many pixels.
const uint kSizeClasses = 10;
shared uint class_counts[kSizeClasses];

bool is_in_view(vec3 centre, float radius) {
  bool is_inside = true;
  for (int i = 0; i < 6; ++i) is_inside = reaches(culling.planes[i], centre, radius) && is_inside;
  return is_inside;
}

bool is_in_sun(vec3 centre, float radius) {
  bool is_inside = true;
  for (int i = 0; i < 6; ++i) is_inside = reaches(culling.sun_planes[i], centre, radius) && is_inside;
  return is_inside;
}

void list_markers(uint slot, uint flags, uint type, vec3 position, float scale, float range) {
  const float ring = kRingWidths * type_params[type].half_width * scale;
  const vec3 top = position + vec3(0, type_params[type].height * scale, 0);
  if ((flags & kHasRing) != 0 && is_in_view(position, ring_reach(ring))) {
    const uint at = atomicAdd(counters.rings.x, 6) / 6;
    if (at < culling.marker_room) markers[at] = Marker(position, floatBitsToUint(ring));
  }
  if ((flags & kHasBar) == 0 || !is_in_view(top, bar_reach(range, scene.focal_pixels))) return;
  const uint count = shield_of(slot) > 0 ? 2 : 1;
  const uint at = atomicAdd(counters.bars.x, 6 * count) / 6;
  for (uint i = 0; i < count && at + i < culling.marker_room; ++i) {
    const uint value = i == 0 ? bar_value(health_of(slot), rank_of(slot), false) : bar_value(shield_of(slot), 0, true);
    markers[culling.marker_room + at + i] = Marker(top, value);
  }
}

/// A change of clip fades from the frame that was shown last.
void follow_clip(uint slot, uint type, uint playback, uint last_state) {
  const bool was_near = get_bits(last_state, kStateTypeBits) == type && bins_of(last_state, type) != uvec3(kNothing);
  const uint last = clip_fades[slot];
  const bool is_new_clip = get_bits(last_state, kStateClipBits) != get_bits(playback, kClipBits);
  const uint from = is_new_clip ? get_bits(last, kShownFrameBits) : get_bits(last, kFadingFrameBits);
  const uint weight = !was_near ? 0 : is_new_clip ? kWholeFade : get_bits(last, kFadingWeightBits);
  clip_fades[slot] = put_bits(frames_in(playback, type).frame, kShownFrameBits) |
                     put_bits(min(from, type_params[type].frames - 1), kFadingFrameBits) |
                     put_bits(weight - min(weight, culling.clip_fade_step), kFadingWeightBits);
}

/// Returns the unit's size class if the impostor pass draws it.
uint classify_unit(uint slot) {
  const uint flags = flags_of(slot);
  const uint last = lod_states[slot];
  const uint type = type_of(slot);
  const uint playback = playback_of(slot);
  const vec3 position = position_of(slot);
  const float scale = scale_in(playback);
  const float radius = type_params[type].radius * scale;
  const float squared = dot(position - scene.eye, position - scene.eye);
  if ((flags & kIsAlive) != 0 && (flags & (kHasRing | kHasBar)) != 0 && squared < scene.marker_distance * scene.marker_distance)
    list_markers(slot, flags, type, position, scale, sqrt(squared));

  const uint type_flags = type_params[type].flags;
  const bool is_batched = (flags & (kIsAlive | kIsDrawnAlone)) == kIsAlive && (type_flags & kIsBaked) != 0;
  const bool is_seen = is_batched && is_in_view(position, radius);
  const float shadow_reach = scene.shadow_distance + culling.shadow_length + radius;
  bool casts = is_batched && scene.shadow_distance > 0 && (type_flags & kCastsShadow) != 0 && squared < shadow_reach * shadow_reach;
  if (casts) casts = is_in_sun(position, radius);
  if (!is_seen && !casts) {
    if (last != 0) lod_states[slot] = 0;
    return kNothing;
  }

  const uint impostor_lod = type_params[type].impostor_lod;
  const uint lod = select_lod(type_params[type].thresholds, squared, scale * scale, lod_of(last));
  uint lod_state = is_seen ? next_lod_state(last, lod, impostor_lod + 1, culling.cross_fades != 0) : 0;
  lod_state |= put_bits(type, kStateTypeBits) | put_bits(get_bits(playback, kClipBits), kStateClipBits);
  if (casts) {
    const uint shadow_lod = select_lod(type_params[type].thresholds, culling.shadow_range * culling.shadow_range, scale * scale, 0);
    lod_state |= put_bits(min(shadow_lod + 1, impostor_lod), kShadowLodBits);
  }
  if (lod_state != last) lod_states[slot] = lod_state;
  const uvec3 own_bins = bins_of(lod_state, type);
  if (own_bins != uvec3(kNothing)) {
    follow_clip(slot, type, playback, last);
    near_slots[atomicAdd(counters.near, 1)] = slot;
    for (int i = 0; i < 3; ++i) {
      if (own_bins[i] != kNothing) atomicAdd(bins[own_bins[i]], 1);
    }
    if (own_bins.x != kNothing) atomicAdd(counters.meshes, 1);
    if (own_bins.x != kNothing && dissolve_of(lod_state) > 0 && own_bins.y == kNothing) atomicAdd(counters.impostors_leaving, 1);
  }
  if (!is_seen || (lod != impostor_lod && (dissolve_of(lod_state) == 0 || own_bins.y != kNothing))) return kNothing;
  const float pixels = type_params[type].extent * scale * scene.focal_pixels;
  return min(uint(findMSB(uint(pixels * pixels / squared) | 1)), kSizeClasses - 1);
}

void main() {
  if (gl_LocalInvocationIndex < kSizeClasses) class_counts[gl_LocalInvocationIndex] = 0;
  barrier();
  const uint size_class = classify_unit(gl_GlobalInvocationID.x);
  uint place = 0;
  if (size_class != kNothing) place = atomicAdd(class_counts[size_class], 1);
  barrier();
  uint count = 0;
  for (uint i = 0; i < kSizeClasses; ++i) {
    place += i < size_class ? class_counts[i] : 0;
    count += class_counts[i];
  }
  if (size_class != kNothing) impostor_slots[gl_WorkGroupID.x * kBlockSlots + place] = gl_GlobalInvocationID.x;
  if (gl_LocalInvocationIndex == 0) {
    impostor_counts[gl_WorkGroupID.x] = count;
    atomicAdd(counters.impostors, count);
  }
}
