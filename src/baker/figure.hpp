#pragma once

// A character's vertices as one array, which can be put in any pose.

#include "gltf/pose.hpp"
#include "scene/survey.hpp"

namespace muster::baker {

struct Vertex {
  vec3 position{0};
  vec3 normal{0};
  vec4 tangent{0};
};

/// Holds each vertex's place in the figure while the optimizer merges and reorders them.
inline constexpr std::string_view kSourceAttribute = "_MUSTER_SOURCE";

class Figure {
 public:
  /// Takes what the default scene shows. `document` must outlive the figure.
  explicit Figure(const gltf::Document& document);

  const gltf::Rig& rig() const { return rig_; }
  size_t vertices() const { return vertices_; }
  /// The bytes of one frame.
  size_t frame_bytes() const { return frame_bytes_; }
  /// Where the file puts the character: the position of its root, and its heading. Poses are relative to this.
  const Trs& placement() const { return placement_; }

  /// With a `stride`, only every so many vertices of each primitive are posed, and the others are left out.
  std::vector<Vertex> pose(Id clip, double seconds, size_t stride = 1) const;

  /// A document with a static node for each primitive, in this pose, and nothing else to draw or play.
  gltf::Document still(const std::vector<Vertex>& posed) const;

 private:
  struct Limb {
    const scene::Draw* draw;
    dmat4 instance;
    gltf::Deformer deformer;
    geometry::Topology topology;  ///< welded, and wound for the world
    size_t first;
    bool has_normals;
    bool has_tangents;
  };

  void add_limbs(const scene::Draw& draw);
  void find_placement();
  gltf::Primitive still_primitive(const Limb& limb, const std::vector<Vertex>& posed, gltf::Document& into) const;

  const gltf::Document& document_;
  scene::Survey survey_;
  gltf::Rig rig_;
  std::vector<Limb> limbs_;
  size_t vertices_ = 0;
  size_t frame_bytes_ = 0;
  Trs placement_;
};

}  // namespace muster::baker
