#pragma once

// A maximum bipartite matching of triangles: greedy first, then along augmenting paths (Berge, 1957).

#include "verifier/facets.hpp"

namespace muster::verifier {

class Pairing {
 public:
  Pairing(const Sides& sides, FacetJudge& judge) : sides_(sides), judge_(judge) {}

  /// Pairs facets in which nothing differs. If all but the collapsed ones can have a partner, they get one.
  void pair_equal();
  /// Pairs free facets that merely lie in the same place. `members` lists those to try, by side.
  void pair_by_place(std::array<Ids, 2> members);

  /// It covers no pixel, or has an edge that compression can close, so a codec is free to drop it.
  bool is_collapsed(size_t side, Id facet) const;
  Ids unpaired(size_t side) const;
  Id partner_of(Id before) const { return partners_[kBefore][before]; }
  /// See Facet::turned.
  size_t turn_of(Id before) const { return turns_[before]; }

  std::array<Facets, 2> facets;

 private:
  double widest_tolerance() const;
  std::optional<uint8_t> find_turn(Id before, Id after, double reach, bool by_place);
  void link(Id before, Id after, uint8_t turn);
  void pair_greedily(std::array<Ids, 2>& members, double reach, bool by_place);
  void augment(size_t side, double reach);

  const Sides& sides_;
  FacetJudge& judge_;
  std::array<Ids, 2> partners_;
  std::vector<uint8_t> turns_;
  double typical_size_ = 0;
  int64_t work_left_ = 0;
};

}  // namespace muster::verifier
