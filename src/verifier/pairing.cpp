#include "verifier/pairing.hpp"

#include <algorithm>

#include "verifier/facet_grid.hpp"

namespace muster::verifier {
namespace {

using Step = FacetGrid::Step;

// A heap of coincident triangles would take quadratic time. Once the work is spent, each tries only a few others.
constexpr int64_t kWorkPerFacet = 512;
constexpr int64_t kLeastWork = 200'000'000;
constexpr int64_t kWorkOfAComparison = 16;
constexpr size_t kFewTried = 64;

double square_distance(const dvec3& a, const dvec3& b) { return glm::dot(a - b, a - b); }

double shortest_edge(const Facet& facet) {
  const auto& [a, b, c] = facet.points;
  return std::sqrt(std::min({square_distance(a, b), square_distance(b, c), square_distance(c, a)}));
}

}  // namespace

bool Pairing::is_collapsed(size_t side, Id facet) const {
  const Piece& piece = sides_.model(side).pieces[facets[side][facet].piece];
  return piece.source->corner_count == 3 &&
         !(shortest_edge(facets[side][facet]) >
           piece.rounding + 2 * std::max(piece.slack, sides_.model(1 - side).widest_slack));
}

Ids Pairing::unpaired(size_t side) const {
  Ids free;
  for (Id facet = 0; facet < partners_[side].size(); ++facet) {
    if (partners_[side][facet] == kNone) free.push_back(facet);
  }
  return free;
}

double Pairing::widest_tolerance() const {
  std::array<Piece, 2> loosest{};
  for (const size_t side : {kBefore, kAfter}) {
    Id last = kNone;
    for (const Facet& facet : facets[side]) {
      if (std::exchange(last, facet.piece) == facet.piece) continue;
      loosest[side].slack = std::max(loosest[side].slack, sides_.model(side).pieces[last].slack);
      loosest[side].rounding = std::max(loosest[side].rounding, sides_.model(side).pieces[last].rounding);
    }
  }
  return tolerance_between(loosest[kBefore], loosest[kAfter]);
}

std::optional<uint8_t> Pairing::find_turn(Id before, Id after, double reach, bool by_place) {
  --work_left_;
  const Facet& first = facets[kBefore][before];
  const Facet& second = facets[kAfter][after];
  const Piece& a = sides_.before.pieces[first.piece];
  const Piece& b = sides_.after.pieces[second.piece];
  if (a.source->corner_count != b.source->corner_count) return std::nullopt;
  const double limit = std::min(reach, tolerance_between(a, b));
  const uint8_t turns = by_place ? 6 : 3;
  for (uint8_t turn = 0; turn < turns; ++turn) {
    if (!(square_distance(first.points[0], second.points[turn % 3]) <= limit * limit)) continue;
    const Facet turned = second.turned(turn);
    if (!(std::max(square_distance(first.points[1], turned.points[1]),
                   square_distance(first.points[2], turned.points[2])) <= limit * limit))
      continue;
    work_left_ -= kWorkOfAComparison;
    if (by_place || (stay_together(sides_, first, turned) && !judge_.compare(first, turned, false))) return turn;
  }
  return std::nullopt;
}

void Pairing::link(Id before, Id after, uint8_t turn) {
  partners_[kBefore][before] = after;
  partners_[kAfter][after] = before;
  turns_[before] = turn;
}

void Pairing::pair_greedily(std::array<Ids, 2>& members, double reach, bool by_place) {
  if (members[kBefore].empty() || members[kAfter].empty()) return;
  FacetGrid grid(facets[kAfter], members[kAfter], reach, std::min(16 * reach, typical_size_));
  for (const Id before : members[kBefore]) {
    size_t tried = 0;
    grid.search(facets[kBefore][before].centre(), [&](Id after) {
      const std::optional<uint8_t> turn = find_turn(before, after, reach, by_place);
      if (turn) link(before, after, *turn);
      return turn ? Step::take : ++tried > kFewTried && work_left_ < 0 ? Step::stop : Step::next;
    });
  }
  for (const size_t side : {kBefore, kAfter})
    std::erase_if(members[side], [&](Id facet) { return partners_[side][facet] != kNone; });
}

/// Searches breadth first from each free facet of `side`. A path may also end by taking the partner of a collapsed one.
void Pairing::augment(size_t side, double reach) {
  const size_t other = 1 - side;
  const Ids roots = ids_where(unpaired(side), [&](Id facet) { return !is_collapsed(side, facet); });
  if (roots.empty() || facets[other].empty()) return;
  FacetGrid grid(facets[other], all_ids(facets[other].size()), reach, 0);
  // By facet of the other side. Those that a failed search reached lead nowhere later either, and stay marked.
  Ids reached_from(facets[other].size(), kNone);
  std::vector<uint8_t> turns(reached_from.size());
  for (const Id root : roots) {
    Ids reached;
    Id end = kNone;
    for (size_t next = 0; next <= reached.size() && end == kNone && work_left_ > 0; ++next) {
      const Id from = next == 0 ? root : partners_[other][reached[next - 1]];
      grid.search(facets[side][from].centre(), [&](Id to) {
        --work_left_;
        if (reached_from[to] != kNone) return Step::next;
        const auto turn = side == kBefore ? find_turn(from, to, reach, false) : find_turn(to, from, reach, false);
        if (!turn) return Step::next;
        reached_from[to] = from;
        turns[to] = *turn;
        reached.push_back(to);
        if (partners_[other][to] == kNone || is_collapsed(side, partners_[other][to])) end = to;
        return end == kNone ? Step::next : Step::stop;
      });
    }
    if (end == kNone) continue;
    if (partners_[other][end] != kNone) partners_[side][partners_[other][end]] = kNone;
    for (Id to = end; to != kNone;) {
      const Id from = reached_from[to];
      const Id earlier = partners_[side][from];
      link(side == kBefore ? from : to, side == kBefore ? to : from, turns[to]);
      to = earlier;
    }
    for (const Id to : reached) reached_from[to] = kNone;
  }
}

void Pairing::pair_equal() {
  const Facets& before = facets[kBefore];
  for (const size_t side : {kBefore, kAfter}) partners_[side].assign(facets[side].size(), kNone);
  turns_.resize(before.size());
  work_left_ = kLeastWork + kWorkPerFacet * std::ssize(before);
  if (before.empty() || facets[kAfter].empty()) return;
  std::vector<double> sizes;
  for (size_t i = 0; i < before.size(); i += before.size() / 16 + 1)
    sizes.push_back(glm::distance(before[i].points[0], before[i].centre()));
  std::erase_if(sizes, [](double size) { return !std::isfinite(size); });
  std::ranges::sort(sizes);
  typical_size_ = sizes.empty() ? 0 : sizes[sizes.size() / 2];

  // The closest first, so that small triangles do not swap partners.
  // Where surfaces are compared too, those take over from pairs that are hard to find.
  const double widest =
      sides_.allowances.surface
          ? std::min(widest_tolerance(), std::max({typical_size_ / 4, 1.5 * sides_.after.widest_slack, 1e-6}))
          : widest_tolerance();
  std::array members = {all_ids(before.size()), all_ids(facets[kAfter].size())};
  for (double reach = std::clamp(0.01 * typical_size_, 1e-4 * widest, widest);; reach = std::min(4 * reach, widest)) {
    pair_greedily(members, reach, false);
    if (!(reach < widest)) break;
  }
  if (!sides_.allowances.surface && (!members[kBefore].empty() || !members[kAfter].empty())) {
    for (const size_t side : {kBefore, kAfter}) augment(side, widest);
  }
}

void Pairing::pair_by_place(std::array<Ids, 2> members) {
  const double widest = widest_tolerance();
  for (const double share : {1e-3, 3e-2, 1.0}) pair_greedily(members, share * widest, true);
}

}  // namespace muster::verifier
