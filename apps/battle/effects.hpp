#pragma once

// What makes the war worth watching: woods, keeps, and posed_parts that throw soldiers and leave smoke. All are units.

#include "battle/war.hpp"
#include "samples/builder.hpp"

namespace muster::battle {

enum SceneryType : uint8_t { kTree = 2, kSmoke, kFlame, kKeep };

class Effects {
 public:
  /// The slots that they take in the war's pool, at most.
  static constexpr size_t kRoom = 2000;

  Effects(War& war, uint32_t seed);

  /// Call it after the war's own step, whose grid it searches.
  void step(const std::array<Moves, 2>& moves);

  /// How long ago a keep was hit. While it lies in pieces, it has its own skeleton.
  float seconds_shattered(uint32_t slot) const;

 private:
  struct Flying {
    crowd::Handle unit;
    vec3 speed;
    float seconds;
    float size = 0;  ///< at its end; 0 for a soldier
    float age = 0;
  };
  struct Keep {
    uint32_t slot;
    size_t hit_frame = 0;
  };

  std::optional<crowd::Handle> spawn(uint8_t type, const vec3& at, double scale);
  void explode(const vec3& at, const std::array<Moves, 2>& moves);
  /// Returns whether it flies on.
  bool fly(Flying& flying);

  War& war_;
  crowd::Pool& pool_;
  samples::Random random_;
  std::vector<Flying> flying_;
  std::vector<Keep> keeps_;
  size_t frame_ = 0;
};

}  // namespace muster::battle
