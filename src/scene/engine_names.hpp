#pragma once

// The names by which game engines' importers turn meshes into colliders, navigation meshes and LODs.

#include "gltf/document.hpp"

namespace muster::scene {

/// By node: whether an importer reads it by its name, and so needs it with its mesh.
std::vector<bool> find_engine_nodes(const gltf::Document& document);

bool is_engine_material(std::string_view name);

}  // namespace muster::scene
