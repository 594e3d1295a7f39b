#include "gltf/unused.hpp"

#include "gltf/references.hpp"

namespace muster::gltf {
namespace {

/// Unlike find_reachable, this takes indices that have not been checked.
Marks find_used(const Document& document) {
  Marks used;
  const bool is_library = std::ranges::all_of(document.nodes, [](const Node& node) { return node.mesh == kNone; });
  for (const Kind kind : kKinds) used[kind].resize(document.count(kind), is_library || kind <= Kind::skin);
  for (const Kind kind : kKinds) {
    for (const Id id : document.foreign.targets[kind]) used[kind][id] = true;
    for (Id id = 0; kind < Kind::image && id < used[kind].size(); ++id) {
      if (!used[kind][id]) continue;
      for_each_reference(document, kind, id, [&](Kind target, Id part) {
        if (part < used[target].size()) used[target][part] = true;
      });
    }
  }
  return used;
}

}  // namespace

bool UnusedItems::note_if_unused(Kind kind, Id id) {
  if (kind <= Kind::skin) return false;
  const std::scoped_lock lock(mutex_);
  if (!used_) used_ = find_used(document_);
  if ((*used_)[kind][id]) return false;
  broken_[kind].push_back(id);
  return true;
}

void UnusedItems::clear_broken(Document& document) {
  for (const Id id : broken_[Kind::mesh]) document.meshes[id].primitives.clear();
  for (const Id id : broken_[Kind::material]) document.materials[id] = Material::from({}, document.materials[id].name);
  for (const Id id : broken_[Kind::texture]) document.textures[id] = Json::object();
  for (const Id id : broken_[Kind::accessor]) document.accessors[id] = Accessor::over({}, {}, 0);
  broken_ = {};
}

}  // namespace muster::gltf
