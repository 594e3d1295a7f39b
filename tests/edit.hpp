#pragma once

// Damages a model's JSON on purpose.

#include <functional>

#include "base/file.hpp"
#include "base/json.hpp"
#include "gltf/container.hpp"

namespace muster::test {

/// A GLB with its JSON edited.
inline Bytes edited(const Bytes& glb, const std::function<void(Json&)>& change) {
  const gltf::Container container = gltf::open_container(glb);
  Json root = Json::parse(container.json);
  change(root);
  return OutputFile{{}, gltf::make_glb(root.dump(), {container.binary})}.joined();
}

inline Json& item(Json& root, std::string_view collection, size_t index) {
  return root.edit(collection).edit_items().at(index);
}

}  // namespace muster::test
