#pragma once

// The order of drawing: which of the faces that coincide shows, and whether blended layers can still be sorted.

#include "scene/coincidence.hpp"
#include "verifier/matching.hpp"

namespace muster::verifier {

class OrderCheck {
 public:
  /// `slack` is how far compression may have moved a vertex of AFTER.
  OrderCheck(const gltf::Document& before, const scene::Survey& survey, const gltf::Document& after, bool is_tile,
             double slack);

  /// The triangles of one scene whose partners `compare` needs.
  Partners ask(const Model& before) const;
  void compare(const Sides& sides, const Partners& partners, Findings& findings) const;

 private:
  void find_layers();
  Id piece_of(const Model& model, const scene::Face& face) const;
  /// The piece that no longer shows, and the one that hides it.
  std::optional<std::pair<Id, Id>> compare_stack(const Sides& sides, const Partners& partners,
                                                 const scene::Stack& stack) const;

  const gltf::Document& before_;
  const scene::Survey& survey_;
  std::vector<scene::Stack> stacks_;
  std::vector<std::array<scene::Face, 2>> layers_;  ///< of blended draws whose order shows
  std::array<std::vector<Ids>, 2> ranks_;           ///< by side, node and primitive
};

}  // namespace muster::verifier
