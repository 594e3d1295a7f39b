#pragma once

// One scene of a document, as pieces: runs of triangles that have one transform, one material and one identity.

#include <deque>
#include <string>

#include "gltf/pose.hpp"
#include "scene/shading.hpp"

namespace muster::scene {

using gltf::Pose;
using Corners = std::array<Id, 3>;

struct IdSet {
  std::string key;  ///< names the id itself, where there is no table
  Stream ids;       ///< absent if the id is the vertex or instance index
  Id table = kNone;
  Id null_id = kNone;
};

/// A primitive. Lines and points count as triangles whose last corners coincide.
struct PrimitiveData {
  const gltf::Primitive* primitive;
  const Shader* shader;
  Stream indices;
  Stream positions;
  Stream normals;
  Stream tangents;
  Stream colours;
  std::array<Stream, kUvSets> uvs{};
  gltf::Deformer deformer;
  std::vector<IdSet> id_sets;
  int corner_count = 3;
  size_t count = 0;
  double step = 0;

  struct Run {
    size_t first;
    size_t count;
    bool is_flat;      ///< every vertex has the same UVs and colour
    double magnitude;  ///< the largest coordinate
  };
  std::vector<Run> runs;

  Corners corners(size_t triangle) const;
  SurfacePoint point(const Corners& corners, const dvec3& weights) const;
};

struct Piece {
  const PrimitiveData* source;
  const PrimitiveData::Run* run;
  Id node;
  Id instance = kNone;
  dmat4 local{1};  ///< the instance's transform
  dmat4 world{1};
  bool deforms = false;
  bool moves = false;
  bool is_visible = true;
  bool is_mirrored = false;  ///< viewers take the winding from the node alone, also for instances and skins
  double slack = 0;          ///< how far compression may have moved a vertex
  double rounding = 0;       ///< and how far floats may have
};

/// What takes a vertex to the world in a pose.
inline dmat4 matrix_at(const Piece& piece, Id vertex, const Pose& pose) {
  return piece.source->deformer.matrix(vertex, piece.node, piece.local, pose);
}
dvec3 place(const Piece& piece, Id vertex, const Pose& pose);

/// A document, with what its container adds.
struct Subject {
  const gltf::Document& document;
  Json batch_table;
  bool picks_nodes = true;  ///< false where clicks resolve by ids alone
  bool is_tile = false;
  Reading reading = Reading::viewer;
  std::vector<std::optional<image::Resize>> resizes;  ///< by image, to be read at another size
};

class Model {
 public:
  Model(const Subject& subject, Id scene);

  /// What a click on the piece resolves to: the rows of its ids, then the name and extras of its node.
  Json properties(const Piece& piece) const;
  /// The "name" among them, as text.
  std::string name(const Piece& piece) const;

  bool is_engine_node(Id node) const { return !engine_nodes_.empty() && engine_nodes_[node]; }
  /// The piece that has a triangle of a node's primitive; kNone if the node is not in the scene.
  Id find_piece(Id node, Id slot, Id copy, Id triangle) const;
  /// Limits the slack that comes of a clip's scale. Compression that shows once a part has grown is damage.
  void limit_grown_slack();
  /// For a file that says how far its vertices moved, which its steps alone do not.
  void set_slack(double slack);

  const gltf::Document& document;
  gltf::Rig rig;
  Pose still;  ///< with no clip playing
  Pose rest;   ///< the same, but a part that a clip scales up is at its largest
  Ids nodes;
  std::vector<Piece> pieces;  ///< in the order of their nodes
  double widest_slack = 0;

 private:
  Json node_name(Id id) const;
  Json row_of(const IdSet& set, Id id) const;
  template <class Visit>
  void for_each_id(const Piece& piece, const Visit& visit) const;

  const Subject& subject_;
  Shaders shaders_;
  std::vector<bool> engine_nodes_;
  std::deque<PrimitiveData> sources_;
};

}  // namespace muster::scene
