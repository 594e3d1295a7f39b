#include "bake/schedule.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/error.hpp"

namespace muster::baking {
namespace {

// Each frame is a layer of an array texture in WebGL viewers, and a clip is a byte in an instance.
constexpr double kMostFrames = 2048;
constexpr size_t kMostClips = 256;
constexpr int kUsualFps = 30;
constexpr int kLowestFps = 8;

std::string name_of(const Json& clip) { return clip["name"].is_string() ? std::string(clip["name"].string()) : ""; }

Id find_clip(const gltf::Document& document, const std::string& wanted) {
  const auto named = std::ranges::find(document.animations, wanted, name_of);
  if (!wanted.empty() && named != document.animations.end())
    return static_cast<Id>(named - document.animations.begin());
  Id index = kNone;
  const char* end = wanted.data() + wanted.size();
  if (std::from_chars(wanted.data(), end, index).ptr == end && index < document.animations.size()) return index;
  std::string known;
  for (size_t i = 0; i < document.animations.size(); ++i)
    known += text("{}{} {}", i > 0 ? ", " : "", i, name_of(document.animations[i]));
  throw Error(text("there is no clip \"{}\"", wanted),
              known.empty() ? "the model has no clips" : "the clips are " + known);
}

double frames_in(double seconds, double fps) { return seconds > 0 ? std::max(std::round(seconds * fps), 1.0) + 1 : 1; }

}  // namespace

Schedule plan_frames(const gltf::Document& document, const Figure& figure, const BakeOptions& options) {
  if (!(options.fps >= 0)) fail("--fps must not be negative");
  if (options.pose) return {{}, {{find_clip(document, options.pose->clip), options.pose->seconds}}};
  Ids chosen = all_ids(options.clips.empty() ? document.animations.size() : 0);
  for (const std::string& clip : options.clips) chosen.push_back(find_clip(document, clip));
  if (chosen.size() > kMostClips)
    throw Error(text("{} clips are over the limit of {}", chosen.size(), kMostClips), "choose some with --clips");

  Schedule schedule;
  for (const Id clip : chosen) {
    const std::vector<float> keys = figure.rig().key_times(clip);
    schedule.clips.push_back(
        {.name = name_of(document.animations[clip]), .seconds = keys.empty() ? 0 : std::max(keys.back(), 0.0F)});
  }
  const auto frames_at = [&](double fps) {
    double frames = 0;
    for (const BakedClip& clip : schedule.clips) frames += frames_in(clip.seconds, fps);
    return std::max(frames, 1.0);
  };
  const auto bytes_at = [&](double fps) { return frames_at(fps) * static_cast<double>(figure.frame_bytes()); };
  const auto fits = [&](double fps) {
    return frames_at(fps) <= kMostFrames && bytes_at(fps) <= static_cast<double>(options.max_bytes);
  };
  double fps = options.fps > 0 ? options.fps : kUsualFps;
  while (options.fps == 0 && fps > kLowestFps && !fits(fps)) --fps;
  if (!fits(fps)) {
    throw Error(text("at {} fps the bake has {:.0f} frames in {:.0f} MiB, and the limits are {} frames and {} MiB", fps,
                     frames_at(fps), bytes_at(fps) / 0x1p20, kMostFrames, options.max_bytes >> 20),
                "choose fewer clips with --clips, or lower --fps");
  }
  for (size_t i = 0; i < chosen.size(); ++i) {
    BakedClip& clip = schedule.clips[i];
    clip.first_frame = static_cast<uint32_t>(schedule.frames.size());
    clip.frames = static_cast<uint32_t>(frames_in(clip.seconds, fps));
    for (uint32_t frame = 0; frame < clip.frames; ++frame)
      schedule.frames.emplace_back(chosen[i], frame == 0 ? 0 : double{clip.seconds} * frame / (clip.frames - 1));
  }
  if (schedule.frames.empty()) schedule.frames.emplace_back(kNone, 0);
  return schedule;
}

}  // namespace muster::baking
