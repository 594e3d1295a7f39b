#include "geometry/shell.hpp"

#include <meshoptimizer.h>

#include <algorithm>
#include <cmath>
#include <numbers>

namespace muster::geometry {
namespace {

using Triangle = std::array<Id, 3>;

struct Welded {
  std::vector<vec3> points;  ///< about the centre, on a grid
  std::vector<Triangle> triangles;
};

std::vector<vec3> snapped_points(std::span<const MeshView> views) {
  std::vector<vec3> points;
  Bounds<vec3> bounds;
  for (const MeshView& view : views) {
    for (const Id vertex : view.topology->vertices) bounds.add(points.emplace_back(view.positions.get<3>(vertex)));
  }
  // A grid of a millionth of the size closes seams where a sine came out as 1e-16 rather than 0.
  const float scale = 0x1p20F / std::max(largest(bounds.size()), 1e-20F);
  for (vec3& point : points) point = glm::ivec3((point - bounds.centre()) * scale + (0x1p20F + 0.37F)) - (1 << 20);
  return points;
}

Welded weld(std::span<const MeshView> views) {
  Welded welded{snapped_points(views)};
  const std::vector<vec3>& points = welded.points;
  Ids remap(points.size());
  if (!points.empty()) meshopt_generatePositionRemap(remap.data(), &points.front().x, points.size(), sizeof(vec3));
  size_t first = 0;
  for (const MeshView& view : views) {
    const Ids& indices = view.topology->indices;
    for (size_t i = 0; i < 3 * view.topology->triangles(); i += 3) {
      const Triangle corners = {remap[first + indices[i]], remap[first + indices[i + 1]],
                                remap[first + indices[i + 2]]};
      if (corners[0] != corners[1] && corners[1] != corners[2] && corners[2] != corners[0])
        welded.triangles.push_back(corners);
    }
    first += view.topology->vertices.size();
  }
  return welded;
}

struct Edge {
  Id triangle;  ///< the first that uses it
  int uses = 0;
  int balance = 0;
};

/// Joins triangles that share an edge in `pieces`.
std::vector<Edge> list_edges(const Welded& welded, Ids& pieces) {
  Numbering numbering(3 * welded.triangles.size() / 2);
  std::vector<Edge> edges;
  edges.reserve(3 * welded.triangles.size() / 2);
  for (Id triangle = 0; triangle < welded.triangles.size(); ++triangle) {
    for (size_t k = 0; k < 3; ++k) {
      const Id from = welded.triangles[triangle][k];
      const Id to = welded.triangles[triangle][(k + 1) % 3];
      const auto [number, is_new] = numbering.add(Hash{std::min(from, to)} << 32 | std::max(from, to));
      if (is_new) edges.push_back({triangle});
      Edge& edge = edges[number];
      ++edge.uses;
      edge.balance += from < to ? 1 : -1;
      if (!is_new) pieces[find_root(pieces, triangle)] = find_root(pieces, edge.triangle);
    }
  }
  return edges;
}

struct Piece {
  Aabb bounds;
  double volume = 0;
  bool is_closed = true;
};

}  // namespace

// An edge adds a number that the same edge in the other direction takes away.
bool edges_may_pair(std::span<const MeshView> views) {
  const std::vector<vec3> points = snapped_points(views);
  std::vector<Hash> keys(points.size());
  for (size_t i = 0; i < keys.size(); ++i) keys[i] = hash_of(points[i].x, points[i].y, points[i].z);
  const auto along = [](Hash from, Hash to) { return from * std::rotl(to, 29) - to * std::rotl(from, 29); };
  Hash sum = 0;
  const Hash* own = keys.data();
  for (const MeshView& view : views) {
    const Ids& indices = view.topology->indices;
    for (size_t i = 0; i < 3 * view.topology->triangles(); i += 3) {
      const std::array corners = {own[indices[i]], own[indices[i + 1]], own[indices[i + 2]]};
      sum += along(corners[0], corners[1]) + along(corners[1], corners[2]) + along(corners[2], corners[0]);
    }
    own += view.topology->vertices.size();
  }
  return sum == 0;
}

Shell measure_shell(std::span<const MeshView> views) {
  const Welded welded = weld(views);
  Ids roots = all_ids(welded.triangles.size());
  const std::vector<Edge> edges = list_edges(welded, roots);
  std::vector<Piece> pieces;
  Ids numbers(roots.size(), kNone);
  const auto piece_of = [&](Id triangle) -> Piece& {
    Id& number = numbers[find_root(roots, triangle)];
    if (number == kNone) number = append(pieces, Piece());
    return pieces[number];
  };
  for (Id triangle = 0; triangle < roots.size(); ++triangle) {
    Piece& piece = piece_of(triangle);
    const dvec3 origin = welded.points[welded.triangles[find_root(roots, triangle)][0]];
    dmat3 corners;
    for (int k = 0; k < 3; ++k) {
      corners[k] = dvec3(welded.points[welded.triangles[triangle][static_cast<size_t>(k)]]) - origin;
      piece.bounds.add(corners[k] + origin);
    }
    piece.volume += glm::determinant(corners) / 6;
  }

  Shell shell{.edges = edges.size()};
  for (const Edge& edge : edges) {
    shell.border_edges += edge.uses == 1 ? 1 : 0;
    shell.unpaired_edges += edge.balance != 0 ? 1 : 0;
    if (edge.balance != 0) piece_of(edge.triangle).is_closed = false;
  }
  // Rounding to the grid gives a flat piece a volume of up to its area.
  const auto least_volume = [](const Piece& piece) { return std::pow(largest(piece.bounds.size()), 2); };
  Aabb solid;
  for (const Piece& piece : pieces) {
    if (piece.volume > least_volume(piece)) {
      solid.add(piece.bounds);
    } else {
      shell.faces_outward = false;
    }
  }
  const auto is_hollow = [&](const Piece& piece) {
    const auto surrounds = [&](const Piece& other) { return other.volume > 0 && other.bounds.contains(piece.bounds); };
    return solid.contains(piece.bounds) && (pieces.size() > 1000 || std::ranges::any_of(pieces, surrounds));
  };
  shell.inside_out = std::ranges::any_of(pieces, [&](const Piece& piece) {
    return piece.is_closed && piece.volume < -least_volume(piece) && !is_hollow(piece);
  });
  return shell;
}

bool encloses(std::span<const MeshView> views, const dvec3& point) {
  double solid_angle = 0;
  for (const MeshView& view : views) {
    const Topology& topology = *view.topology;
    for (size_t i = 0; i < 3 * topology.triangles(); i += 3) {
      const auto corner = [&](size_t k) {
        return dvec3(view.positions.get<3>(topology.vertices[topology.indices[i + k]])) - point;
      };
      const dmat3 to(corner(0), corner(1), corner(2));
      const dvec3 length(glm::length(to[0]), glm::length(to[1]), glm::length(to[2]));
      // Van Oosterom and Strackee's formula.
      solid_angle += 2 * std::atan2(glm::determinant(to),
                                    length.x * length.y * length.z + glm::dot(to[0], to[1]) * length.z +
                                        glm::dot(to[1], to[2]) * length.x + glm::dot(to[2], to[0]) * length.y);
    }
  }
  return std::abs(solid_angle) > 2 * std::numbers::pi;
}

}  // namespace muster::geometry
