#pragma once

#include "samples/builder.hpp"

namespace muster::samples {

struct Build {
  float girth = 1;
  bool has_helmet = false;
  bool has_shield = false;
};

/// A skinned figure 1.8 m tall that faces +z, with a weapon on a bone and the clips walk, attack and die.
Builder soldier(const vec4& coat, bool has_spear, const Build& build = {});

/// What simple skinning code gets wrong: sheared bind matrices, a moved and scaled mesh node and root, a morph under
/// the skin, a mirrored attachment, and a clip with all three interpolations.
Builder odd_rig();

}  // namespace muster::samples
