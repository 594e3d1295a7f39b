#include "battle/rts.hpp"

#include "battle/war.hpp"
#include "samples/soldier.hpp"

namespace muster::battle {
namespace {

constexpr size_t kPlayers = 8;
constexpr size_t kKinds = kRtsTypes / kPlayers;
constexpr size_t kNearUnits = 54;
constexpr size_t kRings = 382;
constexpr size_t kBars = 1700;

/// The near units are one melee, and the far ones a block for each player.
vec2 place_of(size_t unit, size_t player) {
  const auto in_rows = [](size_t i, size_t columns) { return vec2(i % columns, (i - i % columns) / columns); };
  if (unit < kNearUnits) return vec2(-20, 36) + in_rows(unit, 14) * vec2(3, 3.4);
  const vec2 block = vec2(-78, 118) + in_rows(player, 4) * vec2(40, 66);
  return block + in_rows((unit - kNearUnits) / kPlayers, 14) * vec2(2.6, 5);
}

}  // namespace

samples::Builder rts_soldier(size_t type) {
  static constexpr std::array<vec3, kPlayers> kCoats = {{{0.6, 0.05, 0.04},
                                                         {0.05, 0.15, 0.6},
                                                         {0.75, 0.6, 0.05},
                                                         {0.3, 0.05, 0.5},
                                                         {0.03, 0.5, 0.5},
                                                         {0.8, 0.25, 0.03},
                                                         {0.75, 0.75, 0.75},
                                                         {0.8, 0.2, 0.45}}};
  const size_t kind = type % kKinds;
  return samples::soldier({kCoats[type / kKinds], 1}, kind == 1,
                          {0.85F + 0.02F * static_cast<float>(type), kind != 0, kind == 2});
}

void deploy_rts(crowd::Pool& pool, uint32_t seed) {
  samples::Random random(seed);
  size_t rings = 0;
  for (size_t i = 0; i < kRtsUnits; ++i) {
    const size_t player = i % kPlayers;
    const vec2 at = place_of(i, player) + vec2(random.point(dvec3(0.9)));
    crowd::Unit unit{{at.x, 0, at.y}, static_cast<uint8_t>(player * kKinds + i / kPlayers % kKinds), crowd::kShowsBar};
    unit.look.orientation.heading = static_cast<uint16_t>(i < kNearUnits ? random.whole(0, UINT16_MAX) : 0x8000);
    unit.look.playback = {static_cast<uint16_t>(random.whole(0, UINT16_MAX)), i < kNearUnits ? kAttack : kWalk};
    unit.health = static_cast<uint8_t>(random.whole(40, 255));
    unit.shield = static_cast<uint8_t>(i < kBars - kRtsUnits ? random.whole(40, 255) : 0);
    unit.rank = static_cast<uint8_t>(random.chance(0.15) ? random.whole(1, 3) : 0);
    if (player < 3 && rings++ < kRings) unit.flags |= crowd::kSelected;
    pool.spawn(unit);
  }
}

}  // namespace muster::battle
