#pragma once

// The one table of what refers to what. Validation, reachability, dedup and renumbering all go through it.

#include <functional>
#include <optional>
#include <string_view>

#include "gltf/document.hpp"

namespace muster::gltf {

/// An Error thrown by `visit` gains the JSON path of the reference.
void for_each_reference(const Document& document, Kind kind, Id owner, const std::function<void(Kind, Id)>& visit);

/// Replaces each reference by `renumber(kind, id)`.
void rewrite_references(Document& document, Kind kind, Id owner, const std::function<Id(Kind, Id)>& renumber);

/// A JSON pointer into a collection, such as "/materials/3/emissiveFactor".
struct Pointer {
  Kind kind;
  Id id;
  std::string_view tail;
};
std::optional<Pointer> parse_pointer(std::string_view pointer);

/// What an animation channel moves, by either its node or its pointer.
std::optional<Pointer> channel_target(const Json& channel);

}  // namespace muster::gltf
