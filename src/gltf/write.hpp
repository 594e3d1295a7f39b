#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/file.hpp"
#include "gltf/document.hpp"

namespace muster::gltf {

struct Serialized {
  /// The model comes last, so that it is renamed into place after the files that it names.
  std::vector<OutputFile> files;
  std::vector<std::string> used_extensions;
  std::vector<std::string> required_extensions;

  size_t size() const;
};

struct Destination {
  Path path;
  bool is_text = false;  ///< JSON with a .bin and images beside it, and not a GLB
  /// Asked for each file that goes beside the model. After a no, that file tries another name.
  std::function<bool(const OutputFile&)> claim;
};

/// Writes everything that the document holds, so `compact` it first.
Serialized serialize_to(const Document& document, const Destination& destination);

/// A path that ends in .gltf gives text; any other gives a GLB.
inline Serialized serialize(const Document& document, const Path& path) {
  return serialize_to(document, {path, extension_of(path) == ".gltf"});
}

}  // namespace muster::gltf
