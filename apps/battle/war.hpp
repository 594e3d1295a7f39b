#pragma once

// Two armies that walk, seek, fight and die, on the crowd library.

#include <atomic>

#include "muster/crowd.hpp"

namespace muster::battle {

enum class Scenario : uint8_t {
  armies,  ///< two blocks that march at each other
  field,   ///< both armies scattered over a square kilometre, with every unit moving
  rts,     ///< see rts.hpp; its units hold their ground
};

inline constexpr float kFrameSeconds = 1.0F / 60;
/// Of the picture, from its top to its bottom.
inline constexpr float kViewAngle = 0.8F;

struct Viewpoint {
  crowd::Point eye;
  crowd::Point target;
};

enum Action : uint8_t { kWalk, kAttack, kDie, kActions };

struct Moves {
  std::array<uint8_t, kActions> clips{};
  std::array<float, kActions> seconds{1, 1, 1};
};

struct StepTimes {
  double grid = 0;
  double think = 0;
  double move = 0;
};

/// An army is a unit type: 0 or 1. The same seed gives the same war on any number of threads.
class War {
 public:
  /// The pool has room for at least the units.
  War(Scenario scenario, size_t units, size_t capacity, uint32_t seed);

  StepTimes step(const std::array<Moves, 2>& moves, crowd::Jobs& jobs = crowd::Jobs::standard());

  /// Stops a soldier on the first frame of its fall. False if it has fallen already.
  bool fell(size_t slot, const Moves& moves);

  crowd::Pool& pool() { return pool_; }
  const crowd::Grid& grid() const { return grid_; }
  /// They have the first slots.
  size_t soldiers() const { return soldiers_; }
  float half_side() const { return half_side_; }
  Viewpoint viewpoint() const;
  float marker_distance() const { return scenario_ == Scenario::rts ? 400 : 60; }
  /// For lists that nothing draws.
  crowd::View view() const;
  uint64_t deaths() const { return deaths_; }

 private:
  void think(size_t slot, const Moves& moves, std::atomic<uint64_t>& deaths);
  void lie(size_t slot);
  void act(size_t slot, Action action, const Moves& moves, float toward_x, float toward_z, float speed);
  void move(size_t begin, size_t end);

  Scenario scenario_;
  size_t soldiers_;
  float half_side_;
  crowd::Pool pool_;
  crowd::Grid grid_;
  crowd::Column<float> step_x_;
  crowd::Column<float> step_z_;
  crowd::Column<uint16_t> phase_steps_;
  size_t frame_ = 0;
  uint64_t deaths_ = 0;
};

}  // namespace muster::battle
