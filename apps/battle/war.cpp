#include "battle/war.hpp"

#include <cmath>
#include <glm/ext/matrix_clip_space.hpp>
#include <glm/ext/matrix_transform.hpp>
#include <numbers>

#include "base/stopwatch.hpp"
#include "battle/rts.hpp"

namespace muster::battle {
namespace {

constexpr size_t kFramesBetweenThoughts = 30;
constexpr size_t kUnitsInATask = 16384;
constexpr float kSight = 8;
constexpr float kReach = 1.3F;
constexpr float kWalkSpeed = 1.5F;
constexpr float kShuffleSpeed = 0.1F;
constexpr float kFallenSpeed = 1e-3F;  // enough to keep a heading
constexpr uint8_t kThoughtsAsACorpse = 24;
constexpr int kMostLookedAt = 16;
constexpr float kTurn = 2 * std::numbers::pi_v<float>;

constexpr uint8_t kFallen = crowd::kFirstUserFlag;

size_t tasks_for(size_t count, size_t each) { return (count + each - 1) / each; }

}  // namespace

War::War(Scenario scenario, size_t units, size_t capacity, uint32_t seed)
    : scenario_(scenario),
      soldiers_(scenario == Scenario::rts ? kRtsUnits : units),
      half_side_(scenario == Scenario::armies ? 5 + std::sqrt(static_cast<float>(units)) : 500),
      pool_(std::max(capacity, soldiers_)),
      grid_(pool_),
      step_x_(soldiers_),
      step_z_(soldiers_),
      phase_steps_(soldiers_) {
  if (scenario == Scenario::rts) {
    deploy_rts(pool_, seed);
    return;
  }
  samples::Random random(seed);
  for (size_t i = 0; i < units; ++i) {
    const uint8_t army = i < units / 2 ? 0 : 1;
    const vec3 at = random.point({2, 0, 2}) - 1.0;
    const float behind_the_front = 2 + (half_side_ - 2) * (at.z + 1) / 2;
    const float z = scenario == Scenario::field ? half_side_ * at.z : army == 0 ? -behind_the_front : behind_the_front;
    crowd::Unit unit{{half_side_ * at.x, 0, z}, army};
    unit.rank = static_cast<uint8_t>(i % 8 == 0 ? i / 8 % 3 + 1 : 0);
    unit.look.playback = {static_cast<uint16_t>(random.whole(0, UINT16_MAX)), 0,
                          crowd::scale_code(static_cast<float>(random.between(0.92, 1.08)))};
    pool_.spawn(unit);
    const double heading = scenario == Scenario::field ? random.between(0, kTurn) : army * std::numbers::pi;
    act(i, kWalk, {}, static_cast<float>(std::sin(heading)), static_cast<float>(std::cos(heading)), kWalkSpeed);
  }
}

Viewpoint War::viewpoint() const {
  if (scenario_ == Scenario::field) return {{0, 30, -380}, {0, 0, -260}};
  if (scenario_ == Scenario::rts) return {{0, 42, 0}, {0, 0, 74}};
  return {{-24, 13, -17}, {14, 0, 1}};
}

crowd::View War::view() const {
  const auto [eye, target] = viewpoint();
  crowd::View view{
      .eye = eye, .focal_pixels = 900 / (2 * std::tan(kViewAngle / 2)), .marker_distance = marker_distance()};
  if (scenario_ == Scenario::field) {
    // Everything but what is well behind the camera.
    view.frustum[0] = {{0, 0, 1}, -view.eye.z};
    return view;
  }
  const glm::mat4 camera = glm::lookAt(std::bit_cast<vec3>(view.eye), std::bit_cast<vec3>(target), vec3(0, 1, 0));
  view.frustum = crowd::frustum_of(
      std::bit_cast<std::array<float, 16>>(glm::perspectiveZO(kViewAngle, 16.0F / 9, 0.5F, 20000.0F) * camera));
  return view;
}

void War::act(size_t slot, Action action, const Moves& moves, float toward_x, float toward_z, float speed) {
  const float length = std::max(std::sqrt(toward_x * toward_x + toward_z * toward_z), 1e-6F);
  step_x_[slot] = toward_x / length * speed * kFrameSeconds;
  step_z_[slot] = toward_z / length * speed * kFrameSeconds;
  pool_.orientation[slot].heading =
      static_cast<uint16_t>(static_cast<int>(std::atan2(toward_x, toward_z) / kTurn * 0x10000));
  pool_.playback[slot].clip = moves.clips[action];
  // A fall takes two thoughts, so that it can be stopped on its last frame.
  const float seconds =
      action == kDie ? 2 * kFramesBetweenThoughts * kFrameSeconds : std::max(moves.seconds[action], 0.1F);
  phase_steps_[slot] = static_cast<uint16_t>(UINT16_MAX * kFrameSeconds / seconds);
}

bool War::fell(size_t slot, const Moves& moves) {
  if ((pool_.flags[slot] & kFallen) != 0) return false;
  act(slot, kDie, moves, step_x_[slot], step_z_[slot], kFallenSpeed);
  phase_steps_[slot] = pool_.playback[slot].phase = 0;
  pool_.flags[slot] = crowd::kAlive | kFallen;
  pool_.health[slot] = 0;
  pool_.paint[slot].glow = 0;
  pool_.touch({slot, 1});
  ++deaths_;
  return true;
}

/// A corpse counts its thoughts in its health. Then it fades, and a recruit takes its slot.
void War::lie(size_t slot) {
  if (pool_.playback[slot].phase > 0xc000) phase_steps_[slot] = 0;
  if (++pool_.health[slot] < kThoughtsAsACorpse) return;
  uint8_t& fade = pool_.paint[slot].fade;
  fade = static_cast<uint8_t>(fade + 64);
  if (fade > 0) return;
  pool_.flags[slot] = crowd::kAlive;
  pool_.health[slot] = UINT8_MAX;
}

// A unit writes only its own slot, and sees others as the grid holds them, so threads cannot change the outcome.
void War::think(size_t slot, const Moves& moves, std::atomic<uint64_t>& deaths) {
  if ((pool_.flags[slot] & kFallen) != 0) {
    lie(slot);
    if ((pool_.flags[slot] & kFallen) != 0) return;
  }
  const vec2 at(pool_.x[slot], pool_.z[slot]);
  const float sight = std::min(kSight, std::max(1.5F * grid_.cell_size(), 0.3F));
  vec2 nearest(sight, sight);
  int looked_at = 0;
  grid_.in_radius(at.x, at.y, sight, [&](const crowd::Neighbour& other) {
    const vec2 offset = vec2(other.x, other.z) - at;
    const bool is_foe = other.type + pool_.types()[slot] == 1 && (other.flags & kFallen) == 0;
    if (is_foe && glm::dot(offset, offset) < glm::dot(nearest, nearest)) nearest = offset;
    return ++looked_at < kMostLookedAt;
  });
  const float distance = glm::length(nearest);
  pool_.paint[slot].glow = distance < std::min(kReach, sight) ? 2 : 0;
  if (distance > sight || distance == 0) {
    const vec2 onward = largest(glm::abs(at)) > half_side_ ? -at : vec2(step_x_[slot], step_z_[slot]);
    act(slot, kWalk, moves, onward.x, onward.y, kWalkSpeed);
    return;
  }
  const auto wound = static_cast<uint8_t>(distance < kReach ? 10 + hash_of(slot, frame_) % 50 : 0);
  const bool dies = wound >= pool_.health[slot];
  pool_.health[slot] = static_cast<uint8_t>(dies ? 0 : pool_.health[slot] - wound);
  act(slot,
      dies        ? kDie
      : wound > 0 ? kAttack
                  : kWalk,
      moves, nearest.x, nearest.y,
      dies        ? kFallenSpeed
      : wound > 0 ? kShuffleSpeed
                  : kWalkSpeed);
  if (wound > 0) pool_.flags[slot] = dies ? crowd::kAlive | kFallen : pool_.flags[slot] | crowd::kShowsBar;
  if (!dies) return;
  pool_.playback[slot].phase = 0;
  pool_.paint[slot].glow = 0;
  deaths.fetch_add(1, std::memory_order_relaxed);
}

void War::move(size_t begin, size_t end) {
  const auto add = [&](float* __restrict places, const float* __restrict steps) {
    for (size_t i = begin; i < end; ++i) places[i] += steps[i];
  };
  add(pool_.x.data(), step_x_.data());
  add(pool_.z.data(), step_z_.data());
  crowd::Playback* __restrict playbacks = pool_.playback.data();
  const uint16_t* __restrict phase_steps = phase_steps_.data();
  for (size_t i = begin; i < end; ++i) playbacks[i].phase = static_cast<uint16_t>(playbacks[i].phase + phase_steps[i]);
}

StepTimes War::step(const std::array<Moves, 2>& moves, crowd::Jobs& jobs) {
  const size_t slots = soldiers_;
  StepTimes times{.grid = grid_.rebuild(jobs)};
  if (scenario_ == Scenario::rts) return times;
  Stopwatch clock;
  const size_t turn = frame_ % kFramesBetweenThoughts;
  const size_t first = slots * turn / kFramesBetweenThoughts;
  const size_t end = slots * (turn + 1) / kFramesBetweenThoughts;
  constexpr size_t kThinkersInATask = 1024;
  std::atomic<uint64_t> deaths = 0;
  jobs.for_each(tasks_for(end - first, kThinkersInATask), [&](size_t task) {
    for (size_t slot = first + task * kThinkersInATask; slot < std::min(end, first + (task + 1) * kThinkersInATask);
         ++slot) {
      think(slot, moves[pool_.types()[slot]], deaths);
    }
  });
  deaths_ += deaths;
  pool_.touch({first, end - first}, crowd::kOrientation | crowd::kPaint | crowd::kFlags | crowd::kHealth);
  times.think = clock.lap();
  jobs.for_each(tasks_for(slots, kUnitsInATask),
                [&](size_t task) { move(task * kUnitsInATask, std::min(slots, (task + 1) * kUnitsInATask)); });
  pool_.touch({0, slots}, crowd::kX | crowd::kZ | crowd::kPlayback);
  times.move = clock.lap();
  ++frame_;
  return times;
}

}  // namespace muster::battle
