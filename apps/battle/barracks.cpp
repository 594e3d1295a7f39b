#include "battle/barracks.hpp"

#include <algorithm>

#include "base/parallel.hpp"
#include "battle/rts.hpp"
#include "gltf/clips.hpp"
#include "gltf/read.hpp"
#include "samples/props.hpp"
#include "samples/soldier.hpp"

namespace muster::battle {
namespace {

constexpr float kSoldierHeight = 1.8F;

/// The clip whose name suits the action, or else the one at the action's own index.
size_t clip_for(Action action, const std::vector<std::string>& names) {
  static constexpr std::array<std::array<std::string_view, 2>, kActions> kWords = {
      {{"walk", "run"}, {"attack", "punch"}, {"die", "death"}}};
  for (const std::string_view word : kWords[action]) {
    const auto has_word = [&](const std::string& name) {
      return !std::ranges::search(name, word, {}, [](char c) {
                return static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
              }).empty();
    };
    if (const auto found = std::ranges::find_if(names, has_word); found != names.end())
      return static_cast<size_t>(found - names.begin());
  }
  return action < names.size() ? size_t{action} : 0;
}

BakeOptions options_for(const std::string& model) {
  std::vector<std::string> names;
  for (const Json& clip : gltf::read_json(read_file(model)).document.animations)
    names.push_back(gltf::name_of_clip(clip));
  BakeOptions options;
  for (size_t action = 0; action < std::min<size_t>(kActions, names.size()); ++action)
    options.clips.push_back(std::to_string(clip_for(static_cast<Action>(action), names)));
  return options;
}

/// Models come in any unit, and the war is in metres.
void resize_to_soldier(Character& character) {
  const crowd::Type type = character.type();
  const float size = std::max(type.height, 2 * type.half_width);
  const float factor = size > 0 ? kSoldierHeight / size : 1;
  const auto resize = [&](crowd::Point& point) { point = {point.x * factor, point.y * factor, point.z * factor}; };
  for (BakedPart& part : character.parts) std::ranges::for_each(part.positions, resize);
  for (BakedLevel& level : character.levels) level.error *= factor;
  resize(character.low);
  resize(character.high);
}

}  // namespace

Barracks::Barracks(Scenario scenario, const std::string& model, bool has_scenery) {
  const auto add = [&](const samples::Builder& builder, const BakeOptions& options = {}) {
    bakers_.emplace_back(builder.glb().span(), options);
  };
  if (scenario == Scenario::rts) {
    for (size_t type = 0; type < kRtsTypes; ++type) add(rts_soldier(type), {.fps = 30});
  } else if (model.empty()) {
    const bool has_gear = scenario == Scenario::armies;
    add(samples::soldier({0.6, 0.05, 0.04, 1}, false, {.has_helmet = has_gear, .has_shield = has_gear}));
    add(samples::soldier({0.05, 0.15, 0.6, 1}, true, {.has_helmet = has_gear}));
  } else if (std::optional<Character> baked = load_character(model)) {
    enlist_model(std::move(*baked));
  } else {
    bakers_.emplace_back(Path(model), options_for(model));
    awaits_model_ = true;
  }
  if (!has_scenery) return;
  add(samples::tree());
  add(samples::puff({0.17, 0.16, 0.15, 1}, false));
  add(samples::puff({1, 0.33, 0.04, 1}, true));
  add(samples::keep(), {.pose = BakeOptions::Moment{"shatter", 0}});
}

void Barracks::advance(double milliseconds) {
  if (is_ready() || !bakers_.front().advance(milliseconds)) return;
  take(std::move(bakers_.front()));
  bakers_.pop_front();
}

void Barracks::finish() {
  parallel_for(bakers_.size(), 1, [&](size_t i) { bakers_[i].character(); });
  for (Baker& baker : bakers_) take(std::move(baker));
  bakers_.clear();
}

void Barracks::take(Baker baker) {
  if (std::exchange(awaits_model_, false)) {
    enlist_model(std::move(baker).take());
  } else {
    enlist(std::move(baker).take());
  }
}

void Barracks::enlist_model(Character character) {
  resize_to_soldier(character);
  enlist(character);
  enlist(std::move(character));
}

void Barracks::enlist(Character character) {
  std::vector<std::string> names;
  names.reserve(character.clips.size());
  for (const BakedClip& clip : character.clips) names.push_back(clip.name);
  for (size_t action = 0, army = types.size(); action < kActions && army < moves.size() && !names.empty(); ++action) {
    const size_t clip = clip_for(static_cast<Action>(action), names);
    moves[army].clips[action] = static_cast<uint8_t>(clip);
    moves[army].seconds[action] = character.clips[clip].seconds;
  }
  types.push_back(character.type());
  characters.push_back(std::move(character));
}

}  // namespace muster::battle
