#include "verifier/surfaces.hpp"

#include <algorithm>
#include <map>

#include "geometry/box_tree.hpp"

namespace muster::verifier {
namespace {

// Of a piece's area. Where thin layers meet, the nearest point may be on the wrong one.
constexpr double kShareThatMayDiffer = 0.05;

// Of the reach. Searches widen by these, since in a tiny model the whole of it holds thousands of triangles.
constexpr std::array kShares = {1.0 / 256, 1.0 / 32, 1.0 / 4, 1.0};
constexpr size_t kMostTried = 32;

/// Lost names are the least of faults.
int rank_of(const std::optional<Mismatch>& mismatch) {
  return !mismatch ? 0 : std::string_view(mismatch->kind) == "picking" ? 1 : 2;
}

class SurfaceMatcher {
 public:
  SurfaceMatcher(const Sides& sides, FacetJudge& judge, const std::array<Facets, 2>& facets)
      : sides_(sides), judge_(judge), facets_(facets), trees_{tree_of(kBefore), tree_of(kAfter)} {}

  void check_before(Id id) {
    const Facet& facet = facets_[kBefore][id];
    for (size_t k = 0; k < 3; ++k) {
      if (vertices_.add(hash_of(facet.piece, facet.vertices[k])).is_new && !check_vertex(id, k)) return;
    }
    // A small triangle's corners say all that more points would.
    const bool is_large = facet.shape().width() > 16 * reach_of(kBefore, facet);
    const std::span<const dvec3> points =
        is_large ? std::span(geometry::kSampleWeights).subspan(0) : std::span(geometry::kInnerPoints).first(1);
    for (const dvec3& weights : points) {
      if (!check_look(id, weights, facet.area() / static_cast<double>(points.size()))) return;
    }
  }

  void check_after(Id id) {
    const Facet& facet = facets_[kAfter][id];
    const auto is_near = [&](const dvec3& weights) {
      return std::ranges::any_of(kShares, [&](double share) {
        return any_near(kAfter, facet, weights, share, [&](Id other, const dvec3&, double) {
          return !judge_.compare_pieces_of(facets_[kBefore][other], facet);
        });
      });
    };
    if (!std::ranges::all_of(geometry::kInnerPoints, is_near) ||
        !std::ranges::all_of(std::array{dvec3(1, 0, 0), dvec3(0, 1, 0), dvec3(0, 0, 1)}, is_near))
      result_.faults.push_back({kAfter, id, {"added"}});
  }

  SurfaceMatch finish() {
    for (auto& [piece, looks] : looks_) {
      Facets all;
      add_facets(sides_.before, piece, all);
      double whole = 0;
      for (const Facet& facet : all) whole += facet.area();
      if (looks.area > kShareThatMayDiffer * whole) extend(result_.faults, std::move(looks.faults));
    }
    return std::move(result_);
  }

 private:
  struct Looks {
    double area = 0;
    std::vector<SurfaceFault> faults;
  };

  const Piece& piece_of(size_t side, const Facet& facet) const { return sides_.model(side).pieces[facet.piece]; }

  geometry::BoxTree tree_of(size_t side) {
    std::vector<Aabb> boxes;
    boxes.reserve(facets_[side].size());
    for (const Facet& facet : facets_[side]) {
      loosest_[side].slack = std::max(loosest_[side].slack, piece_of(side, facet).slack);
      loosest_[side].rounding = std::max(loosest_[side].rounding, piece_of(side, facet).rounding);
      const Aabb box = facet.shape().bounds();
      boxes.push_back(std::isfinite(radius_of(box)) ? box : Aabb{dvec3(0), dvec3(0)});
    }
    return geometry::BoxTree(boxes);
  }

  double reach_of(size_t side, const Facet& facet) const {
    return sides_.allowances.surface.value_or(0) + tolerance_between(piece_of(side, facet), loosest_[1 - side]);
  }

  /// True if `accepts(other, weights, distance)` holds for the nearest point of some facet of the other side, within a
  /// share of the reach.
  template <class Accepts>
  bool any_near(size_t side, const Facet& facet, const dvec3& weights, double share, const Accepts& accepts) const {
    const dvec3 point = facet.shape().at(weights);
    const double reach = share * reach_of(side, facet);
    return trees_[1 - side].any_near(point, reach, [&](Id id) {
      const Facet& other = facets_[1 - side][id];
      const dvec3 nearest = other.shape().nearest_weights(point);
      const double distance = glm::distance(other.shape().at(nearest), point);
      return distance <= reach &&
             piece_of(1 - side, other).source->corner_count == piece_of(side, facet).source->corner_count &&
             accepts(id, nearest, distance);
    });
  }

  bool check_vertex(Id id, size_t corner) {
    const Facet& facet = facets_[kBefore][id];
    const Piece& piece = piece_of(kBefore, facet);
    const bool is_animated = !sides_.before.document.animations.empty();
    dvec3 weights(0);
    weights[static_cast<int>(corner)] = 1;
    std::optional<Witness> best;
    std::pair<int, double> least(3, 0);
    const auto consider = [&](Id other_id, const dvec3& nearest, double distance) {
      const Facet& other = facets_[kAfter][other_id];
      const Piece& partner = piece_of(kAfter, other);
      const bool moves = is_animated && (piece.moves || partner.moves);
      for (size_t i = 0; moves && i < sides_.probes.size(); ++i) {
        const auto& [first, second] = sides_.probes[i];
        distance = std::max(distance, glm::distance(place(piece, facet.vertices[corner], first),
                                                    place(partner, other.vertices, nearest, second)));
      }
      const std::pair score(rank_of(judge_.compare_pieces_of(facet, other)), distance);
      if (score < least) {
        least = score;
        best = moves ? std::optional(
                           Witness{facet.piece, facet.vertices[corner], other.piece, other.vertices, nearest, false})
                     : std::nullopt;
      }
      return score.first == 0 && !moves;
    };
    for (const double share : kShares) {
      any_near(kBefore, facet, weights, share, consider);
      if (least.first == 0 && least.second <= share * reach_of(kBefore, facet)) break;
    }
    if (best) result_.witnesses.push_back(*best);
    if (least.first == 3) result_.faults.push_back({kBefore, id, {"missing"}});
    return least.first < 3;
  }

  bool check_look(Id id, const dvec3& weights, double area) {
    const Facet& facet = facets_[kBefore][id];
    const double reach = reach_of(kBefore, facet);
    std::optional<Mismatch> whole = Mismatch{"missing"};
    std::optional<Mismatch> first;
    for (const double share : kShares) {
      std::vector<std::tuple<double, Id, dvec3>> near;
      any_near(kBefore, facet, weights, share, [&](Id id_after, const dvec3& nearest, double distance) {
        const Facet& other = facets_[kAfter][id_after];
        const std::optional<Mismatch>& mismatch = judge_.compare_pieces_of(facet, other);
        if (!mismatch || (whole && (whole->detail.empty() || rank_of(mismatch) < rank_of(whole)))) whole = mismatch;
        // The two sides of a leaf are equally near.
        if (!mismatch)
          near.emplace_back(distance + (glm::dot(facet.shape().cross(), other.shape().cross()) < 0 ? 2 * reach : 0),
                            id_after, nearest);
        return false;
      });
      std::ranges::sort(near, {}, [](const auto& entry) { return std::pair(std::get<0>(entry), std::get<1>(entry)); });
      for (const auto& [distance, other, nearest] : std::span(near).first(std::min(near.size(), kMostTried))) {
        if (distance > reach && share < 1) break;
        std::optional<Mismatch> mismatch =
            judge_.compare_looks({facet, weights}, {facets_[kAfter][other], nearest}, reach);
        if (!mismatch) {
          if (facet.shape().width() > 2 * sides_.allowances.surface.value_or(0)) result_.covers.emplace_back(id, other);
          return true;
        }
        if (!first) first = std::move(mismatch);
      }
    }
    if (whole) {
      result_.faults.push_back({kBefore, id, *whole});
      return false;
    }
    Looks& looks = looks_[facet.piece];
    looks.area += area;
    if (first && (looks.faults.empty() || looks.faults.back().facet != id))
      looks.faults.push_back({kBefore, id, std::move(*first)});
    return true;
  }

  const Sides& sides_;
  FacetJudge& judge_;
  const std::array<Facets, 2>& facets_;
  std::array<Piece, 2> loosest_{};
  std::array<geometry::BoxTree, 2> trees_;
  Numbering vertices_;
  std::map<Id, Looks> looks_;  ///< by piece of BEFORE
  SurfaceMatch result_;
};

}  // namespace

SurfaceMatch match_surfaces(const Sides& sides, FacetJudge& judge, const std::array<Facets, 2>& facets,
                            const std::array<Ids, 2>& left) {
  if (left[kBefore].empty() && left[kAfter].empty()) return {};
  SurfaceMatcher matcher(sides, judge, facets);
  for (const Id facet : left[kBefore]) matcher.check_before(facet);
  for (const Id facet : left[kAfter]) matcher.check_after(facet);
  return matcher.finish();
}

}  // namespace muster::verifier
