#pragma once

// The lists that a tileset's 3DTILES_content_gltf keeps of the glTF extensions in its contents.

#include <set>
#include <string>

#include "base/json.hpp"

namespace muster::tiles {

inline constexpr std::string_view kContentGltf = "3DTILES_content_gltf";

struct ExtensionLists {
  std::set<std::string> used;
  std::set<std::string> required;

  /// Adds the "extensionsUsed" and "extensionsRequired" of an object.
  void add(const Json& owner);
  /// Adds those that an object's lists lack to them. Returns whether there were any.
  bool complete(Json& owner) const;
};

}  // namespace muster::tiles
