#pragma once

#include "gltf/document.hpp"
#include "muster/optimize.hpp"

namespace muster::optimizer {

/// Drops what is unused: all of it, or with `--no-prune`, only what the passes have left so.
class Pruner {
 public:
  /// Takes the document before any pass has changed it.
  Pruner(const gltf::Document& document, const Options& options);

  /// Also joins equal textures, materials and meshes, if the options say so.
  void dedup_and_prune(gltf::Document& document);
  void prune(gltf::Document& document);

 private:
  const Options& options_;
  gltf::PerKind<Ids> spared_;
};

}  // namespace muster::optimizer
