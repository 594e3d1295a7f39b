#pragma once

#include "gltf/document.hpp"
#include "muster/report.hpp"

namespace muster::optimizer {

/// The bytes of a document's data, by kind. Geometry counts as it is in memory.
struct Footprint {
  explicit Footprint(const gltf::Document& document);

  enum Kind : uint8_t { kVertices, kIndices, kIds, kColours, kSkins, kKinds };
  std::array<uint64_t, kKinds> geometry{};
  uint64_t image_files = 0;
  uint64_t textures = 0;  ///< on the GPU, less the image files of a tileset or folder, which that counts once

  uint64_t gpu_bytes() const;
};

/// Shares out among its causes what a file grew by.
std::vector<Growth> explain_growth(const Footprint& before, const Footprint& after, uint64_t added_bytes);

}  // namespace muster::optimizer
