#pragma once

#include "optimize/job.hpp"

namespace muster::optimizer {

/// Makes a part of each draw: places it in its frame, and refuses it if it must stay as it is.
void list_parts(Job& job);

/// Adds what depends on a part's surface: its vertex layout, its size, and what must stay on its batch's node.
void finish_parts(Job& job);

/// Feature ids and batch ids, which must stay whole numbers.
bool is_id_attribute(std::string_view name);

/// Whether a node is one of the batches that an earlier run made.
bool is_batch_node(const gltf::Document& document, const gltf::Node& node);
inline constexpr std::string_view kBatchPrefix = "muster_batch_";
inline constexpr std::string_view kGeneratorPrefix = "muster ";

}  // namespace muster::optimizer
