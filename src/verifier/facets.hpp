#pragma once

// Triangles in world space, and how two that lie in the same place can differ.

#include <optional>

#include "geometry/triangle.hpp"
#include "muster/verify.hpp"
#include "scene/allowances.hpp"
#include "verifier/closed.hpp"

namespace muster::verifier {

inline constexpr size_t kBefore = 0;
inline constexpr size_t kAfter = 1;

/// Corners wind counter-clockwise around the front, whatever the transform.
struct Facet {
  std::array<dvec3, 3> points;
  Corners vertices;
  Id piece;
  Id triangle;  ///< of the piece's source

  geometry::Triangle shape() const { return {points}; }
  double area() const { return glm::length(shape().cross()) / 2; }
  dvec3 centre() const { return (points[0] + points[1] + points[2]) / 3.0; }
  /// The same, starting from corner `turn % 3`, and reversed if `turn` is 3 or more.
  Facet turned(size_t turn) const;
};

using Facets = std::vector<Facet>;

Facet facet_of(const Model& model, Id id, size_t triangle);
void add_facets(const Model& model, Id id, Facets& facets);

/// What the threads and passes of one comparison share.
struct Sides {
  const Model& before;
  const Model& after;
  const VerifyOptions& options;
  const TextureRules& textures;
  const scene::Allowances& allowances;
  ClosedShells shells{options.single_side_openness};
  /// Poses of both sides in which partners must be together too. They tell apart triangles that coincide at rest.
  std::vector<std::pair<Pose, Pose>> probes;

  const Model& model(size_t side) const { return side == 0 ? before : after; }
};

/// How far apart the vertices of two pieces may be: 1 mm, plus the step of their compression.
double tolerance_between(const Piece& before, const Piece& after);

/// How far apart a vertex and its partner may be in a pose. A surface that was simplified was tried in only some poses.
inline double pose_tolerance(const Sides& sides, const Piece& before, const Piece& after, bool is_paired) {
  return 2 * tolerance_between(before, after) + sides.allowances.motion.value_or(0) +
         (is_paired ? 0 : 4 * sides.allowances.surface.value_or(0));
}

/// A point of a facet.
struct Spot {
  const Facet& facet;
  dvec3 weights;
};
dvec3 place(const Piece& piece, const Corners& vertices, const dvec3& weights, const Pose& pose);

/// In each of `sides.probes`. `after` must be turned to match.
bool stay_together(const Sides& sides, const Facet& before, const Facet& after);

struct Mismatch {
  const char* kind;
  std::string detail;
};

/// Compares facets, remembering what holds for a whole pair of pieces. One for each thread.
class FacetJudge {
 public:
  explicit FacetJudge(const Sides& sides) : sides_(sides) {}

  /// `after` must be turned to match.
  std::optional<Mismatch> compare(const Facet& before, const Facet& after, bool is_reversed);

  /// What differs between the whole pieces.
  const std::optional<Mismatch>& compare_pieces_of(const Facet& before, const Facet& after) {
    return pair_of(before, after).mismatch;
  }
  /// Of facets that are not partners, where `after` may have slid by `reach`. Detail that is narrower may have gone.
  std::optional<Mismatch> compare_looks(const Spot& before, const Spot& after, double reach);

  /// The pieces of BEFORE whose samples, each within tolerance, are off on average.
  std::vector<std::pair<Id, std::string>> drifting() const;

 private:
  struct Pair {
    Id before;
    std::optional<Mismatch> mismatch;
    std::array<mat3, 2> normal_matrices;
    bool needs_samples = false;
    std::unique_ptr<Drift> drift;
  };

  Pair& pair_of(const Facet& before, const Facet& after);
  std::optional<Mismatch> compare_pieces(const Piece& before, const Piece& after) const;
  std::optional<Mismatch> compare_owners(const Piece& before, const Piece& after) const;
  std::optional<Mismatch> compare_directions(const Facet& before, const Facet& after, const Pair& pair) const;

  const Sides& sides_;
  Numbering numbers_;
  std::vector<Pair> pairs_;
  Hash last_key_ = UINT64_MAX;
  Id last_pair_ = 0;
};

}  // namespace muster::verifier
