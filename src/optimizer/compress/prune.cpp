#include "optimizer/compress/prune.hpp"

#include "gltf/compact.hpp"
#include "optimizer/analyze/keep.hpp"
#include "optimizer/compress/dedup.hpp"

namespace muster::optimizer {
namespace {

using gltf::Document;
using gltf::Kind;

gltf::PerKind<Ids> find_unused(const Document& document) {
  gltf::PerKind<Ids> unused;
  const gltf::Marks used = gltf::find_reachable(document);
  for (const Kind kind : gltf::kKinds) {
    if (kind != Kind::view)
      unused[kind] = ids_where(all_ids(document.count(kind)), [&](Id id) { return !used[kind][id]; });
  }
  return unused;
}

bool has_any(const gltf::PerKind<Ids>& lists) { return !std::ranges::all_of(lists.values, &Ids::empty); }

}  // namespace

Pruner::Pruner(const Document& document, const Options& options) : options_(options) {
  // A file that draws nothing is a library of meshes or materials, and is never pruned.
  const bool draws = std::ranges::any_of(document.nodes, [](const gltf::Node& node) { return node.mesh != kNone; });
  if (!options.prune || !draws) spared_ = find_unused(document);
}

void Pruner::prune(Document& document) {
  // A configurator may swap in a kept material that nothing uses yet.
  const std::vector<scene::Reason> kept = find_kept_materials(document, options_);
  gltf::PerKind<Ids> spared = spared_;
  extend(spared[Kind::material],
         ids_where(all_ids(kept.size()), [&](Id id) { return kept[id] == scene::Reason::kept_material; }));
  gltf::compact(document, spared);
  if (has_any(spared_)) spared_ = find_unused(document);  // under their new numbers
}

void Pruner::dedup_and_prune(Document& document) {
  if (options_.dedup) dedup_textures(document);
  const bool keeps_unused = has_any(spared_);
  prune(document);
  if (options_.dedup && !keeps_unused && dedup_meshes(document)) prune(document);
}

}  // namespace muster::optimizer
