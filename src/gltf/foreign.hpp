#pragma once

// Extensions that muster does not know, and what they may rely on.

#include "gltf/compact.hpp"

namespace muster::gltf {

using ForeignVisitor = std::function<void(Kind owner, Id id, std::string_view name, const Json& body)>;
/// Every extension in the document, with the item that has it.
void for_each_owned_extension(const Document& document, const ForeignVisitor& visit);
/// Only those that muster does not know.
void for_each_foreign_extension(const Document& document, const ForeignVisitor& visit);

/// Finds the owners of unknown extensions, and whatever their numbers, names and JSON pointers could point at.
/// `buffers` is the JSON of the file's buffers, which a document does not keep.
Foreign find_foreign(const Document& document, const std::vector<Json>& buffers = {});

/// What no codec may change: the owners and targets of unknown extensions, and all that they are made from.
Marks find_frozen(const Document& document);

/// Visits each string in an extension's JSON, with the key that it is under.
void for_each_string(const Json& body, const std::function<void(std::string_view key, std::string_view value)>& visit);

/// Replaces the strings in `json` that are equal to `from`.
void replace_string(Json& json, const std::string& from, const std::string& to);

}  // namespace muster::gltf
