#pragma once

// What stands and flies on a battlefield.

#include "samples/builder.hpp"

namespace muster::samples {

/// A conifer 6 m tall.
Builder tree();

/// A lumpy ball 2 m wide, about its origin.
Builder puff(const vec4& colour, bool is_unlit);

inline constexpr float kShatterSeconds = 3;

/// A tower 13 m tall. Each face is a two-sided shard on a joint of its own, which the one clip throws to the ground.
Builder keep();

}  // namespace muster::samples
