#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.hpp"

namespace muster::gltf {

/// The two parts of a GLB, or the text of a .gltf.
struct Container {
  std::string_view json;
  size_t readable = 0;  ///< bytes from the start of `json` to the end of the file
  Bytes binary;
};

/// Throws if the content is a Git LFS pointer or an HTML page.
void refuse_failed_download(std::string_view content, std::string_view name);

/// Says what the file is instead, if it is not glTF. The result points into `file`.
Container open_container(const Bytes& file);

/// The pieces of a GLB. The binary pieces must add up to a multiple of 8 bytes.
std::vector<Bytes> make_glb(std::string json, std::vector<Bytes> binary);

}  // namespace muster::gltf
