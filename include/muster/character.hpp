#pragma once

// A baked character in memory. See docs/bake.md.

#include <string>
#include <vector>

#include "muster/crowd.hpp"

namespace muster {

struct BakedClip {
  std::string name;
  uint32_t first_frame = 0;
  uint32_t frames = 1;  ///< evenly spaced; the first is at 0 and the last at `seconds`
  float seconds = 0;

  struct Blend {
    uint32_t frame;
    uint32_t next;
    float weight;  ///< of `next`
  };
  Blend at(uint16_t phase) const;
};

struct BakedLevel {
  uint64_t triangles = 0;
  float error = 0;  ///< the farthest that a vertex of the finest LOD is from this one, in any frame
};

/// As much of a part's material as a crowd shows. Colours are linear.
struct BakedSurface {
  std::vector<std::array<float, 4>> colours;   ///< by vertex: the base colour factor times the vertex colour
  std::vector<std::array<float, 2>> uvs;       ///< by vertex, with the texture's transform; empty with no texture
  std::vector<uint8_t> image;                  ///< the base colour texture, encoded as in the file
  std::array<uint32_t, 2> wrap{10497, 10497};  ///< numbered as in glTF
  bool is_nearest = false;
  bool is_two_sided = false;
  bool is_unlit = false;
  bool is_blended = false;
  float alpha_cutoff = 0;
  std::array<float, 3> emission{};  ///< 0 if it has a texture
};

/// One draw of a character. Its LODs share its vertices.
struct BakedPart {
  uint32_t vertices = 0;
  uint32_t mesh = 0;                           ///< in the baked glTF, which has its material and its other attributes
  std::vector<crowd::Point> positions;         ///< by frame, then vertex
  std::vector<crowd::Point> normals;           ///< likewise; empty for flat shading
  std::vector<std::vector<uint32_t>> indices;  ///< by LOD
  bool has_triangles = true;                   ///< or else lines or points
  BakedSurface surface;
};

struct Character {
  std::vector<BakedClip> clips;
  std::vector<BakedLevel> levels;
  std::vector<BakedPart> parts;
  uint32_t frames = 1;
  crowd::Point low;  ///< the bounds of all frames
  crowd::Point high;

  crowd::Type type() const;
  /// Of positions, normals and indices.
  uint64_t memory() const;
};

}  // namespace muster
