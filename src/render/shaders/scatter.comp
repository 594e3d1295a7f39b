// Puts each near unit among the entries of its bins.

#version 460
#define WRITABLE
#include "render/shaders/unit.glsl"

layout(local_size_x = kGroupSize) in;

void main() {
  for (uint i = gl_GlobalInvocationID.x; i < counters.near; i += gl_NumWorkGroups.x * gl_WorkGroupSize.x) {
    const uint slot = near_slots[i];
    const uvec3 own_bins = bins_of(lod_states[slot], type_of(slot));
    for (int k = 0; k < 3; ++k) {
      if (own_bins[k] != kNothing) entries[atomicAdd(bins[own_bins[k]], 1)] = slot | put_bits(k == 1 ? 1 : 0, kEntryLeavingBits);
    }
  }
}
