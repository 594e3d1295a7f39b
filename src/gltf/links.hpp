#pragma once

// Which nodes and rows of a file are one object. The record is in the asset's extras; see docs/object-table.md.

#include "gltf/document.hpp"

namespace muster::gltf {

/// Moves the record onto the nodes, which passes number anew.
void read_links(Document& document);
/// Null if there is nothing to record.
Json links_of(const Document& document);

inline constexpr std::string_view kLinks = "muster_links";

}  // namespace muster::gltf
