// muster view

#include <imgui.h>

#include <deque>

#include "base/error.hpp"
#include "base/stopwatch.hpp"
#include "battle/timings.hpp"
#include "gltf/clips.hpp"
#include "gltf/read.hpp"
#include "tiles/outputs.hpp"
#include "viewer/picking.hpp"
#include "viewer/screen.hpp"
#include "viewer/shows.hpp"

namespace muster::viewer {
namespace {

constexpr vec3 kBackground(0.035F, 0.04F, 0.05F);
constexpr size_t kMostPropertyRows = 30;

struct File {
  File(const Path& source, const Path& root) : path(source), document(gltf::read(source, root)) {}

  Path path;
  gltf::Document document;
  std::unique_ptr<Model> model;
  std::unique_ptr<render::SceneSet> scene;
  Model::Posed posed;
  std::optional<std::pair<Id, double>> posed_at;
  Model::Counts counts;
};

class Viewer {
 public:
  Viewer(const cli::ViewCommand& command, const cli::Common& common, std::deque<File>& files, Screen& screen)
      : common_(common), files_(files), screen_(screen), colours_by_draw_(command.colours_by_draw) {
    const gltf::Document& first = files.front().document;
    in_file(command.input.string(), [&] {
      choose_clip(!command.clip.empty() ? gltf::find_clip(first, command.clip) : first.animations.empty() ? kNone : 0);
    });
    load();
    if (screen_.has_window()) return;
    // Drivers compile their shaders in the first frame, which is not timed.
    show_frame();
    timings_ = {};
    seconds_ = 0;
  }

  void show_frame() {
    Stopwatch clock;
    if (screen_.has_window()) take_input();
    // With no window to flip in, the files stand side by side.
    const std::span<File* const> shown = screen_.has_window() ? std::span(order_).first(1) : std::span(order_);
    VkCommandBuffer commands = screen_.canvas.begin_frame();
    std::vector<render::Camera> cameras;
    for (File* file : shown) {
      VkRect2D area = screen_.canvas.area();
      area.extent.width /= static_cast<uint32_t>(shown.size());
      area.offset.x = static_cast<int>(cameras.size() * area.extent.width);
      prepare(commands, *file, cameras.emplace_back(orbit_.camera(area)));
    }
    screen_.canvas.begin_pass(kBackground);
    for (size_t i = 0; i < shown.size(); ++i) {
      const std::span<const Id> highlighted = picked_ ? picked_->pieces : std::span<const Id>();
      shown[i]->counts = shown[i]->model->draw(commands, *shown[i]->scene, cameras[i], shown[i]->posed,
                                               {.colours_by_draw = colours_by_draw_, .highlighted = highlighted});
    }
    if (screen_.has_window()) show_panel();
    screen_.draw_overlay(commands);
    screen_.canvas.end_pass();
    screen_.canvas.mark("gpu");
    screen_.submit(commands, shown.front()->counts.draws);
    for (const auto& [stage, time] : screen_.canvas.finish()) timings_.add(stage, time);
    timings_.add("frame", clock.lap());
    if (is_playing_) seconds_ += screen_.has_window() ? ImGui::GetIO().DeltaTime : 1.0 / 60;
  }

  Json result() const {
    const auto describe = [](const File& file) {
      return Json::object(
          {{"file", file.path.string()}, {"draws", file.counts.draws}, {"triangles", file.counts.triangles}});
    };
    return Json::object({{"draws", files_.front().counts.draws},
                         {"files", Json::map(files_, describe)},
                         {"picks", picks_},
                         {"device", screen_.device.name},
                         {"ms", timings_.medians()}});
  }

 private:
  /// Models are drawn about the first one's centre, and at a radius of 1.
  void load() {
    VkCommandBuffer commands = screen_.canvas.begin_frame();
    for (File& file : files_) {
      gpu::Gpu& gpu = *screen_.device.gpu;
      in_file(file.path.string(),
              [&] { file.model = std::make_unique<Model>(gpu, screen_.device.host, commands, file.document); });
      file.scene = std::make_unique<render::SceneSet>(gpu);
      order_.push_back(&file);
      if (const size_t count = file.model->undecodable_images(); count > 0 && !common_.quiet)
        cli::print_message(text("{}: shown without {} that muster cannot decode, such as AVIF", file.path.string(),
                                cli::counted(count, "image")));
    }
    screen_.canvas.submit();
    screen_.canvas.finish();
    const Aabb bounds = files_.front().model->rest_bounds();
    const double radius = glm::length(bounds.size()) / 2;
    for (File& file : files_)
      file.posed.placement = Trs{.scale = dvec3(radius > 0 ? 1 / radius : 1)}.matrix() * translation(-bounds.centre());
    const VkExtent2D size = screen_.canvas.area().extent;
    const double aspect =
        static_cast<double>(size.width) / size.height / (screen_.has_window() ? 1 : static_cast<double>(files_.size()));
    orbit_ = {.heading = 0.6F, .rise = 0.45F, .distance = static_cast<float>(2.5 / std::min(aspect, 1.0))};
  }

  void choose_clip(Id clip) {
    clip_ = clip;
    seconds_ = 0;
    const std::vector<float> times =
        clip == kNone ? std::vector<float>() : gltf::Rig(files_.front().document).key_times(clip);
    clip_seconds_ = times.empty() ? 0 : times.back();
  }

  void prepare(VkCommandBuffer commands, File& file, const render::Camera& camera) {
    const Id clip = clip_ < file.document.animations.size() ? clip_ : kNone;
    const std::pair moment(clip, clip != kNone && clip_seconds_ > 0 ? std::fmod(seconds_, clip_seconds_) : 0);
    if (std::exchange(file.posed_at, moment) != moment) {
      in_file(file.path.string(), [&] { file.posed.pose = file.model->contents().rig.pose(clip, moment.second); });
      file.model->pose(commands, file.posed);
    }
    // The light is over the viewer's shoulder.
    const vec3 to_light = Orbit{.heading = orbit_.heading + 0.5F, .rise = orbit_.rise / 2 + 0.6F}.toward_eye();
    gpu::barrier(commands, gpu::kEverything, gpu::kTransfer);
    file.scene->update(
        commands,
        {camera,
         {std::bit_cast<crowd::Point>(to_light), {0.65F, 0.63F, 0.6F}, {0.6F, 0.62F, 0.66F}, {0.26F, 0.25F, 0.24F}}});
    gpu::barrier(commands, gpu::kTransfer, gpu::kEverything);
  }

  void take_input() {
    orbit_.follow_input(ImGuiMouseButton_Left, ImGuiMouseButton_Right, false);
    colours_by_draw_ ^= ImGui::IsKeyPressed(ImGuiKey_C, false);
    is_playing_ ^= ImGui::IsKeyPressed(ImGuiKey_P, false);
    if (ImGui::IsKeyPressed(ImGuiKey_N))
      choose_clip(clip_ + 1 < files_.front().document.animations.size() ? clip_ + 1 : kNone);
    if (ImGui::IsKeyPressed(ImGuiKey_Space, false)) {
      std::ranges::reverse(order_);
      picked_.reset();
    }
    const File& file = *order_.front();
    if (!was_clicked(ImGuiMouseButton_Left) || !file.posed_at) return;
    const ImVec2 mouse = ImGui::GetMousePos();
    picked_ = pick(file.model->contents(), file.posed, orbit_.ray(in_picture(mouse.x, mouse.y), screen_.canvas.area()));
    if (!picked_) return;
    picks_.edit_items().push_back(
        Json::object({{"file", file.path.string()}, {"name", picked_->name}, {"properties", picked_->properties}}));
    if (common_.json || common_.quiet) return;
    cli::print(cli::printable(text("{} {}", picked_->name, picked_->properties.dump())));
    std::fflush(stdout);
  }

  void show_panel() const {
    const auto line = [](const std::string& words) {
      ImGui::TextUnformatted(cli::printable(words.substr(0, 120)).c_str());
    };
    const File& file = *order_.front();
    begin_panel();
    line(file.path.filename().string());
    line(text("{}, {}", cli::counted(file.counts.draws, "draw"), cli::counted(file.counts.triangles, "triangle")));
    line(text("{:.1f} ms a frame, {:.1f} on the GPU", timings_.median("frame", 20), timings_.median("gpu", 20)));
    if (clip_ != kNone) line(text("clip {} {}", clip_, gltf::name_of_clip(files_.front().document.animations[clip_])));
    ImGui::TextDisabled("click: pick   C: colour by draw%s%s", files_.size() > 1 ? "   space: flip" : "",
                        file.document.animations.empty() ? "" : "   N: next clip   P: pause");
    if (picked_) {
      ImGui::Separator();
      line(picked_->name.empty() ? "(no name)" : picked_->name);
      for (size_t rows = 0; const auto& [key, value] : picked_->properties.members()) {
        if (key != "name" && rows++ < kMostPropertyRows) line(text("  {}: {}", key, value.dump()));
      }
    }
    ImGui::End();
  }

  const cli::Common& common_;
  std::deque<File>& files_;
  Screen& screen_;
  std::vector<File*> order_;  ///< the first is the one in the window
  Orbit orbit_;
  bool colours_by_draw_;
  Id clip_ = kNone;
  double clip_seconds_ = 0;
  double seconds_ = 0;
  bool is_playing_ = true;
  std::optional<Picked> picked_;
  Json picks_ = Json::array();
  battle::Timings timings_;
};

}  // namespace

Json show_model(const cli::ViewCommand& command, const cli::Common& common) {
  std::optional<Screen> screen;  // outlives the files' buffers, but a bad file is reported first
  std::deque<File> files;
  files.emplace_back(command.input, command.root);
  if (!command.other.empty()) files.emplace_back(command.other, command.root);
  tiles::Outputs outputs;
  for (const File& file : files) {
    for (const FileStamp& source : file.document.source_files) outputs.protect(source.path);
  }
  outputs.claim(command.showing.screenshot);
  screen.emplace(command.showing, "muster view");
  Viewer viewer(command, common, files, *screen);
  for (size_t frame = 0; frame < command.showing.frames_or(1) && screen->next_frame(); ++frame) viewer.show_frame();
  if (!command.showing.screenshot.empty()) screen->canvas.save(command.showing.screenshot);
  return viewer.result();
}

}  // namespace muster::viewer
