#pragma once

// How muster knows its own output.

#include "gltf/document.hpp"

namespace muster::optimizer {

inline constexpr std::string_view kBatchPrefix = "muster_batch_";
inline constexpr std::string_view kGeneratorPrefix = "muster ";
/// Of the feature id set that leads to the object table.
inline constexpr std::string_view kFeatureLabel = "muster_object";

/// Whether muster made the node's mesh. The label of its feature ids tells, or else `mark_as_batch` does.
bool is_batch(const gltf::Document& document, const gltf::Node& node);
/// For a batch that has no feature ids of ours.
void mark_as_batch(gltf::Primitive& primitive);

/// Puts muster's name and version before the generator's.
void sign(gltf::Document& document);

}  // namespace muster::optimizer
