#include "battle/effects.hpp"

#include <algorithm>

namespace muster::battle {
namespace {

constexpr size_t kTrees = 700;
constexpr size_t kFramesBetweenShells = 14;
constexpr size_t kFramesBetweenSieges = 240;
constexpr size_t kFramesInRuins = 600;
constexpr float kBlastRadius = 3.5F;
constexpr float kGravity = 10;

}  // namespace

Effects::Effects(War& war, uint32_t seed) : war_(war), pool_(war.pool()), random_(seed) {
  const double side = war.half_side();
  for (size_t i = 0; i < kTrees; ++i) {
    const dvec3 at = random_.point({2, 0, 2}) - dvec3(1, 0, 1);
    const dvec3 edge = at / largest(glm::abs(at));
    spawn(kTree, edge * (side + 6 + std::pow(random_.between(0, 7), 2)), random_.between(0.8, 1.9));
  }
  for (const vec3& at : {vec3(24, 0, 13), vec3(52, 0, -16), vec3(-4, 0, 34), vec3(84, 0, 30)}) {
    if (const auto keep = spawn(kKeep, at, 1)) keeps_.push_back({keep->slot});
  }
}

std::optional<crowd::Handle> Effects::spawn(uint8_t type, const vec3& at, double scale) {
  crowd::Unit unit{{at.x, at.y, at.z}, type};
  unit.look.orientation.heading = static_cast<uint16_t>(random_.whole(0, UINT16_MAX));
  unit.look.playback.scale = crowd::scale_code(static_cast<float>(scale));
  return pool_.spawn(unit);
}

void Effects::explode(const vec3& at, const std::array<Moves, 2>& moves) {
  const auto add_puffs = [&](uint8_t type, int count, const dvec3& speed, double seconds, double size) {
    for (int i = 0; i < count; ++i) {
      const vec3 own = (random_.point({2, 1, 2}) - dvec3(1, -0.3, 1)) * speed;
      if (const auto puff = spawn(type, at, 0.3))
        flying_.push_back({*puff, own, static_cast<float>(seconds * random_.between(0.6, 1)),
                           static_cast<float>(size * random_.between(0.6, 1))});
    }
  };
  add_puffs(kFlame, 7, {3.5, 4.5, 3.5}, 0.8, 2.2);
  add_puffs(kSmoke, 7, {0.9, 3, 0.9}, 4, 2.8);
  war_.grid().in_radius(at.x, at.z, kBlastRadius, [&](const crowd::Neighbour& unit) {
    if (unit.type >= moves.size() || !war_.fell(unit.slot, moves[unit.type])) return true;
    const vec3 speed(2 * (unit.x - at.x), random_.between(4, 9), 2 * (unit.z - at.z));
    flying_.push_back({pool_.handle_of(unit.slot), speed, 2 * speed.y / kGravity});
    return true;
  });
}

bool Effects::fly(Flying& flying) {
  const uint32_t slot = flying.unit.slot;
  flying.age += kFrameSeconds;
  const float done = std::min(flying.age / flying.seconds, 1.0F);
  pool_.x[slot] += flying.speed.x * kFrameSeconds;
  pool_.z[slot] += flying.speed.z * kFrameSeconds;
  pool_.touch({slot, 1}, crowd::kX | crowd::kY | crowd::kZ | crowd::kOrientation | crowd::kPlayback | crowd::kPaint);
  if (flying.size == 0) {
    pool_.y[slot] = done * (1 - done) * flying.speed.y * flying.seconds;
    pool_.orientation[slot].pitch = static_cast<uint8_t>(-static_cast<int>(256 * done));
    pool_.playback[slot].phase = static_cast<uint16_t>(UINT16_MAX * done);
    return done < 1;
  }
  pool_.y[slot] += flying.speed.y * kFrameSeconds;
  pool_.playback[slot].scale = crowd::scale_code(flying.size * std::sqrt(done));
  pool_.paint[slot].fade =
      static_cast<uint8_t>(UINT8_MAX * (pool_.types()[slot] == kSmoke ? 0.3F + 0.7F * done : done * done));
  if (pool_.types()[slot] == kFlame) pool_.paint[slot].glow = static_cast<uint8_t>(12 * (1 - done) * (1 - done));
  return done < 1 || !pool_.despawn(flying.unit);
}

void Effects::step(const std::array<Moves, 2>& moves) {
  if (frame_ % kFramesBetweenShells == 0) {
    const double reach = std::min(war_.half_side(), 90.0F);
    explode({random_.between(-0.25, 1) * reach, 0.5, random_.between(-0.3, 0.3) * reach}, moves);
  }
  ++frame_;
  for (size_t i = 0; i < keeps_.size(); ++i) {
    Keep& keep = keeps_[i];
    const bool is_hit = frame_ % (kFramesBetweenSieges * keeps_.size()) == kFramesBetweenSieges * i + 40;
    if (!is_hit && (keep.hit_frame == 0 || frame_ != keep.hit_frame + kFramesInRuins)) continue;
    pool_.flags[keep.slot] = crowd::kAlive | (is_hit ? crowd::kOwnSkeleton : 0);
    pool_.touch({keep.slot, 1}, crowd::kFlags);
    keep.hit_frame = frame_;
    if (is_hit) explode({pool_.x[keep.slot], 4, pool_.z[keep.slot]}, moves);
  }
  std::erase_if(flying_, [&](Flying& flying) { return !fly(flying); });
}

float Effects::seconds_shattered(uint32_t slot) const {
  const auto keep = std::ranges::find(keeps_, slot, &Keep::slot);
  return keep == keeps_.end() ? 0 : static_cast<float>(frame_ - keep->hit_frame) * kFrameSeconds;
}

}  // namespace muster::battle
