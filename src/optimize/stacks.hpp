#pragma once

// Where faces coincide, the same one must show after merging, reordering and compressing.

#include "optimize/job.hpp"
#include "scene/draw_order.hpp"

namespace muster::optimizer {

/// Records which parts must follow which, and what their codecs must keep. Refuses the parts whose order batches could
/// not keep.
void find_stacks(Job& job, const scene::DrawOrder& order);

/// Puts the parts of each batch in the order in which they were drawn. Batches that must follow each other become a
/// stack, and are split where no order of whole batches would do.
void order_batches(const Job& job, std::vector<Batch>& batches);

/// three.js finishes a mesh when its last buffer view has loaded. So where the order of meshes matters, each gets a
/// view of its own.
void keep_load_order(gltf::Document& document);

}  // namespace muster::optimizer
