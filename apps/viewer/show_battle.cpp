// muster battle, with pictures

#include <imgui.h>

#include "base/error.hpp"
#include "base/stopwatch.hpp"
#include "battle/barracks.hpp"
#include "battle/effects.hpp"
#include "samples/props.hpp"
#include "viewer/crowd_painter.hpp"
#include "viewer/land.hpp"
#include "viewer/model.hpp"
#include "viewer/orbit.hpp"
#include "viewer/screen.hpp"
#include "viewer/shows.hpp"

namespace muster::viewer {
namespace {

using battle::Scenario;

constexpr float kShadowDistance = 110;
constexpr size_t kStepsBetweenSurveys = 60;
constexpr double kMostStepsInAFrame = 6;

render::Style style_of(Scenario scenario, size_t type) {
  if (scenario == Scenario::rts)
    return {.is_outlined = true, .self_playing = 1U << battle::kWalk | 1U << battle::kAttack};
  if (type < battle::kTree) return {.is_outlined = scenario == Scenario::armies};
  return {.casts_shadow = type != battle::kFlame, .sway = type == battle::kTree ? 0.03F : 0};
}

std::vector<render::TypeData> prepare_types(battle::Barracks& barracks, Scenario scenario) {
  barracks.finish();
  std::vector<render::TypeData> types;
  types.reserve(barracks.characters.size());
  for (const Character& character : barracks.characters)
    types.emplace_back(character, style_of(scenario, types.size()));
  return types;
}

class BattleShow {
 public:
  explicit BattleShow(const battle::BattleCommand& command)
      : command_(command),
        has_effects_(command.scenario == Scenario::armies),
        barracks_(command.scenario, command.model, has_effects_),
        screen_(command.showing, "muster battle"),
        war_(command.scenario, command.units,
             std::max(command.capacity, command.units + (has_effects_ ? battle::Effects::kRoom : 0)), command.seed),
        painter_(screen_.device, screen_.canvas, war_.pool(), command.path.value_or(battle::DrawPath::gpu),
                 prepare_types(barracks_, command.scenario)),
        land_(screen_.device),
        orbit_(Orbit::between(std::bit_cast<vec3>(war_.viewpoint().eye), std::bit_cast<vec3>(war_.viewpoint().target),
                              battle::kViewAngle)) {
    if (has_effects_) effects_.emplace(war_, command.seed);
    if (command.model.empty()) return;
    // Both armies are the same model.
    for (size_t slot = 0; slot < war_.soldiers(); ++slot)
      war_.pool().paint[slot].tint = war_.pool().types()[slot] == 0 ? 0xfd34 : 0xa61f;
  }

  Json run() {
    const size_t frames = command_.showing.frames_or(battle::BattleCommand::kUsualFrames);
    size_t frame = 0;
    for (; frame < battle::kWarmUpFrames + frames && screen_.next_frame(); ++frame) {
      if (frame == battle::kWarmUpFrames) timings_ = {};
      show_frame();
    }
    if (!command_.showing.screenshot.empty()) screen_.canvas.save(command_.showing.screenshot);
    const render::Counts counts = painter_.counts();
    return Json::object(
        {{"units", war_.soldiers()},
         {"instances", counts.meshes + counts.far},
         {"far", counts.far},
         {"draws", draws_},
         {"batches", counts.batches},
         {"refused", painter_.viewport.refused().size()},
         {"rings", counts.rings},
         {"bars", counts.bars},
         {"selected", selected_.size()},
         {"uploadedBytes", painter_.uploaded_bytes},
         {"frames", frame - std::min(frame, battle::kWarmUpFrames)},
         {"deaths", war_.deaths()},
         {"size", Json::array({screen_.canvas.area().extent.width, screen_.canvas.area().extent.height})},
         {"device", screen_.device.name},
         {"ms", timings_.medians()}});
  }

 private:
  /// A window keeps the war at its true pace. Otherwise each frame is one step.
  void simulate() {
    Stopwatch clock;
    owed_steps_ += !screen_.has_window() ? 1
                   : is_paused_
                       ? 0
                       : std::min<double>(ImGui::GetIO().DeltaTime / battle::kFrameSeconds, kMostStepsInAFrame);
    battle::StepTimes sum;
    while (owed_steps_ >= 1) {
      const battle::StepTimes times = war_.step(barracks_.moves);
      if (effects_) effects_->step(barracks_.moves);
      sum = {sum.grid + times.grid, sum.think + times.think, sum.move + times.move};
      --owed_steps_;
      ++steps_;
    }
    timings_.add("simulate", clock.lap());
    timings_.add("grid", sum.grid);
    timings_.add("think", sum.think);
    timings_.add("move", sum.move);
  }

  render::Frame next_frame(VkCommandBuffer commands) {
    if (command_.scenario != Scenario::field && steps_ >= next_survey_) {
      const bool sees_all = command_.scenario == Scenario::rts;
      land_.survey(commands, war_.pool(), war_.soldiers(), war_.half_side(),
                   [&](size_t slot) { return sees_all || war_.pool().types()[slot] == 0; });
      next_survey_ = steps_ + kStepsBetweenSurveys;
    }
    render::Frame frame{.camera = orbit_.camera(screen_.canvas.area()),
                        .light = {.haze_density = 1 / (1800 + 3 * orbit_.distance)},
                        .fog = land_.fog(),
                        .seconds = static_cast<double>(steps_) * battle::kFrameSeconds,
                        .marker_distance = war_.marker_distance()};
    if (orbit_.eye().y < kShadowDistance) painter_.add_shadows(frame, kShadowDistance);
    return frame;
  }

  /// Only a shattered keep is ever refused.
  void pose_ruins(VkCommandBuffer commands) {
    const std::span<const crowd::Refused> refused = painter_.viewport.refused();
    ruins_.resize(refused.size());
    if (!effects_) return;
    if (!keep_)
      keep_ = std::make_unique<Model>(*screen_.device.gpu, screen_.device.host, commands, keep_source_.document);
    for (size_t i = 0; i < refused.size(); ++i) {
      const crowd::Instance look = war_.pool().look_of(refused[i].slot);
      ruins_[i].pose = keep_->contents().rig.pose(0, effects_->seconds_shattered(refused[i].slot));
      ruins_[i].placement =
          samples::at({look.x, look.y, look.z}, look.orientation.heading * double{render::kTurn} / 0x10000).matrix();
      keep_->pose(commands, ruins_[i]);
    }
  }

  size_t draw_ruins(VkCommandBuffer commands, const render::Camera& camera, bool is_shadow) const {
    size_t draws = 0;
    for (const Model::Posed& ruin : ruins_)
      draws += keep_->draw(commands, land_.scene, camera, ruin, {is_shadow}).draws;
    return draws;
  }

  void show_frame() {
    Stopwatch clock;
    if (screen_.has_window()) take_input();
    simulate();
    VkCommandBuffer commands = screen_.canvas.begin_frame();
    const render::Frame frame = next_frame(commands);
    const auto prepare = [&] {
      land_.prepare(commands, frame);
      pose_ruins(commands);
    };
    const auto draw_bodies = [&] {
      const size_t ruins = draw_ruins(commands, frame.camera, false);
      return ruins + land_.draw(commands, frame.camera);
    };
    draws_ = painter_.paint(commands, frame,
                            {prepare, [&] { return draw_ruins(commands, frame.shadows.camera, true); }, draw_bodies,
                             [&] { return screen_.draw_overlay(commands); }},
                            timings_);
    screen_.submit(commands, draws_);
    double gpu = 0;
    for (const auto& [stage, time] : screen_.canvas.finish()) {
      timings_.add(stage, time);
      gpu += time;
    }
    timings_.add("gpu", gpu);
    timings_.add("frame", clock.lap());
  }

  void take_input() {
    orbit_.follow_input(ImGuiMouseButton_Right, ImGuiMouseButton_Middle, true);
    is_paused_ ^= ImGui::IsKeyPressed(ImGuiKey_Space, false);
    const ImVec2 from = ImGui::GetIO().MouseClickedPos[ImGuiMouseButton_Left];
    const ImVec2 to = ImGui::GetMousePos();
    if (ImGui::IsMouseDragging(ImGuiMouseButton_Left))
      ImGui::GetBackgroundDrawList()->AddRect(from, to, IM_COL32(110, 255, 90, 255));
    if (ImGui::IsMouseReleased(ImGuiMouseButton_Left)) select(in_picture(from.x, from.y), in_picture(to.x, to.y));
    show_panel();
  }

  void select(const vec2& from, const vec2& to) {
    mark_selected(false);
    selected_.clear();
    if (was_clicked(ImGuiMouseButton_Left)) {
      const auto [origin, direction] = orbit_.ray(to, screen_.canvas.area());
      const auto hit = war_.grid().pick(std::bit_cast<crowd::Point>(origin), std::bit_cast<crowd::Point>(direction),
                                        painter_.renderer.types());
      if (hit) selected_.push_back(hit->slot);
    } else {
      const auto view_projection =
          std::bit_cast<render::Matrix>(render::view_projection_of(orbit_.camera(screen_.canvas.area())));
      war_.grid().select(
          crowd::frustum_of(view_projection, std::bit_cast<std::array<float, 4>>(vec4(min(from, to), max(from, to)))),
          selected_);
    }
    std::erase_if(selected_, [&](Id slot) { return slot >= war_.soldiers(); });
    mark_selected(true);
  }

  void mark_selected(bool is_selected) {
    crowd::Pool& pool = war_.pool();
    for (const Id slot : selected_) {
      pool.flags[slot] = static_cast<uint8_t>(is_selected ? pool.flags[slot] | crowd::kSelected
                                                          : pool.flags[slot] & ~crowd::kSelected);
      pool.touch({slot, 1}, crowd::kFlags);
    }
  }

  void show_panel() const {
    const render::Counts counts = painter_.counts();
    std::string lines =
        text("{}, {} selected\n{} as meshes, {} far\n{}, {} batches\n\n{:<12}{:>8}\n",
             cli::counted(war_.soldiers(), "unit"), cli::grouped(selected_.size()), cli::grouped(counts.meshes),
             cli::grouped(counts.far), cli::counted(draws_, "draw"), counts.batches, "", "ms");
    for (const auto& [stage, label] : battle::kStages) {
      if (const double time = timings_.median(stage, 20); time > 0) lines += text("{:<12}{:>8.2f}\n", label, time);
    }
    begin_panel();
    ImGui::TextUnformatted(lines.c_str());
    ImGui::TextDisabled("%s\n\nleft: select  right: orbit\nwheel: zoom   WASD: move\nspace: pause",
                        screen_.device.name.c_str());
    ImGui::End();
  }

  const battle::BattleCommand& command_;
  bool has_effects_;
  battle::Barracks barracks_;
  Screen screen_;
  battle::War war_;
  std::optional<battle::Effects> effects_;
  CrowdPainter painter_;
  Land land_;
  samples::Builder keep_source_ = samples::keep();
  std::unique_ptr<Model> keep_;
  std::vector<Model::Posed> ruins_;
  Orbit orbit_;
  Ids selected_;
  battle::Timings timings_;
  size_t draws_ = 0;
  size_t steps_ = 0;
  size_t next_survey_ = 0;
  double owed_steps_ = 0;
  bool is_paused_ = false;
};

}  // namespace

Json show_battle(const battle::BattleCommand& command) { return BattleShow(command).run(); }

}  // namespace muster::viewer
