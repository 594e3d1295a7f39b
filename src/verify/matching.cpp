#include "verify/matching.hpp"

#include <algorithm>
#include <bit>

#include "base/error.hpp"
#include "base/parallel.hpp"

namespace muster::check {
namespace {

using Facets = std::vector<Facet>;

// Neighbours tried for one triangle; this keeps a heap of coincident ones from taking quadratic time.
constexpr size_t kMostTried = 512;
constexpr size_t kWitnessesOfARigidPiece = 48;

/// Facets by the cell of their centre. A claimed one is unlinked.
class FacetGrid {
 public:
  FacetGrid(const Facets& facets, double reach)
      : reach_(reach),
        scale_(1 / (16 * reach)),
        heads_(std::bit_ceil(2 * facets.size() + 1), kNone),
        next_(facets.size()) {
    for (Id i = static_cast<Id>(facets.size()); i-- > 0;)
      next_[i] = std::exchange(head(cell_of(facets[i].centre())), i);
  }

  /// Offers the facets near `centre` to `accept` until it takes one.
  template <class Accept>
  bool claim(const dvec3& centre, const Accept& accept) {
    const Cell home = cell_of(centre);
    if (claim_in(home, accept)) return true;
    const Cell low = cell_of(centre - reach_);
    const Cell high = cell_of(centre + reach_);
    for (int corner = 0; corner < 8; ++corner) {
      const Cell step(corner & 1, corner >> 1 & 1, corner >> 2);
      const Cell cell = low + step;
      if (cell != home && glm::min(cell, high) == cell && claim_in(cell, accept)) return true;
    }
    return false;
  }

 private:
  using Cell = glm::vec<3, int64_t>;

  // The offset keeps round coordinates off the borders of cells.
  Cell cell_of(const dvec3& point) const {
    const dvec3 scaled = point * scale_ + (0x1p40 + 0.4142);
    return largest(glm::abs(scaled)) < 0x1p60 ? Cell(scaled) : Cell(0);
  }

  Id& head(const Cell& cell) {
    const auto key = static_cast<uint64_t>(cell.x) * 0x9e3779b97f4a7c15U +
                     static_cast<uint64_t>(cell.y) * 0xc2b2ae3d27d4eb4fU +
                     static_cast<uint64_t>(cell.z) * 0x165667b19e3779f9U;
    return heads_[(key >> 32) & (heads_.size() - 1)];
  }

  template <class Accept>
  bool claim_in(const Cell& cell, const Accept& accept) {
    size_t tried = 0;
    for (Id* link = &head(cell); *link != kNone && tried++ < kMostTried; link = &next_[*link]) {
      if (!accept(*link)) continue;
      *link = next_[*link];
      return true;
    }
    return false;
  }

  double reach_;
  double scale_;
  Ids heads_;
  Ids next_;
};

double square_distance(const dvec3& a, const dvec3& b) { return glm::dot(a - b, a - b); }

double shortest_edge(const Facet& facet) {
  const auto& [a, b, c] = facet.points;
  return std::sqrt(std::min({square_distance(a, b), square_distance(b, c), square_distance(c, a)}));
}

bool lie_together(const Facet& a, const Facet& b, double reach) {
  return std::ranges::all_of(a.points, [&](const dvec3& point) {
    return std::ranges::any_of(b.points,
                               [&](const dvec3& other) { return square_distance(point, other) <= reach * reach; });
  });
}

/// Where compression has moved vertices, triangles this thin can take each other's partners.
void add_slivers(const Sides& sides, const Facets& facets, Facets& slivers) {
  const Piece loosest{.slack = std::max(sides.before.widest_slack, sides.after.widest_slack)};
  if (loosest.slack == 0) return;
  const double limit = 4 * tolerance_between(loosest, {});
  std::ranges::copy_if(facets, std::back_inserter(slivers),
                       [&](const Facet& facet) { return shortest_edge(facet) < limit; });
}

/// Takes out each facet that passes the test with one of `others`, which any number may share.
template <class Test>
Facets take_beside(Facets& facets, const Facets& others, double reach, const Test& test) {
  Facets taken;
  if (facets.empty() || others.empty()) return taken;
  FacetGrid grid(others, reach);
  std::erase_if(facets, [&](const Facet& facet) {
    bool is_found = false;
    grid.claim(facet.centre(), [&](Id other) {
      is_found = is_found || test(facet, others[other]);
      return false;
    });
    if (is_found) taken.push_back(facet);
    return is_found;
  });
  return taken;
}

/// Pairs facets in passes, each on what the last left over.
class Matcher {
 public:
  Matcher(const Sides& sides, Matching& result) : sides_(sides), judge_(sides), result_(result) {}

  /// Takes pairs in which nothing differs: the closest first, so that small triangles do not swap partners.
  void take_equal(Facets& before, Facets& after) {
    if (before.empty() || after.empty()) return;
    const double widest = widest_tolerance(before, after);
    double size = 0;
    const size_t step = before.size() / 16 + 1;
    for (size_t i = 0; i < before.size(); i += step)
      size += glm::distance(before[i].points[0], before[i].centre()) / 16;
    for (double reach = std::clamp(0.01 * size, 1e-4 * widest, widest);; reach = std::min(8 * reach, widest)) {
      pass(before, after, reach, false);
      if (!(reach < widest) || before.empty() || after.empty()) break;
    }
  }

  /// Among triangles that coincide, one can take a partner that only another could have had. So as many as are left
  /// on both sides, though each has an equal among all of the other side, are taken too.
  void take_robbed(Facets& before, Facets& after, const Facets& all_before, const Facets& all_after) {
    const double reach = widest_tolerance(all_before, all_after);
    Facets robbed_before = take_beside(before, all_after, reach,
                                       [&](const Facet& a, const Facet& b) { return try_pair(a, b, reach, false); });
    Facets robbed_after = take_beside(after, all_before, reach,
                                      [&](const Facet& a, const Facet& b) { return try_pair(b, a, reach, false); });
    const auto even = static_cast<ptrdiff_t>(std::min(robbed_before.size(), robbed_after.size()));
    before.insert(before.end(), robbed_before.begin() + even, robbed_before.end());
    after.insert(after.end(), robbed_after.begin() + even, robbed_after.end());
  }

  /// Takes the pairs that lie in the same place, and records how they differ. What is left is missing or added.
  void take_rest(Facets& before, Facets& after, const std::array<Facets, 2>& slivers) {
    const double widest = widest_tolerance(before, after);
    std::erase_if(before, [&](const Facet& facet) { return is_degenerate(sides_.before, facet, sides_.after); });
    std::erase_if(after, [&](const Facet& facet) { return is_degenerate(sides_.after, facet, sides_.before); });
    if (!before.empty() && !after.empty()) {
      for (const double share : {1e-3, 3e-2, 1.0}) pass(before, after, share * widest, true);
    }
    const double reach = std::max(widest_tolerance(before, slivers[1]), widest_tolerance(slivers[0], after));
    const auto is_there = [&](const Facet& a, const Facet& b) { return lie_together(a, b, reach); };
    take_beside(before, slivers[1], reach, is_there);
    take_beside(after, slivers[0], reach, is_there);
    for (const Facet& facet : before) {
      const dvec3 at = facet.centre();
      note(facet.piece, "missing", [&] {
        return text("triangles are gone or have moved, the first at ({:.3f}, {:.3f}, {:.3f})", at.x, at.y, at.z);
      });
    }
    for (const Facet& facet : after) {
      const size_t order = sides_.before.pieces.size() + facet.piece;
      if (result_.findings.count_another(order, "added")) continue;
      const dvec3 at = facet.centre();
      result_.findings.add(
          order, "added", sides_.after.name(sides_.after.pieces[facet.piece]),
          text("triangles are new or have moved, the first at ({:.3f}, {:.3f}, {:.3f})", at.x, at.y, at.z), 1);
    }
  }

  void note_drift() {
    for (const auto& [piece, detail] : judge_.drifting())
      result_.findings.add(piece, "material", sides_.before.name(sides_.before.pieces[piece]), detail);
  }

 private:
  template <class Detail>
  void note(Id piece, const char* kind, const Detail& detail) {
    if (!result_.findings.count_another(piece, kind))
      result_.findings.add(piece, kind, sides_.before.name(sides_.before.pieces[piece]), detail(), 1);
  }

  /// It covers no pixel, and codecs are free to drop it.
  static bool is_degenerate(const Model& model, const Facet& facet, const Model& other) {
    const Piece& piece = model.pieces[facet.piece];
    return piece.source->corner_count == 3 &&
           !(shortest_edge(facet) > piece.rounding + 2 * std::max(piece.slack, other.widest_slack));
  }

  double widest_tolerance(const Facets& before, const Facets& after) const {
    const auto loosest = [](const Model& model, const Facets& facets) {
      Piece piece{};
      Id last = kNone;
      for (const Facet& facet : facets) {
        if (std::exchange(last, facet.piece) == facet.piece) continue;
        piece.slack = std::max(piece.slack, model.pieces[last].slack);
        piece.rounding = std::max(piece.rounding, model.pieces[last].rounding);
      }
      return piece;
    };
    return tolerance_between(loosest(sides_.before, before), loosest(sides_.after, after));
  }

  void add_witnesses(const Facet& before, const Facet& after) {
    const Piece& a = sides_.before.pieces[before.piece];
    const Piece& b = sides_.after.pieces[after.piece];
    if ((!a.moves && !b.moves) || sides_.before.document.animations.empty()) return;
    if (a.source->corner_count == 3 && is_degenerate(sides_.before, before, sides_.after)) return;
    for (size_t k = 0; k < 3; ++k) {
      // A few vertices pin a rigid piece down; one that deforms needs them all.
      const Hash vertex = a.deforms || b.deforms ? hash_of(before.vertices[k], after.vertices[k])
                                                 : hash_of(before.vertices[k]) % kWitnessesOfARigidPiece;
      if (!witnessed_.add(hash_of(before.piece, after.piece, vertex)).is_new) continue;
      result_.witnesses.push_back({before.piece, before.vertices[k], after.piece, after.vertices[k]});
    }
  }

  bool try_pair(const Facet& before, const Facet& after, double reach, bool takes_unequal) {
    const Piece& a = sides_.before.pieces[before.piece];
    const Piece& b = sides_.after.pieces[after.piece];
    if (a.source->corner_count != b.source->corner_count) return false;
    const double limit = std::min(reach, tolerance_between(a, b));
    for (size_t turn = 0; turn < (takes_unequal ? 6 : 3); ++turn) {
      if (!(square_distance(before.points[0], after.points[turn % 3]) <= limit * limit)) continue;
      const Facet turned = after.turned(turn);
      if (!(std::max(square_distance(before.points[1], turned.points[1]),
                     square_distance(before.points[2], turned.points[2])) <= limit * limit))
        continue;
      const std::optional<Mismatch> mismatch = judge_.compare(before, turned, turn >= 3);
      if (mismatch && !takes_unequal) continue;
      if (mismatch) note(before.piece, mismatch->kind, [&] { return mismatch->detail; });
      add_witnesses(before, turned);
      return true;
    }
    return false;
  }

  void pass(Facets& before, Facets& after, double reach, bool takes_unequal) {
    FacetGrid grid(after, reach);
    std::erase_if(before, [&](const Facet& facet) {
      return grid.claim(facet.centre(), [&](Id other) {
        const bool is_taken = try_pair(facet, after[other], reach, takes_unequal);
        if (is_taken) after[other].piece = kNone;
        return is_taken;
      });
    });
    std::erase_if(after, [](const Facet& facet) { return facet.piece == kNone; });
  }

  const Sides& sides_;
  FacetJudge judge_;
  Matching& result_;
  Numbering witnessed_;
};

std::vector<Hash> name_keys(const Model& model) {
  std::vector<Hash> keys(model.pieces.size());
  parallel_for(keys.size(), 256, [&](size_t i) { keys[i] = hash_of(model.name(model.pieces[i])); });
  return keys;
}

}  // namespace

Matching match_triangles(const Sides& sides) {
  // Pieces of one name nearly always match each other, in a job small enough to stay in the cache.
  std::vector<Hash> keys = name_keys(sides.before);
  const auto first_after = static_cast<Id>(keys.size());
  extend(keys, name_keys(sides.after));
  const std::vector<Ids> objects = group_by(all_ids(keys.size()), [&](Id piece) { return keys[piece]; });

  struct Chunk {
    Matching matching;
    Facets before;
    Facets after;
    std::array<Facets, 2> slivers;  ///< of each side
  };
  const size_t per_chunk = objects.size() / 256 + 1;
  std::vector<Chunk> chunks((objects.size() + per_chunk - 1) / per_chunk);
  parallel_for(chunks.size(), 1, [&](size_t i) {
    Chunk& chunk = chunks[i];
    Matcher matcher(sides, chunk.matching);
    Facets before;
    Facets after;
    for (size_t object = i * per_chunk; object < std::min(objects.size(), (i + 1) * per_chunk); ++object) {
      const auto list = [&](Facets& first, Facets& second) {
        first.clear();
        second.clear();
        for (const Id piece : objects[object]) {
          if (piece < first_after) add_facets(sides.before, piece, first);
          if (piece >= first_after) add_facets(sides.after, piece - first_after, second);
        }
      };
      list(before, after);
      chunk.matching.triangles += before.size();
      add_slivers(sides, before, chunk.slivers[0]);
      add_slivers(sides, after, chunk.slivers[1]);
      matcher.take_equal(before, after);
      if (!before.empty() && !after.empty()) {
        std::array<Facets, 2> all;
        list(all[0], all[1]);
        matcher.take_robbed(before, after, all[0], all[1]);
      }
      extend(chunk.before, before);
      extend(chunk.after, after);
    }
    matcher.note_drift();
  });

  Chunk all;
  for (Chunk& chunk : chunks) {
    all.matching.findings.take(std::move(chunk.matching.findings));
    all.matching.triangles += chunk.matching.triangles;
    extend(all.matching.witnesses, std::move(chunk.matching.witnesses));
    extend(all.before, std::move(chunk.before));
    extend(all.after, std::move(chunk.after));
    for (const size_t side : {0, 1}) extend(all.slivers[side], std::move(chunk.slivers[side]));
  }
  Matcher matcher(sides, all.matching);
  matcher.take_equal(all.before, all.after);
  matcher.take_rest(all.before, all.after, all.slivers);
  matcher.note_drift();
  return std::move(all.matching);
}

}  // namespace muster::check
