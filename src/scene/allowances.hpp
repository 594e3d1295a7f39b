#pragma once

// What a lossy output records that it gave up, so that it can be compared with its source without flags.

#include "gltf/document.hpp"

namespace muster::scene {

struct Allowances {
  std::optional<int> max_texture_size;
  std::optional<int> texture_quality;
  std::optional<double> surface;   ///< set if triangles were dropped or cut: how far the surfaces may be apart
  std::optional<double> vertices;  ///< how far quantizing may move one
  std::optional<double> motion;    ///< how far a clip may move a vertex from where it took it
  bool has_etc1s = false;          ///< images were converted to it

  /// In words; empty if nothing was given up.
  std::string describe() const;
};

Allowances read_allowances(const gltf::Document& document);
/// Replaces what an earlier run recorded, since that was against another source.
void write_allowances(gltf::Document& document, const Allowances& allowances);

}  // namespace muster::scene
