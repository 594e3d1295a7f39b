#pragma once

// LODs that hold up in every frame.

#include "base/grouping.hpp"
#include "base/stream.hpp"
#include "muster/bake.hpp"

namespace muster::baker {

/// The first frame, and a few that differ most from it and from each other.
Ids pick_key_frames(const BakedPart& part, uint32_t frames);

/// Simplifies the finest LOD to about `share` of its triangles. How vertices move between the key frames counts as
/// an attribute, so joints keep their edges. `seams` holds attributes that must not be smeared.
Ids simplify(const BakedPart& part, const Ids& key_frames, const std::vector<Stream>& seams, double share);

/// The farthest that one of the vertices from `begin` to `end` is from the triangles of an LOD, in any frame. It
/// errs on the large side, as each vertex is held against one triangle throughout.
float measure_error(const BakedPart& part, uint32_t frames, const Ids& key_frames, const Ids& level, size_t begin,
                    size_t end);

}  // namespace muster::baker
