#pragma once

// Draws a glTF scene as a plain viewer does, with one draw for each primitive of each node.

#include "render/scene_set.hpp"
#include "scene/model.hpp"
#include "viewer/model_layout.hpp"
#include "viewer/model_materials.hpp"

namespace muster::viewer {

class Model {
 public:
  /// Records the upload of the default scene. `document` must outlive the model.
  Model(gpu::Gpu& gpu, const render::Host& host, VkCommandBuffer commands, const gltf::Document& document);

  /// The model in one place and pose.
  struct Posed {
    gltf::Pose pose;
    dmat4 placement{1};
    gpu::Buffer moved;         ///< transforms, and the vertices that deform
    std::vector<Aabb> bounds;  ///< by draw
  };
  /// Skins and morphs on the CPU, and records the upload.
  void pose(VkCommandBuffer commands, Posed& posed) const;

  struct Manner {
    bool is_shadow = false;
    bool colours_by_draw = false;
    std::span<const Id> highlighted;  ///< pieces
  };
  struct Counts {
    size_t draws = 0;
    size_t triangles = 0;
  };
  /// Culls each draw by its bounds. Highlights are not counted.
  Counts draw(VkCommandBuffer commands, const render::SceneSet& scene, const render::Camera& camera, const Posed& posed,
              const Manner& manner) const;

  const scene::Model& contents() const { return contents_; }
  /// In the scene's own space, before any clip plays.
  Aabb rest_bounds() const;
  size_t undecodable_images() const { return materials_.undecodable; }

 private:
  enum Attribute : uint8_t { kPosition, kNormal, kTangent, kColour, kFirstUv, kAttributes = kFirstUv + kMaps };

  /// A primitive's vertices and indices.
  struct Shape {
    const scene::PrimitiveData* source;
    Id material;
    size_t first_index = 0;
    std::array<size_t, kAttributes> offsets{};  ///< 0 for an attribute that it lacks
    Aabb bounds;
  };
  struct Draw {
    Id shape;
    Id first_piece;
    Id copies;
    size_t transforms = 0;  ///< offsets into Posed::moved
    size_t vertices = 0;
  };

  void list_draws();
  void upload_shapes(VkCommandBuffer commands);
  void make_pipelines(const render::Host& host);
  const scene::Piece& piece_of(const Draw& draw, size_t copy) const;
  /// Returns the bounds. `moved` may be null.
  Aabb place(const Draw& draw, const Posed& posed, uint8_t* moved) const;
  void bind(VkCommandBuffer commands, const Draw& draw, const Posed& posed, const vec4& marking) const;

  gpu::Gpu& gpu_;
  scene::Subject subject_;
  scene::Model contents_;
  std::vector<Shape> shapes_;
  std::vector<Draw> draws_;
  size_t moved_bytes_ = 0;
  ModelMaterials materials_;
  gpu::Buffer still_;
  gpu::SetLayout scene_layout_;
  std::unique_ptr<gpu::PipelineLayout> layout_;
  /// Points, lines and triangles, then the same blended, then a shadow's triangles.
  std::array<gpu::Owned<VkPipeline>, 7> pipelines_;
};

}  // namespace muster::viewer
