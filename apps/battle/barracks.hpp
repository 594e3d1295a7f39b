#pragma once

// The characters of a scenario, by type.

#include <deque>

#include "battle/war.hpp"
#include "muster/bake.hpp"

namespace muster::battle {

class Barracks {
 public:
  /// `model` replaces both armies' soldiers, unless it is empty. Scenery comes after the soldiers, as in effects.hpp.
  Barracks(Scenario scenario, const std::string& model, bool has_scenery);

  bool is_ready() const { return bakers_.empty(); }
  /// Bakes for about this long. Until a type is baked, its units are refused.
  void advance(double milliseconds);
  /// Bakes the rest, on every thread.
  void finish();

  std::vector<Character> characters;
  std::vector<crowd::Type> types;
  std::array<Moves, 2> moves;

 private:
  void enlist(Character character);
  void enlist_model(Character character);
  void take(Baker baker);

  std::deque<Baker> bakers_;
  bool awaits_model_ = false;
};

}  // namespace muster::battle
