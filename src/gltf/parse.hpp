#pragma once

#include <string_view>
#include <vector>

#include "gltf/document.hpp"

namespace muster::gltf {

struct ViewLocation {
  Id buffer = kNone;
  size_t offset = 0;
  size_t length = 0;
};

struct AccessorLocation {
  Id view = kNone;
  size_t offset = 0;
  std::string min;  ///< with `max`, as text in the file
  std::string max;
};

/// The JSON of an asset, before any buffer is attached or any index is checked.
struct Parsed {
  Document document;
  std::vector<Json> buffers;
  std::vector<ViewLocation> views;
  std::vector<AccessorLocation> accessors;
};

/// `readable` is how many bytes may be read from the start of `json`.
Parsed parse(std::string_view json, size_t readable);

}  // namespace muster::gltf
