// How a unit's paint shows, as a mesh or in the impostor pass.

const vec3 kOutlineColour = vec3(0.012, 0.01, 0.01);

float glow_in(uint paint) { return get_unorm(paint, kGlowBits); }

vec3 painted(vec3 albedo, vec3 light, float glow) { return albedo * (light + 1.5 * glow) + 0.25 * glow * glow; }

/// A unit draws the pixels whose dither, plus `x`, wraps to below `y`. Its two LODs share what its fade leaves.
vec2 dither_range(uint paint, uint dissolve, bool is_leaving, uint seed) {
  const float shown = 1 - get_unorm(paint, kFadeBits);
  const float left = shown * float(dissolve) / 16;
  // Without a shift of its own, one puff of smoke behind another would add nothing.
  const float shift = float(seed * 2654435769u >> 16) / 65536;
  return is_leaving ? vec2(shift, left) : vec2(shift + 1 - left, shown - left);
}

bool is_dithered_away(vec2 pixel, vec2 range) { return fract(dither_at(pixel) + range.x) >= range.y; }
