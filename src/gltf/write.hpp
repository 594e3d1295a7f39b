#pragma once

#include <string>
#include <vector>

#include "base/file.hpp"
#include "gltf/document.hpp"

namespace muster::gltf {

struct Serialized {
  /// The model comes last, so that it is renamed into place after the files that it names.
  std::vector<OutputFile> files;
  std::vector<std::string> required_extensions;

  size_t size() const;
};

/// Writes everything that the document holds, so `compact` it first. A path that ends in .gltf gives JSON with a .bin
/// and images beside it; any other gives one GLB.
Serialized serialize(const Document& document, const Path& path);

}  // namespace muster::gltf
