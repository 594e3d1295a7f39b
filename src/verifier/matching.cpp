#include "verifier/matching.hpp"

#include <algorithm>
#include <map>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "verifier/pairing.hpp"

namespace muster::verifier {
namespace {

constexpr size_t kWitnessesOfARigidPiece = 48;
// In tolerances: the side of a square that shows.
constexpr double kVisibleSide = 8;

/// Turns pairings into findings and witnesses. One for each thread.
class Matcher {
 public:
  Matcher(const Sides& sides, Partners& partners, Matching& result)
      : sides_(sides), judge_(sides), pairing_(sides, judge_), partners_(partners), result_(result) {}

  /// Pairs the pieces of one object among themselves. If that leaves any triangle that matters, all go to `rest`.
  void match_object(const std::array<Ids, 2>& pieces, std::array<Facets, 2>& rest) {
    for (const size_t side : {kBefore, kAfter}) {
      pairing_.facets[side].clear();
      for (const Id piece : pieces[side]) add_facets(sides_.model(side), piece, pairing_.facets[side]);
    }
    result_.triangles += pairing_.facets[kBefore].size();
    pairing_.pair_equal();
    const std::array left = {pairing_.unpaired(kBefore), pairing_.unpaired(kAfter)};
    if (sides_.allowances.surface) {
      SurfaceMatch match = match_surfaces(sides_, judge_, pairing_.facets,
                                          {with_area(kBefore, left[kBefore]), with_area(kAfter, left[kAfter])});
      for (size_t side = 0; !match.faults.empty() && side < 2; ++side) extend(rest[side], pairing_.facets[side]);
      if (match.faults.empty()) record(std::move(match));
      return;
    }
    const auto is_done = [&](size_t side) {
      return std::ranges::all_of(left[side], [&](Id facet) { return pairing_.is_collapsed(side, facet); });
    };
    if (!is_done(kBefore) || !is_done(kAfter)) {
      for (const size_t side : {kBefore, kAfter}) extend(rest[side], pairing_.facets[side]);
      return;
    }
    record_pairs();
    for (const size_t side : {kBefore, kAfter}) {
      for (const Id facet : left[side]) rest[side].push_back(pairing_.facets[side][facet]);
    }
  }

  /// Pairs facets across objects, and reports those that differ, are missing or were added.
  void match_rest(std::array<Facets, 2> rest) {
    pairing_.facets = std::move(rest);
    pairing_.pair_equal();
    if (sides_.allowances.surface) {
      record(match_surfaces(
          sides_, judge_, pairing_.facets,
          {with_area(kBefore, pairing_.unpaired(kBefore)), with_area(kAfter, pairing_.unpaired(kAfter))}));
      return;
    }
    const std::array left = {find_unexcused(kBefore), find_unexcused(kAfter)};
    pairing_.pair_by_place(left);
    record_pairs();
    for (const Id id : left[kBefore]) {
      const Facet& facet = pairing_.facets[kBefore][id];
      if (pairing_.partner_of(id) == kNone) {
        note_missing(facet);
      } else if (const auto mismatch = judge_.compare(facet, partner_of(id), pairing_.turn_of(id) >= 3)) {
        note(facet.piece, mismatch->kind, [&] { return mismatch->detail; });
      }
    }
    for (const Id id : pairing_.unpaired(kAfter)) {
      if (std::ranges::binary_search(left[kAfter], id)) note_added(pairing_.facets[kAfter][id]);
    }
  }

  void note_drift() {
    for (const auto& [piece, detail] : judge_.drifting())
      result_.findings.add(piece, "material", sides_.before.name(sides_.before.pieces[piece]), detail);
  }

 private:
  static std::string place_of(const Facet& facet) {
    const dvec3 at = facet.centre();
    return text(", the first at ({:.3f}, {:.3f}, {:.3f})", at.x, at.y, at.z);
  }

  template <class Detail>
  void note(Id piece, const char* kind, const Detail& detail) {
    if (!result_.findings.count_another(piece, kind))
      result_.findings.add(piece, kind, sides_.before.name(sides_.before.pieces[piece]), detail(), 1);
  }

  void note_missing(const Facet& facet) {
    note(facet.piece, "missing", [&] { return "triangles are gone or have moved" + place_of(facet); });
  }

  void note_added(const Facet& facet) {
    const size_t order = sides_.before.pieces.size() + facet.piece;
    if (result_.findings.count_another(order, "added")) return;
    result_.findings.add(order, "added", sides_.after.name(sides_.after.pieces[facet.piece]),
                         "triangles are new or have moved" + place_of(facet), 1);
  }

  /// Less the triangles that have two corners in one place.
  Ids with_area(size_t side, const Ids& facets) const {
    return ids_where(facets, [&](Id id) {
      const auto& [a, b, c] = pairing_.facets[side][id].points;
      return sides_.model(side).pieces[pairing_.facets[side][id].piece].source->corner_count < 3 ||
             (a != b && b != c && c != a);
    });
  }

  void record(SurfaceMatch match) {
    record_pairs();
    for (const auto& [before, after] : match.covers)
      partners_.offer(pairing_.facets[kBefore][before], pairing_.facets[kAfter][after]);
    extend(result_.witnesses, std::move(match.witnesses));
    for (const auto& [side, id, mismatch] : match.faults) {
      const Facet& facet = pairing_.facets[side][id];
      if (side == kAfter) {
        note_added(facet);
      } else if (mismatch.detail.empty()) {
        note_missing(facet);
      } else {
        note(facet.piece, mismatch.kind, [&] { return mismatch.detail; });
      }
    }
  }

  Facet partner_of(Id before) const {
    return pairing_.facets[kAfter][pairing_.partner_of(before)].turned(pairing_.turn_of(before));
  }

  /// The unpaired facets, less the collapsed ones. Those count too where they are most of a piece's area.
  Ids find_unexcused(size_t side) const {
    const Model& model = sides_.model(side);
    const Facets& facets = pairing_.facets[side];
    Ids left = pairing_.unpaired(side);
    std::map<Id, double> lost;
    for (const Id facet : left) lost[facets[facet].piece] += facets[facet].area();
    std::erase_if(lost, [&](const std::pair<const Id, double>& entry) {
      const auto& [piece, area] = entry;
      const double length =
          kVisibleSide * tolerance_between(model.pieces[piece], {.slack = sides_.model(1 - side).widest_slack});
      if (!(area > length * length)) return true;
      Facets all;
      add_facets(model, piece, all);
      double whole = 0;
      for (const Facet& facet : all) whole += facet.area();
      return 2 * area < whole;
    });
    std::erase_if(left,
                  [&](Id facet) { return pairing_.is_collapsed(side, facet) && !lost.contains(facets[facet].piece); });
    return left;
  }

  void record_pairs() {
    const Facets& facets = pairing_.facets[kBefore];
    for (Id id = 0; id < facets.size(); ++id) {
      if (pairing_.partner_of(id) == kNone) continue;
      const Facet partner = partner_of(id);
      partners_.offer(facets[id], partner);
      const bool moves = sides_.before.pieces[facets[id].piece].moves || sides_.after.pieces[partner.piece].moves;
      if (moves && !sides_.before.document.animations.empty() && !pairing_.is_collapsed(kBefore, id))
        add_witnesses(facets[id], partner);
    }
  }

  void add_witnesses(const Facet& before, const Facet& after) {
    const bool deforms = sides_.before.pieces[before.piece].deforms || sides_.after.pieces[after.piece].deforms;
    for (size_t k = 0; k < 3; ++k) {
      // A few vertices pin a rigid piece down; one that deforms needs them all.
      const Hash vertex = deforms ? hash_of(before.vertices[k], after.vertices[k])
                                  : hash_of(before.vertices[k]) % kWitnessesOfARigidPiece;
      if (!witnessed_.add(hash_of(before.piece, after.piece, vertex)).is_new) continue;
      result_.witnesses.push_back(
          {before.piece, before.vertices[k], after.piece, {after.vertices[k], after.vertices[k], after.vertices[k]}});
    }
  }

  const Sides& sides_;
  FacetJudge judge_;
  Pairing pairing_;
  Partners& partners_;
  Matching& result_;
  Numbering witnessed_;
};

std::vector<Hash> name_keys(const Model& model) {
  std::vector<Hash> keys(model.pieces.size());
  parallel_for(keys.size(), 256, [&](size_t i) { keys[i] = hash_of(model.name(model.pieces[i])); });
  return keys;
}

}  // namespace

void Partners::ask_for(Id piece, Id triangle) {
  if (numbers_.add(hash_of(piece, triangle)).is_new) facets_.emplace_back();
  if (piece >= is_asked_.size()) is_asked_.resize(size_t{piece} + 1);
  is_asked_[piece] = true;
}

void Partners::offer(const Facet& before, const Facet& after) {
  if (before.piece >= is_asked_.size() || !is_asked_[before.piece]) return;
  if (const Id number = numbers_.find(hash_of(before.piece, before.triangle)); number != kNone) facets_[number] = after;
}

const Facet* Partners::of(Id piece, Id triangle) const {
  const Id number = numbers_.find(hash_of(piece, triangle));
  if (number == kNone) return nullptr;
  const std::optional<Facet>& facet = facets_[number];
  return facet ? &*facet : nullptr;
}

Matching match_triangles(const Sides& sides, Partners& partners) {
  // Pieces of one name nearly always match each other, in a job small enough to stay in the cache.
  std::vector<Hash> keys = name_keys(sides.before);
  const auto first_after = static_cast<Id>(keys.size());
  extend(keys, name_keys(sides.after));
  const std::vector<Ids> objects = group_by(all_ids(keys.size()), [&](Id piece) { return keys[piece]; });

  struct Chunk {
    Matching matching;
    std::array<Facets, 2> rest;
  };
  const size_t per_chunk = objects.size() / 256 + 1;
  std::vector<Chunk> chunks((objects.size() + per_chunk - 1) / per_chunk);
  parallel_for(chunks.size(), 1, [&](size_t i) {
    Matcher matcher(sides, partners, chunks[i].matching);
    for (size_t object = i * per_chunk; object < std::min(objects.size(), (i + 1) * per_chunk); ++object) {
      std::array<Ids, 2> pieces;
      for (const Id piece : objects[object])
        pieces[piece < first_after ? kBefore : kAfter].push_back(piece < first_after ? piece : piece - first_after);
      matcher.match_object(pieces, chunks[i].rest);
    }
    matcher.note_drift();
  });

  Chunk all;
  for (Chunk& chunk : chunks) {
    all.matching.findings.take(std::move(chunk.matching.findings));
    all.matching.triangles += chunk.matching.triangles;
    extend(all.matching.witnesses, std::move(chunk.matching.witnesses));
    for (const size_t side : {kBefore, kAfter}) extend(all.rest[side], std::move(chunk.rest[side]));
  }
  Matcher matcher(sides, partners, all.matching);
  matcher.match_rest(std::move(all.rest));
  matcher.note_drift();
  return std::move(all.matching);
}

}  // namespace muster::verifier
