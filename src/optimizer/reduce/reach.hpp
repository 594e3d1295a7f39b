#pragma once

#include "scene/motion.hpp"

namespace muster::optimizer {

/// By node, in the world and in any pose: how far away the farthest thing that it carries is. Infinite if it carries a
/// camera or a light, for which the least turn shows.
std::vector<double> find_reaches(const gltf::Document& document, const scene::Survey& survey,
                                 const scene::MotionBounds& motion);

/// How far all of a mesh's morph targets together move a vertex, at most.
double morph_reach(const gltf::Document& document, const gltf::Mesh& mesh);

}  // namespace muster::optimizer
