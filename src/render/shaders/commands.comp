// Gives each bin that is not empty its room among the entries, and a command for each part of its type.

#version 460
#define WRITABLE
#include "render/shaders/tables.glsl"

layout(local_size_x = kGroupSize) in;

void main() {
  const uint bin = gl_GlobalInvocationID.x;
  if (bin == 0) {
    counters.rings = uvec4(min(counters.rings.x, 6 * culling.marker_room), 1, 0, 0);
    counters.bars = uvec4(min(counters.bars.x, 6 * culling.marker_room), 1, 6 * culling.marker_room, 0);
  }
  const uint count = bins[bin];
  if (count == 0) return;
  const uint first = atomicAdd(counters.entries, count);
  bins[bin] = first;
  const bool is_shadow = bin >= kBins / 2;
  const TypeParams params = type_params[bin / kMeshLods % kTypes];
  for (uint index = params.first_part; index < params.first_part + params.parts; ++index) {
    const uint list = command_list(is_shadow, (parts[index].flags & kIsTwoSided) != 0);
    commands[list * culling.command_room + atomicAdd(counters.commands[list], 1)] =
        command_for(parts[index], index, bin % kMeshLods, first, count, !is_shadow && (params.flags & kIsOutlined) != 0);
  }
}
