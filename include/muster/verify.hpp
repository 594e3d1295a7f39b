#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "muster/error.hpp"

namespace muster {

struct VerifyOptions {
  /// Compare what clicks resolve to. Off, the outputs of tools that drop names can pass.
  bool picking = true;
  /// Back faces may go from shells with at most this share of border edges.
  double single_side_openness = 0;
  /// If set, before, after and difference images are written to this folder.
  std::filesystem::path pictures;
  /// URIs may reach anywhere under this folder; by default, only under the model's or tileset's own.
  std::filesystem::path root;
  /// 0 uses every core.
  unsigned threads = 0;
  /// Nodes that game engines read by name must keep their meshes, if `picking` is on.
  bool engine_names = true;
};

struct Difference {
  std::string file;  ///< within a tileset or folder; otherwise empty
  /// "missing", "added", "facing", "sides", "normals", "material", "picking", "order", "pose", "bounds", "clips",
  /// "scene", "extension" or "tile"
  std::string kind;
  std::string object;
  std::string detail;
  uint64_t triangles = 0;
};

struct Verdict {
  uint64_t files = 0;
  uint64_t triangles = 0;
  uint64_t poses = 0;
  uint64_t difference_count = 0;
  std::vector<Difference> differences;  ///< the first 20
  std::string allowed;                  ///< the loss that AFTER records, and was held to; empty if there is none

  bool same() const { return difference_count == 0; }
};

/// Compares two models, tiles, tilesets or folders. Throws Error if one cannot be read.
Verdict verify(const std::filesystem::path& before, const std::filesystem::path& after,
               const VerifyOptions& options = {});

}  // namespace muster
