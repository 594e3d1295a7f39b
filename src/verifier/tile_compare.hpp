#pragma once

#include "gltf/uri.hpp"
#include "muster/verify.hpp"
#include "tiles/tree.hpp"

namespace muster::verifier {

struct File {
  Bytes bytes;
  gltf::Location location;
  std::string name;  ///< for errors
};

/// Compares two models or tiles: their containers and tables, and then the glTF inside.
Verdict compare_files(const File& before, const File& after, tiles::Role role, const VerifyOptions& options,
                      const std::string& picture_stem);

}  // namespace muster::verifier
