#include "muster/crowd.hpp"

#include <hwy/targets.h>

#include <algorithm>
#include <glm/ext/matrix_clip_space.hpp>
#include <glm/ext/matrix_transform.hpp>
#include <map>
#include <set>

#include "base/parallel.hpp"
#include "battle/war.hpp"
#include "support.hpp"

namespace muster::test {
namespace {

using namespace crowd;

// The last is not baked.
const std::vector<Type>& types() {
  static const std::vector<Type> all = {
      {true, 2, 0.4F, 1.8F, 4, {0, 0.02F, 0.06F, 0.15F}}, {true, 6, 1.5F, 5, 2, {0, 0.1F}}, {.radius = 3}};
  return all;
}

std::array<float, 16> camera(const vec3& eye, const vec3& target) {
  return std::bit_cast<std::array<float, 16>>(glm::perspectiveZO(0.9F, 1.6F, 0.5F, 500.0F) *
                                              glm::lookAt(eye, target, vec3(0, 1, 0)));
}

View view_from(const vec3& eye, const vec3& target) {
  return {.frustum = frustum_of(camera(eye, target)), .eye = std::bit_cast<Point>(eye), .marker_distance = 120};
}

/// Each unit carries its slot in its tint. Types come in runs or mixed, and there are holes.
void fill(Pool& pool, Random& random, size_t count, bool mixed) {
  for (size_t i = 0; i < count; ++i) {
    const vec3 place = random.point({500, 10, 500}) - dvec3(250, 0, 250);
    Unit unit{{place.x, place.y, place.z},
              static_cast<uint8_t>(mixed ? random.whole(0, 2) : static_cast<int>(i / 1500 % 3))};
    unit.look.orientation = {static_cast<uint16_t>(7 * i), 3, 4};
    unit.look.playback = {static_cast<uint16_t>(11 * i), 2, scale_code(static_cast<float>(random.between(0.5, 2)))};
    unit.look.paint = {static_cast<uint16_t>(i), 9, 5};
    unit.flags = static_cast<uint8_t>(random.chance(0.1) ? random.whole(0, 255) : 0);
    pool.spawn(unit);
  }
  for (size_t i = 0; i < count / 10; ++i)
    pool.despawn(pool.handle_of(static_cast<uint32_t>(random.whole(0, static_cast<int>(count) - 1))));
}

Ids alive_in(const Pool& pool) {
  return ids_where(all_ids(pool.high_water()), [&](Id slot) { return (pool.flags[slot] & kAlive) != 0; });
}

dvec3 place_of(const Pool& pool, Id slot) { return {pool.x[slot], pool.y[slot], pool.z[slot]}; }

/// How far inside the frustum a point is.
double depth_in(const Frustum& frustum, const dvec3& point) {
  double depth = 1e30;
  for (const Plane& plane : frustum)
    depth = std::min(depth, glm::dot(dvec3(std::bit_cast<vec3>(plane.normal)), point) + plane.offset);
  return depth;
}

/// By slot: the level, or -1 less the reason of a refusal.
std::map<Id, int> outcomes(const Pool& pool, const Lists& lists) {
  std::map<Id, int> found;
  for (const List& list : lists.lists) {
    for (Instance instance : list.instances) {
      const Id slot = instance.paint.tint;
      EXPECT_TRUE(found.emplace(slot, list.level).second) << "listed twice: " << slot;
      EXPECT_EQ(list.type, pool.types()[slot]);
      instance.paint.dissolve = 0;
      using Words = std::array<uint32_t, 6>;
      EXPECT_EQ(std::bit_cast<Words>(instance), std::bit_cast<Words>(pool.look_of(slot)));
    }
  }
  for (const Refused& refused : lists.refused)
    EXPECT_TRUE(found.emplace(refused.slot, -1 - static_cast<int>(refused.reason)).second);
  return found;
}

void expect_naive_lists(const Pool& pool, const View& view, const Lists& lists, std::map<Id, int>& last) {
  const std::map<Id, int> found = outcomes(pool, lists);
  size_t visible = 0;
  size_t rings = 0;
  for (const Id slot : alive_in(pool)) {
    const Type& type = types()[pool.types()[slot]];
    const double scale = scale_of(pool.playback[slot].scale);
    const double depth = depth_in(view.frustum, place_of(pool, slot)) + type.radius * scale;
    ASSERT_TRUE(std::abs(depth) < 1e-3 || found.contains(slot) == (depth > 0)) << slot;
    const double distance = glm::distance(place_of(pool, slot), dvec3(std::bit_cast<vec3>(view.eye)));
    const bool may_show_ring = depth_in(view.frustum, place_of(pool, slot)) + 1.5 * 1.4 * type.half_width * scale > 0;
    rings += (pool.flags[slot] & kSelected) != 0 && distance < view.marker_distance && may_show_ring ? 1 : 0;
    if (!found.contains(slot)) continue;
    ++visible;
    const auto level_at = [&](double stretch) {
      return static_cast<int>(std::ranges::count_if(
          std::span(type.errors).subspan(1, type.levels - 1),
          [&](float error) { return stretch * error * scale * view.focal_pixels / distance < view.pixel_error; }));
    };
    const int before = last.contains(slot) ? std::max(last[slot], 0) : 0;
    const auto wanted = [&](double rounding) {
      if ((pool.flags[slot] & (kOwnSkeleton | kOwnMaterial)) != 0)
        return (pool.flags[slot] & kOwnSkeleton) != 0 ? -1 : -2;
      return type.is_baked ? std::clamp(before, level_at(1.1 * rounding), level_at(0.9 * rounding)) : -3;
    };
    ASSERT_TRUE(found.at(slot) == wanted(1.00001) || found.at(slot) == wanted(0.99999)) << slot;
  }
  EXPECT_EQ(found.size(), visible);
  EXPECT_EQ(lists.instances + lists.refused.size(), visible);
  EXPECT_EQ(lists.rings.size(), rings);
  last = found;
}

/// Each set that the processor has, with all poorer ones, since the kernel is not built for every one.
std::vector<int64_t> instruction_sets() {
  std::vector<int64_t> sets;
  for (int64_t left = hwy::SupportedTargets(); (left & HWY_SSE2) != 0; left &= left - 1) sets.push_back(left);
  return sets.empty() ? std::vector{hwy::SupportedTargets()} : sets;
}

TEST(Pool, HandlesAreStableAndSlotsAreReused) {
  Pool pool(3);
  const auto spawn = [&](float x) { return pool.spawn({{x}}).value_or(Handle{99}); };
  const Handle first = spawn(1);
  const Handle second = spawn(2);
  EXPECT_TRUE(pool.despawn(first));
  EXPECT_FALSE(pool.despawn(first));
  const Handle third = spawn(3);
  EXPECT_EQ(third.slot, first.slot);
  EXPECT_FALSE(pool.holds(first));
  EXPECT_EQ(pool.x[second.slot], 2);
  EXPECT_EQ(pool.high_water(), 2);
  EXPECT_EQ(spawn(4).slot, 2);
  EXPECT_EQ(spawn(5).slot, 99);
}

TEST(Pool, ChangesAreTheTouchedGrainsAndAreTakenOnce) {
  Random random(1);
  Pool pool(20000);
  fill(pool, random, 13000, true);
  std::vector<SlotRange> changes;
  pool.take_changes(kHealth, changes);
  ASSERT_EQ(changes.size(), 1);
  EXPECT_EQ(changes[0].count, 13 * Pool::kBlock);
  for (int round = 0; round < 50; ++round) {
    std::set<size_t> wanted;
    for (int i = 0; i < round % 7; ++i) {
      const SlotRange slots{static_cast<size_t>(random.whole(0, 8000)),
                            static_cast<size_t>(random.whole(0, 1 << (round % 13)))};
      pool.touch(slots, i % 3 == 2 ? kX : kHealth | kY);
      for (size_t k = 0; k < slots.count && i % 3 != 2; ++k) wanted.insert((slots.first + k) / Pool::kGrain);
    }
    changes.clear();
    pool.take_changes(kHealth, changes);
    std::vector<size_t> found;
    for (const auto& [first, count] : changes) {
      EXPECT_TRUE(found.empty() || found.back() + 1 < first / Pool::kGrain) << "neighbours are joined";
      for (size_t k = 0; k < count; k += Pool::kGrain) found.push_back((first + k) / Pool::kGrain);
    }
    EXPECT_EQ(found, std::vector(wanted.begin(), wanted.end()));
  }
}

TEST(Pool, ScalesRoundToWithinTwoPercent) {
  EXPECT_EQ(scale_of(scale_code(1)), 1);
  for (int i = 1; i < 200; ++i) EXPECT_NEAR(scale_of(scale_code(0.07F * static_cast<float>(i))) / (0.07 * i), 1, 0.016);
}

TEST(Lists, EqualANaiveReferenceOnEveryInstructionSet) {
  uint32_t seed = 0;
  for (const int64_t target : instruction_sets()) {
    hwy::SetSupportedTargetsForTest(target);
    for (const bool mixed : {false, true}) {
      Random random(++seed);
      Pool pool(20000);
      fill(pool, random, mixed ? 2049 : 17000, mixed);
      Lister lister(pool);
      std::map<Id, int> last;
      for (int frame = 0; frame < 4; ++frame) {
        const View view = view_from({0, 20, -200 + 9 * frame}, {10 * frame, 0, 0});
        expect_naive_lists(pool, view, lister.build(view, types()), last);
        EXPECT_GT(last.size(), pool.size() / 4);
      }
    }
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST(Lists, ABarShowsWhileItsUnitIsJustOutOfView) {
  Pool pool(2);
  const float radius = types()[0].radius;
  pool.spawn({.look = {.x = -radius - 1}, .flags = kShowsBar});
  pool.spawn({.look = {.x = -radius - 20}, .flags = kShowsBar});
  Lister lister(pool);
  const Lists lists =
      lister.build({.frustum = {Plane{{1, 0, 0}}}, .eye = {0, 0, 100}, .marker_distance = 200}, types());
  EXPECT_EQ(lists.instances, 0);
  EXPECT_EQ(lists.bars.size(), 1);
}

TEST(Lists, AJigglingCameraFlickersNoLevel) {
  Random random(1);
  Pool pool(5000);
  fill(pool, random, 5000, false);
  Lister lister(pool);
  const auto look = [&](int frame) {
    return outcomes(pool, lister.build({.eye = {frame % 2 == 0 ? 0.3F : -0.3F, 20, 0}}, types()));
  };
  look(0);
  const std::map<Id, int> settled = look(1);
  for (int frame = 2; frame < 8; ++frame) EXPECT_TRUE(look(frame) == settled);
}

TEST(Lists, ALevelChangeCrossFadesAndThenEnds) {
  Pool pool(1);
  pool.spawn({});
  Lister lister(pool);
  EXPECT_EQ(lister.build({.eye = {0, 0, 10}}, types()).lists[0].level, 0);
  for (int dissolve = 15; dissolve > 0; --dissolve) {
    const Lists lists = lister.build({.eye = {0, 0, 30}}, types());
    ASSERT_EQ(lists.lists.size(), 2);
    EXPECT_EQ(lists.instances, 1);
    EXPECT_EQ(int{lists.lists[0].leaving[0].paint.dissolve}, dissolve);
    EXPECT_EQ(int{lists.lists[1].instances[0].paint.dissolve}, dissolve);
  }
  EXPECT_EQ(lister.build({.eye = {0, 0, 30}}, types()).lists.size(), 1);
}

TEST(Lists, ViewsAreIndependentAndRunOnTheCallersJobs) {
  struct Backwards : Jobs {
    void run(size_t count, Task task, const void* context) override {
      for (calls += count; count > 0; --count) task(context, count - 1);
    }
    size_t calls = 0;
  } jobs;
  Random random(1);
  Pool pool(1'000'000);
  fill(pool, random, 1000, true);
  Lister left(pool);
  Lister right(pool);
  const std::array views = {view_from({0, 9, 0}, {-1, 9, 0}), view_from({0, 9, 0}, {1, 9, 0})};
  const std::array lists = {left.build(views[0], types(), jobs), right.build(views[1], types(), jobs)};
  EXPECT_EQ(jobs.calls, 2) << "empty capacity costs no task";
  for (size_t i = 0; i < 2; ++i) {
    std::map<Id, int> last;
    expect_naive_lists(pool, views[i], lists[i], last);
  }
}

TEST(Grid, QueriesEqualANaiveSearch) {
  for (const size_t count : {0, 1, 300, 40000}) {
    Random random(3);
    Pool pool(count + 1);
    fill(pool, random, count, true);
    Grid grid(pool);
    grid.rebuild();
    const Ids alive = alive_in(pool);
    for (int query = 0; query < 8; ++query) {
      const vec3 centre = random.point({600, 0, 600}) - dvec3(300, 0, 300);
      Ids found;
      grid.in_radius(centre.x, centre.z, 40, [&](const Neighbour& unit) { return append(found, unit.slot) != kNone; });
      std::ranges::sort(found);
      EXPECT_EQ(found, ids_where(alive, [&](Id slot) {
                  return std::hypot(pool.x[slot] - centre.x, pool.z[slot] - centre.z) <= 40;
                }));

      const Frustum box = frustum_of(camera(centre + vec3(0, 80, 0), vec3(1)), {-0.3F, -0.2F, 0.1F, 0.4F});
      found.clear();
      grid.select(box, found);
      std::ranges::sort(found);
      EXPECT_EQ(found, ids_where(alive, [&](Id slot) { return depth_in(box, place_of(pool, slot)) >= 0; }));
    }
  }
}

TEST(Grid, ARayHitsTheFirstUnitOnItsWay) {
  Random random(5);
  Pool pool(1500);
  fill(pool, random, 1500, true);
  Grid grid(pool);
  grid.rebuild();
  const Ids alive = alive_in(pool);
  for (size_t ray = 0; ray < 12; ++ray) {
    const dvec3 target = place_of(pool, alive[ray]) + dvec3(0, 0.5, 0);
    const dvec3 origin = ray == 0 ? target + dvec3(0, 30, 0) : random.point({300, 15, 300});
    const dvec3 direction = glm::normalize(target - origin);
    const Hit hit = grid.pick(std::bit_cast<Point>(vec3(origin)), std::bit_cast<Point>(vec3(direction)), types())
                        .value_or(Hit{kNone, 0});
    ASSERT_NE(hit.slot, kNone);
    const auto is_inside = [&](Id slot, double along) {
      const Type& type = types()[pool.types()[slot]];
      const dvec3 local =
          (origin + along * direction - place_of(pool, slot)) / double{scale_of(pool.playback[slot].scale)};
      return local.y >= 0 && local.y <= type.height && std::hypot(local.x, local.z) <= type.half_width;
    };
    EXPECT_TRUE(is_inside(hit.slot, hit.distance + 0.005));
    for (const Id slot : alive) {
      const double nearest = glm::dot(place_of(pool, slot) - origin, direction);
      for (int step = -20; step <= 20; ++step)
        ASSERT_FALSE(nearest + step / 4.0 > 0 && nearest + step / 4.0 < hit.distance - 0.005 &&
                     is_inside(slot, nearest + step / 4.0));
    }
  }
  EXPECT_FALSE(grid.pick({0, 100, 0}, {0, 1, 0}, types()));
}

/// Runs tasks in the order least like that of one thread.
struct BackwardJobs : crowd::Jobs {
  void run(size_t count, Task task, const void* context) override {
    most_tasks = std::max(most_tasks, count);
    while (count-- > 0) task(context, count);
  }

  size_t most_tasks = 0;
};

TEST(War, ArmiesMeetAndFight) {
  battle::War war(battle::Scenario::armies, 400, 400, 1);
  for (int frame = 0; frame < 1200; ++frame) war.step({});
  EXPECT_GT(war.deaths(), 20);
}

TEST(War, TheOrderOfTasksChangesNothing) {
  constexpr size_t kUnits = 40'000;  // several tasks in each loop
  const auto fight = [](unsigned threads, crowd::Jobs& jobs) {
    battle::War war(battle::Scenario::armies, kUnits, kUnits, 1);
    with_threads(threads, [&] {
      for (int frame = 0; frame < 150; ++frame) war.step({}, jobs);
    });
    const ByteSpan health(war.pool().health.data(), kUnits);
    EXPECT_LT(std::ranges::min(health), 255);
    return hash_bytes({reinterpret_cast<const uint8_t*>(war.pool().x.data()), kUnits * sizeof(float)},
                      hash_bytes(health));
  };
  BackwardJobs backward;
  const Hash alone = fight(1, crowd::Jobs::standard());
  EXPECT_EQ(fight(0, crowd::Jobs::standard()), alone);
  EXPECT_EQ(fight(1, backward), alone);
  EXPECT_GT(backward.most_tasks, 2);
}

}  // namespace
}  // namespace muster::test
