#include "verifier/facets.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"

namespace muster::verifier {
namespace {

constexpr double kTolerance = 1e-3;
constexpr double kMostSimplifiedTurn = 0.26;  // 15 degrees
constexpr float kLeastCosine = 0.9986F;       // 3 degrees, which 8-bit normals need

bool same_value(const Json& wanted, const Json& found) {
  if (wanted.is_number() && found.is_number()) {
    return wanted.is_integer() && found.is_integer()
               ? wanted == found
               : std::abs(wanted.number() - found.number()) <= 1e-7 * std::abs(wanted.number());
  }
  if (!found.is_string() || wanted.is_string() || wanted.is_number() || wanted.is_bool())
    return wanted.hash() == found.hash();
  try {
    return wanted.hash() == Json::parse(found.string()).hash();  // nested extras are kept as JSON text
  } catch (const Error&) {
    return false;
  }
}

std::string compare_properties(const Json& before, const Json& after) {
  for (const auto& [key, value] : before.members()) {
    // A key that the file's own table uses gains a prefix, or more than one.
    std::string name = key;
    while (!same_value(value, after[name]) && (name == key || after.has(name))) name.insert(0, "node_");
    if (same_value(value, after[name])) continue;
    return after.has(key) ? text("{} was {} and is {}", key, value.dump(), after[key].dump())
                          : text("{} was {} and is gone", key, value.dump());
  }
  return {};
}

/// Of no set length. `matrix` turns the normals of a rigid piece.
vec3 normal_at(const Model& model, const Facet& facet, size_t corner, const mat3& matrix) {
  const Piece& piece = model.pieces[facet.piece];
  if (!piece.source->normals) return glm::normalize(facet.shape().cross());
  const vec3 own = piece.source->normals.get<3>(facet.vertices[corner]);
  return piece.deforms ? mat3(normal_matrix(matrix_at(piece, facet.vertices[corner], model.rest))) * own : matrix * own;
}

std::array<dvec4, 3> normals_of(const Model& model, const Facet& facet, const mat3& matrix) {
  const auto unit = [&](size_t corner) {
    return dvec4(normalize_or_zero(dvec3(normal_at(model, facet, corner, matrix))), 0);
  };
  return {unit(0), unit(1), unit(2)};
}

Blur blur_of(const PrimitiveData& source, const Facet& facet, double reach) {
  const auto slope = [&](const Stream& stream) {
    return stream ? facet.shape().slope_of({stream.get<4>(facet.vertices[0]), stream.get<4>(facet.vertices[1]),
                                            stream.get<4>(facet.vertices[2])})
                  : 0;
  };
  Blur blur{.is_set = true};
  for (size_t set = 0; set < blur.uvs.size(); ++set) blur.uvs[set] = reach * slope(source.uvs[set]);
  if (source.colours) blur.colour = static_cast<float>(reach * (slope(source.colours) + 1 / facet.shape().width()));
  return blur;
}

bool points_same_way(const vec3& a, const vec3& b) {
  const float dot = glm::dot(a, b);
  return !(dot < 0) && !(dot * dot < kLeastCosine * kLeastCosine * glm::dot(a, a) * glm::dot(b, b));
}

}  // namespace

Facet Facet::turned(size_t turn) const {
  Facet result{{}, {}, piece, triangle};
  for (size_t k = 0; k < 3; ++k) {
    const size_t from = (turn < 3 ? turn + k : turn + 3 - k) % 3;
    result.points[k] = points[from];
    result.vertices[k] = vertices[from];
  }
  return result;
}

Facet facet_of(const Model& model, Id id, size_t triangle) {
  const Piece& piece = model.pieces[id];
  Facet facet{{}, piece.source->corners(triangle), id, static_cast<Id>(triangle)};
  if (piece.is_mirrored) std::swap(facet.vertices[1], facet.vertices[2]);
  for (size_t k = 0; k < 3; ++k) {
    facet.points[k] = piece.deforms ? place(piece, facet.vertices[k], model.rest)
                                    : transform_point(piece.world, piece.source->positions.get<3>(facet.vertices[k]));
  }
  return facet;
}

void add_facets(const Model& model, Id id, Facets& facets) {
  const PrimitiveData::Run& run = *model.pieces[id].run;
  for (size_t i = run.first; i < run.first + run.count; ++i) facets.push_back(facet_of(model, id, i));
}

dvec3 place(const Piece& piece, const Corners& vertices, const dvec3& weights, const Pose& pose) {
  dvec3 point(0);
  for (int k = 0; k < 3; ++k)
    point += weights[k] > 0 ? weights[k] * place(piece, vertices[static_cast<size_t>(k)], pose) : dvec3(0);
  return point;
}

bool stay_together(const Sides& sides, const Facet& before, const Facet& after) {
  const Piece& a = sides.before.pieces[before.piece];
  const Piece& b = sides.after.pieces[after.piece];
  for (const auto& [first, second] : sides.probes) {
    for (size_t k = 0; k < 3; ++k) {
      if (glm::distance(place(a, before.vertices[k], first), place(b, after.vertices[k], second)) >
          pose_tolerance(sides, a, b, true))
        return false;
    }
  }
  return true;
}

double tolerance_between(const Piece& before, const Piece& after) {
  return std::max(kTolerance, before.rounding + after.rounding) + before.slack + after.slack;
}

FacetJudge::Pair& FacetJudge::pair_of(const Facet& before, const Facet& after) {
  const Hash key = Hash{before.piece} << 32 | after.piece;
  if (key == last_key_) return pairs_[last_pair_];
  const auto [number, is_new] = numbers_.add(key);
  last_key_ = key;
  last_pair_ = number;
  if (!is_new) return pairs_[number];
  const Piece& a = sides_.before.pieces[before.piece];
  const Piece& b = sides_.after.pieces[after.piece];
  return pairs_.emplace_back(before.piece, compare_pieces(a, b),
                             std::array<mat3, 2>{normal_matrix(a.world), normal_matrix(b.world)},
                             !a.run->is_flat || !b.run->is_flat);
}

/// What engines and unknown extensions find the piece by.
std::optional<Mismatch> FacetJudge::compare_owners(const Piece& before, const Piece& after) const {
  using gltf::Kind;
  const gltf::Document& document = sides_.before.document;
  const gltf::Node& node = document.nodes[before.node];
  const gltf::Node& new_node = sides_.after.document.nodes[after.node];
  if (sides_.options.picking && sides_.options.engine_names && sides_.before.is_engine_node(before.node) &&
      node.name != new_node.name)
    return Mismatch{"scene", "game engines read this node by its name, and it has lost its mesh"};
  std::vector<std::tuple<Kind, Id, Id>> uses = {
      {Kind::node, before.node, after.node},
      {Kind::mesh, node.mesh, new_node.mesh},
      {Kind::material, before.source->primitive->material, after.source->primitive->material}};
  for (const Id slot : before.source->shader->slots_in_use) {
    const Channel& a = before.source->shader->channels[slot];
    const Channel& b = after.source->shader->channels[slot];
    uses.emplace_back(Kind::texture, a.texture, b.texture);
    if (a.picture != nullptr)
      uses.emplace_back(Kind::image, a.picture->index(), b.picture != nullptr ? b.picture->index() : kNone);
  }
  for (const auto& [kind, id, new_id] : uses) {
    if (id != new_id && document.foreign.is_target(kind, id))
      return Mismatch{"extension",
                      text("it no longer uses {}[{}], which an extension may point at", name_of(kind), id)};
  }
  return std::nullopt;
}

std::optional<Mismatch> FacetJudge::compare_pieces(const Piece& before, const Piece& after) const {
  const Shader& a = *before.source->shader;
  const Shader& b = *after.source->shader;
  if (before.is_visible != after.is_visible)
    return Mismatch{"scene", after.is_visible ? "was hidden and is shown" : "was shown and is hidden"};
  if (before.source->corner_count == 3 && a.two_sided != b.two_sided) {
    if (b.two_sided) return Mismatch{"sides", "was one-sided and is two-sided"};
    if (b.alpha_mode != gltf::AlphaMode::opaque ||
        !(sides_.shells.is_closed(sides_.after, after) || sides_.shells.is_closed(sides_.before, before))) {
      return Mismatch{"sides", "lost its back, which could be seen: it is not a closed, outward-facing, opaque shell"};
    }
  }
  if (const std::string detail = compare_settings(a, b); !detail.empty()) return Mismatch{"material", detail};
  const double thickness = a.thickness * largest(axis_scales(sides_.before.rest.worlds[before.node]));
  const double new_thickness = b.thickness * largest(axis_scales(sides_.after.rest.worlds[after.node]));
  if (std::abs(thickness - new_thickness) > 0.002 * thickness) {
    return Mismatch{"material", text("its volume was {:.4g} thick and is {:.4g}", thickness, new_thickness)};
  }
  if (before.run->is_flat && after.run->is_flat) {
    const auto point = [](const Piece& piece) {
      return piece.source->point(piece.source->corners(piece.run->first), {1, 0, 0});
    };
    Drift unused;
    if (const std::string detail = compare_samples(a, point(before), b, point(after), unused, sides_.textures);
        !detail.empty())
      return Mismatch{"material", detail};
  }
  if (std::optional<Mismatch> mismatch = compare_owners(before, after)) return mismatch;
  if (!sides_.options.picking) return std::nullopt;
  std::string detail = compare_properties(sides_.before.properties(before), sides_.after.properties(after));
  return detail.empty() ? std::nullopt : std::optional(Mismatch{"picking", std::move(detail)});
}

std::optional<Mismatch> FacetJudge::compare_directions(const Facet& before, const Facet& after,
                                                       const Pair& pair) const {
  const Piece& a = sides_.before.pieces[before.piece];
  const Piece& b = sides_.after.pieces[after.piece];
  if ((!a.source->normals && !b.source->normals) || a.source->shader->is_unlit) return std::nullopt;
  const bool has_tangents = a.source->shader->has_normal_map && a.source->tangents;
  if (a.source->shader->has_normal_map && has_tangents != static_cast<bool>(b.source->tangents)) {
    return Mismatch{"normals",
                    has_tangents ? "its tangents are gone" : "it has tangents where the viewer derived them"};
  }

  const auto tangent = [&](const Model& model, const Piece& piece, Id vertex) {
    const vec4 own = piece.source->tangents.get<4>(vertex);
    const dmat4 matrix = piece.deforms ? matrix_at(piece, vertex, model.rest) : piece.world;
    return vec4(glm::normalize(dmat3(matrix) * dvec3(own)), mirrors(matrix) ? -own.w : own.w);
  };
  for (size_t k = 0; k < 3; ++k) {
    if (!points_same_way(normal_at(sides_.before, before, k, pair.normal_matrices[0]),
                         normal_at(sides_.after, after, k, pair.normal_matrices[1]))) {
      return Mismatch{"normals", "a normal turned by more than 3 degrees"};
    }
    if (!has_tangents) continue;
    const vec4 first = tangent(sides_.before, a, before.vertices[k]);
    const vec4 second = tangent(sides_.after, b, after.vertices[k]);
    if (!points_same_way(first, second) || first.w * second.w < 0)
      return Mismatch{"normals", "a tangent turned or changed hands"};
  }
  return std::nullopt;
}

std::optional<Mismatch> FacetJudge::compare(const Facet& before, const Facet& after, bool is_reversed) {
  const PrimitiveData& a = *sides_.before.pieces[before.piece].source;
  const PrimitiveData& b = *sides_.after.pieces[after.piece].source;
  if (is_reversed && a.corner_count == 3) return Mismatch{"facing", "its winding is reversed"};
  Pair& pair = pair_of(before, after);
  // Lost names are the least of faults, so they never hide another.
  if (pair.mismatch && std::string_view(pair.mismatch->kind) != "picking") return pair.mismatch;
  if (std::optional<Mismatch> mismatch = compare_directions(before, after, pair)) return mismatch;
  if (!pair.needs_samples) return pair.mismatch;
  if (!pair.drift) pair.drift = std::make_unique<Drift>();
  Drift drift = *pair.drift;
  for (const dvec3& weights : geometry::kSampleWeights) {
    std::string detail = compare_samples(*a.shader, a.point(before.vertices, weights), *b.shader,
                                         b.point(after.vertices, weights), drift, sides_.textures);
    if (!detail.empty()) return Mismatch{"material", std::move(detail)};
  }
  *pair.drift = drift;
  return pair.mismatch;
}

std::optional<Mismatch> FacetJudge::compare_looks(const Spot& before, const Spot& after, double reach) {
  const PrimitiveData& a = *sides_.before.pieces[before.facet.piece].source;
  const PrimitiveData& b = *sides_.after.pieces[after.facet.piece].source;
  const geometry::Triangle shape = before.facet.shape();
  if (shape.width() > 2 * reach && glm::dot(shape.cross(), after.facet.shape().cross()) < 0)
    return Mismatch{"facing", "its winding is reversed"};
  Pair& pair = pair_of(before.facet, after.facet);
  if ((a.normals || b.normals) && !a.shader->is_unlit) {
    const std::array first = normals_of(sides_.before, before.facet, pair.normal_matrices[0]);
    const std::array second = normals_of(sides_.after, after.facet, pair.normal_matrices[1]);
    const auto at = [](const std::array<dvec4, 3>& normals, const dvec3& weights) {
      return normalize_or_zero(normals[0] * weights.x + normals[1] * weights.y + normals[2] * weights.z);
    };
    if (glm::distance(at(first, before.weights), at(second, after.weights)) >
        kMostSimplifiedTurn + 2 * reach * (shape.slope_of(first) + 1 / shape.width()))
      return Mismatch{"normals", "normals turned by more than 15 degrees"};
  }
  if (!pair.needs_samples) return std::nullopt;
  if (!pair.drift) pair.drift = std::make_unique<Drift>();
  Drift drift = *pair.drift;
  std::string detail = compare_samples(*a.shader, a.point(before.facet.vertices, before.weights), *b.shader,
                                       b.point(after.facet.vertices, after.weights), drift, sides_.textures,
                                       blur_of(a, before.facet, reach));
  if (!detail.empty()) return Mismatch{"material", std::move(detail)};
  drift.has_guesses = true;
  *pair.drift = drift;
  return std::nullopt;
}

std::vector<std::pair<Id, std::string>> FacetJudge::drifting() const {
  std::vector<std::pair<Id, std::string>> found;
  for (const Pair& pair : pairs_) {
    if (std::string detail = pair.drift ? pair.drift->verdict(sides_.textures) : ""; !detail.empty())
      found.emplace_back(pair.before, std::move(detail));
  }
  return found;
}

}  // namespace muster::verifier
