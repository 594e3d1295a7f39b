#pragma once

#include <string_view>

#include "gltf/document.hpp"

namespace muster::gltf {

/// How the description of a `muster_has_` column starts.
inline constexpr std::string_view kPresenceColumn = "Whether the row has a value in ";

/// One row of an EXT_structural_metadata property table, by property name, without its absent values. Arrays,
/// vectors and enums come as a digest of their bytes. Empty if there is no such row.
Json read_row(const Document& document, Id table, size_t row);

/// One value of that row; null if it is absent.
Json read_cell(const Document& document, Id table, size_t row, std::string_view property);

}  // namespace muster::gltf
