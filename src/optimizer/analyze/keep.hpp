#pragma once

// What stays as it is because of its name.

#include "gltf/document.hpp"
#include "muster/optimize.hpp"
#include "scene/reasons.hpp"

namespace muster::optimizer {

/// By node: why it keeps its mesh; Reason::none if it need not.
std::vector<scene::Reason> find_kept_nodes(const gltf::Document& document, const Options& options);

/// By material: why it is used as it is; Reason::none if it may be edited or replaced.
std::vector<scene::Reason> find_kept_materials(const gltf::Document& document, const Options& options);

std::vector<PatternUse> count_pattern_uses(const gltf::Document& document, const Options& options);

}  // namespace muster::optimizer
