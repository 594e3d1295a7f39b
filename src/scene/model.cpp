#include "scene/model.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "gltf/extensions.hpp"
#include "gltf/metadata.hpp"
#include "scene/engine_names.hpp"

namespace muster::scene {
namespace {

using gltf::Document;

constexpr const char* kBatchId = "batch id";
// Of the size of the scene.
constexpr double kMostGrownSlack = 0x1p-9;

template <class Find>
std::vector<IdSet> read_id_sets(const Json& features, std::string_view kind, const Find& find_stream) {
  std::vector<IdSet> sets;
  for (const Json& set : features["featureIds"].items()) {
    if (set.has("texture")) continue;
    const Stream ids = set.has("attribute") ? find_stream(text("_FEATURE_ID_{}", set["attribute"].id())) : Stream();
    sets.push_back(
        {text("{} feature id {}", kind, sets.size()), ids, set["propertyTable"].id(), set["nullFeatureId"].id()});
  }
  return sets;
}

PrimitiveData read_source(const Document& document, const gltf::Primitive& primitive, const Shader& shader) {
  const auto stream = [&](std::string_view name) { return document.stream(primitive, name); };
  PrimitiveData source{&primitive,         &shader,          document.stream(primitive.indices),
                       stream("POSITION"), stream("NORMAL"), stream("TANGENT"),
                       stream("COLOR_0")};
  if (source.positions.count == 0) return source;
  source.step = document.accessors[gltf::find_attribute(primitive.attributes, "POSITION")].precision();
  for (size_t set = 0; shader.uv_sets >> set != 0; ++set) {
    if ((shader.uv_sets >> set & 1U) != 0) source.uvs[set] = stream(text("TEXCOORD_{}", set));
  }
  source.deformer = gltf::Deformer(document, primitive);
  source.id_sets = read_id_sets(gltf::extension(primitive.rest, gltf::kMeshFeatures), "vertex", stream);
  if (stream("_BATCHID")) source.id_sets.push_back({kBatchId, stream("_BATCHID")});

  const size_t count = source.indices ? source.indices.count : source.positions.count;
  const size_t after_first = count - std::min<size_t>(count, 1);
  const std::array<size_t, 7> counts = {count,
                                        count / 2,
                                        count > 1 ? count : 0,
                                        after_first,
                                        count / 3,
                                        count - std::min<size_t>(count, 2),
                                        count - std::min<size_t>(count, 2)};
  source.count = counts[static_cast<size_t>(primitive.mode)];
  source.corner_count = primitive.mode == Mode::points ? 1 : primitive.mode < Mode::triangles ? 2 : 3;
  return source;
}

Id id_of(const IdSet& set, Id element) {
  const float id = set.ids ? set.ids.get<1>(element).x : -1;
  return !set.ids ? element : id >= 0 && id < 0x1p31F ? static_cast<Id>(std::lround(id)) : kNone;
}

/// Codecs may rotate a triangle's corners, so where their ids differ, the lowest stands for it.
Id id_of(const IdSet& set, const Corners& corners) {
  return std::min({id_of(set, corners[0]), id_of(set, corners[1]), id_of(set, corners[2])});
}

bool same_element(const Stream& stream, Id a, Id b) {
  return std::memcmp(stream.at(a), stream.at(b), stream.format.size()) == 0;
}

void find_runs(PrimitiveData& source) {
  std::vector<Stream> varying;
  for (const Stream& stream : source.uvs) {
    if (stream) varying.push_back(stream);
  }
  if (source.colours) varying.push_back(source.colours);
  Id leader = 0;
  Ids ids(source.id_sets.size());
  for (size_t triangle = 0; triangle < source.count; ++triangle) {
    const Corners corners = source.corners(triangle);
    bool is_new = triangle == 0;
    for (size_t i = 0; i < ids.size(); ++i) {
      const Id id = id_of(source.id_sets[i], corners);
      is_new = std::exchange(ids[i], id) != id || is_new;
    }
    if (is_new) {
      source.runs.push_back({triangle, 0, true, 0});
      leader = corners[0];
    }
    PrimitiveData::Run& run = source.runs.back();
    ++run.count;
    run.magnitude = std::max<double>(run.magnitude, largest(glm::abs(source.positions.get<3>(corners[0]))));
    for (const Stream& stream : varying) {
      run.is_flat =
          run.is_flat && std::ranges::all_of(corners, [&](Id vertex) { return same_element(stream, vertex, leader); });
    }
  }
}

std::vector<dmat4> read_instances(const Document& document, const Json& attributes) {
  if (attributes.members().empty()) return {};
  const gltf::Instances stored(document, attributes);
  std::vector<dmat4> instances;
  instances.reserve(stored.count);
  for (size_t i = 0; i < stored.count; ++i) instances.push_back(stored.at(i).matrix());
  return instances;
}

bool is_shown(const Model& model, Id node) {
  for (; node != kNone; node = model.rig.parent(node)) {
    if (!gltf::extension(model.document.nodes[node].rest, gltf::kVisibility)["visible"].boolean(true)) return false;
  }
  return true;
}

/// Adds the piece once for each instance, and each run of its source.
void add_copies(Piece piece, const std::vector<dmat4>& instances, Model& model) {
  const PrimitiveData& source = *piece.source;
  const dmat4& world = model.rest.worlds[piece.node];
  piece.deforms = source.deformer.has_morphs() || source.deformer.has_skin(model.document.nodes[piece.node]);
  piece.moves = model.rig.moves(piece.node) || piece.deforms;
  piece.is_mirrored = source.corner_count == 3 && mirrors(world);
  for (size_t copy = 0; copy < std::max<size_t>(instances.size(), 1); ++copy) {
    if (!instances.empty()) {
      piece.instance = static_cast<Id>(copy);
      piece.local = instances[copy];
    }
    piece.world = world * piece.local;
    for (const PrimitiveData::Run& run : source.runs) {
      piece.run = &run;
      const double scale = largest(axis_scales(matrix_at(piece, source.corners(run.first)[0], model.rest)));
      piece.slack = source.step * scale;
      piece.rounding = 0x1p-21 * (run.magnitude * scale + glm::length(dmat3(world) * dvec3(piece.local[3])));
      model.widest_slack = std::max(model.widest_slack, piece.slack);
      model.pieces.push_back(piece);
    }
  }
}

/// Gives a row of muster's object table the exact values that its typed columns could not hold.
void restore_exact_values(Json& row) {
  const Json rest = row["muster_rest"].is_string() ? Json::parse(row["muster_rest"].string()) : Json();
  for (const auto& [key, value] : rest["extras"].members())
    row.edit(row.has("node_" + key) ? "node_" + key : key) = value;
}

void add_missing(Json& properties, const Json& more) {
  if (properties.members().empty() && more.is_object()) {
    properties = more;
    return;
  }
  for (const auto& [key, value] : more.members()) {
    if (properties.find(key) == nullptr) properties.edit(key) = value;
  }
}

}  // namespace

Corners PrimitiveData::corners(size_t triangle) const {
  const size_t i = triangle;
  std::array<size_t, 3> at = {3 * i, 3 * i + 1, 3 * i + 2};
  switch (primitive->mode) {
    case Mode::triangles: break;
    case Mode::points: at = {i, i, i}; break;
    case Mode::lines: at = {2 * i, 2 * i + 1, 2 * i + 1}; break;
    case Mode::line_loop: at = {i, (i + 1) % count, (i + 1) % count}; break;
    case Mode::line_strip: at = {i, i + 1, i + 1}; break;
    case Mode::triangle_strip: at = {i, i + 1 + i % 2, i + 2 - i % 2}; break;
    case Mode::triangle_fan: at = {i + 1, i + 2, 0}; break;
  }
  const auto vertex = [&](size_t k) { return indices ? indices.index(at[k]) : static_cast<Id>(at[k]); };
  return {vertex(0), vertex(1), vertex(2)};
}

SurfacePoint PrimitiveData::point(const Corners& corners, const dvec3& weights) const {
  SurfacePoint point;
  if (colours) point.colour = vec4(0);
  for (int k = 0; k < 3; ++k) {
    const Id vertex = corners[static_cast<size_t>(k)];
    if (colours) point.colour += static_cast<float>(weights[k]) * colours.get<4>(vertex);
    for (size_t set = 0; shader->uv_sets >> set != 0; ++set) {
      if (uvs[set]) point.uvs[set] += weights[k] * dvec2(uvs[set].get<2>(vertex));
    }
  }
  return point;
}

Model::Model(const Subject& subject, Id scene)
    : document(subject.document),
      rig(document),
      still(rig.pose()),
      rest(rig.grown_pose()),
      subject_(subject),
      shaders_(document, subject.reading, subject.resizes) {
  if (!subject.is_tile) engine_nodes_ = find_engine_nodes(document);
  std::vector<bool> is_root(document.nodes.size());
  for (const Json& root : document.scenes[scene]["nodes"].items()) is_root[root.id()] = true;
  nodes = ids_where(all_ids(is_root.size()), [&](Id node) { return is_root[rig.root(node)]; });

  Ids first_source(document.meshes.size(), kNone);
  for (const Id node : nodes) {
    const Id mesh = document.nodes[node].mesh;
    if (mesh == kNone || first_source[mesh] != kNone) continue;
    first_source[mesh] = static_cast<Id>(sources_.size());
    for (const gltf::Primitive& primitive : document.meshes[mesh].primitives)
      sources_.push_back({&primitive, &shaders_.of(primitive.material)});
  }
  parallel_for(sources_.size(), 1, [&](size_t i) {
    sources_[i] = read_source(document, *sources_[i].primitive, *sources_[i].shader);
    find_runs(sources_[i]);
  });
  // Inherited visibility needs a climb, which only files with the extension pay for.
  const bool can_hide = document.declares_extension(gltf::kVisibility);
  for (const Id node : nodes) {
    const Id mesh = document.nodes[node].mesh;
    if (mesh == kNone) continue;
    const std::vector<dmat4> instances =
        read_instances(document, gltf::extension(document.nodes[node].rest, gltf::kInstancing)["attributes"]);
    Piece piece{nullptr, nullptr, node};
    piece.is_visible = !can_hide || is_shown(*this, node);
    for (size_t i = 0; i < document.meshes[mesh].primitives.size(); ++i) {
      piece.source = &sources_[first_source[mesh] + i];
      add_copies(piece, instances, *this);
    }
  }
}

Id Model::find_piece(Id node, Id slot, Id copy, Id triangle) const {
  const gltf::Primitive* primitive = &document.meshes[document.nodes[node].mesh].primitives[slot];
  const auto key = [](const Piece& piece) {
    return std::tuple(piece.node, piece.source->primitive, piece.instance == kNone ? 0 : piece.instance,
                      piece.run->first);
  };
  const auto found = std::ranges::upper_bound(pieces, std::tuple(node, primitive, copy, size_t{triangle}), {}, key);
  return found == pieces.begin() || found[-1].node != node ? kNone : static_cast<Id>(found - pieces.begin() - 1);
}

void Model::limit_grown_slack() {
  if (widest_slack == 0 || still.worlds == rest.worlds) return;
  Aabb bounds;
  for (const Piece& piece : pieces) {
    for (size_t i = 0; i < piece.run->count; i += piece.run->count / 16 + 1) {
      for (const Id vertex : piece.source->corners(piece.run->first + i)) bounds.add(place(piece, vertex, rest));
    }
  }
  widest_slack = 0;
  for (Piece& piece : pieces) {
    const double scale = largest(axis_scales(matrix_at(piece, piece.source->corners(piece.run->first)[0], still)));
    piece.slack = std::min(piece.slack, std::max(piece.source->step * scale, kMostGrownSlack * largest(bounds.size())));
    widest_slack = std::max(widest_slack, piece.slack);
  }
}

void Model::set_slack(double slack) {
  for (Piece& piece : pieces) piece.slack = slack;
  widest_slack = slack;
}

dvec3 place(const Piece& piece, Id vertex, const Pose& pose) {
  return transform_point(matrix_at(piece, vertex, pose),
                         piece.source->deformer.morphed(gltf::Deformer::kPosition, vertex, piece.node, pose));
}

template <class Visit>
void Model::for_each_id(const Piece& piece, const Visit& visit) const {
  const auto visit_all = [&](const std::vector<IdSet>& sets, const auto& element) {
    for (const IdSet& set : sets) {
      if (const Id id = id_of(set, element); id != set.null_id) visit(set, id);
    }
  };
  visit_all(piece.source->id_sets, piece.source->corners(piece.run->first));
  if (piece.instance == kNone) return;
  const Json& node = document.nodes[piece.node].rest;
  const Json& attributes = gltf::extension(node, gltf::kInstancing)["attributes"];
  visit_all(read_id_sets(gltf::extension(node, gltf::kInstanceFeatures), "instance",
                         [&](const std::string& name) { return document.stream(attributes[name].id()); }),
            piece.instance);
}

Json Model::row_of(const IdSet& set, Id id) const {
  Json row = set.table == kNone ? Json::object({{set.key, id}}) : gltf::read_row(document, set.table, id);
  restore_exact_values(row);
  if (set.key != kBatchId) return row;
  for (const auto& [key, column] : subject_.batch_table.members()) {
    if (column.is_array()) row.edit_members().emplace_back(key, column.at(id));
  }
  return row;
}

Json Model::node_name(Id id) const {
  for (; id != kNone && subject_.picks_nodes; id = rig.parent(id)) {
    const gltf::Node& node = document.nodes[id];
    if (node.rest["extras"].has("name")) return node.rest["extras"]["name"];
    if (!node.name.empty()) return node.name;
    if (node.mesh != kNone && document.meshes[node.mesh].rest["extras"].has("name"))
      return document.meshes[node.mesh].rest["extras"]["name"];
  }
  return {};
}

Json Model::properties(const Piece& piece) const {
  Json properties = Json::object();
  for_each_id(piece, [&](const IdSet& set, Id id) { add_missing(properties, row_of(set, id)); });
  if (!subject_.picks_nodes) return properties;
  const gltf::Node& node = document.nodes[piece.node];
  if (Json name = node_name(piece.node); !name.is_null() && !properties.has("name"))
    properties.edit("name") = std::move(name);
  add_missing(properties, node.rest["extras"]);
  add_missing(properties, document.meshes[node.mesh].rest["extras"]);
  return properties;
}

std::string Model::name(const Piece& piece) const {
  Json name;
  std::string number;
  for_each_id(piece, [&](const IdSet& set, Id id) {
    if (name.is_null() && set.table != kNone) name = gltf::read_cell(document, set.table, id, "name");
    if (name.is_null() && set.key == kBatchId) name = subject_.batch_table["name"].at(id);
    if (!subject_.picks_nodes && number.empty()) number = text("{} {}", set.key, id);
  });
  if (name.is_null()) name = node_name(piece.node);
  return name.is_null() || name.is_string() ? std::string(name.string(number)) : name.dump();
}

}  // namespace muster::scene
