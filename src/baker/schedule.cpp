#include "baker/schedule.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "gltf/clips.hpp"

namespace muster::baker {
namespace {

// Each frame is a layer of an array texture in WebGL viewers, and a clip is a byte in an instance.
constexpr double kMostFrames = 2048;
constexpr size_t kMostClips = 256;
constexpr int kUsualFps = 30;
constexpr int kLowestFps = 8;
constexpr int kHighestFps = 120;
constexpr double kBlendingTolerance = 0.001;

double frames_in(double seconds, double fps) { return seconds > 0 ? std::max(std::round(seconds * fps), 1.0) + 1 : 1; }

/// The farthest that blending two frames strays from the true pose between them, as a share of the figure's size.
double blending_error(const Figure& figure, Id clip, double seconds, size_t gaps) {
  const auto pose = [&](double at) {
    return figure.pose(clip, seconds * at / static_cast<double>(gaps), figure.vertices() / 64 + 1);
  };
  std::vector<Vertex> last = pose(0);
  Bounds<vec3> bounds;
  for (const Vertex& vertex : last) bounds.add(vertex.position);
  float error = 0;
  for (size_t gap = 0; gap < gaps; ++gap) {
    const std::vector<Vertex> middle = pose(static_cast<double>(gap) + 0.5);
    std::vector<Vertex> next = pose(static_cast<double>(gap) + 1);
    for (size_t i = 0; i < middle.size(); ++i)
      error = std::max(error, glm::distance(middle[i].position, (last[i].position + next[i].position) / 2.0F));
    last = std::move(next);
  }
  return error / std::max(glm::length(bounds.size()), 1e-20F);
}

/// A frame on each key if the clip was sampled at a usual rate, and more between them where it turns fast.
double fitting_frames(const Figure& figure, Id clip, double seconds) {
  if (seconds <= 0) return 1;
  auto gaps = static_cast<double>(figure.rig().key_times(clip).size() - 1);
  if (gaps < 20 * seconds || gaps > 2.01 * kUsualFps * seconds) gaps = frames_in(seconds, kUsualFps) - 1;
  double finer = gaps;
  while (finer + gaps <= kHighestFps * seconds + 0.5 &&
         blending_error(figure, clip, seconds, static_cast<size_t>(finer)) > kBlendingTolerance)
    finer += gaps;
  return finer + 1;
}

}  // namespace

Schedule plan_frames(const gltf::Document& document, const Figure& figure, const BakeOptions& options) {
  if (!(options.fps >= 0)) fail("--fps must not be negative");
  if (options.pose) return {{}, {{gltf::find_clip(document, options.pose->clip), options.pose->seconds}}};
  Ids chosen = all_ids(options.clips.empty() ? document.animations.size() : 0);
  for (const std::string& clip : options.clips) chosen.push_back(gltf::find_clip(document, clip));
  if (chosen.size() > kMostClips)
    throw Error(text("{} clips are over the limit of {}", chosen.size(), kMostClips), "choose some with --clips");

  Schedule schedule;
  for (const Id clip : chosen) {
    const std::vector<float> keys = figure.rig().key_times(clip);
    schedule.clips.push_back({.name = gltf::name_of_clip(document.animations[clip]),
                              .seconds = keys.empty() ? 0 : std::max(keys.back(), 0.0F)});
  }
  std::vector<double> counts(chosen.size());
  const auto frames = [&] { return std::max(std::accumulate(counts.begin(), counts.end(), 0.0), 1.0); };
  const auto bytes = [&] { return frames() * static_cast<double>(figure.frame_bytes()); };
  const auto fits = [&] { return frames() <= kMostFrames && bytes() <= static_cast<double>(options.max_bytes); };
  const auto fits_at = [&](double rate) {
    for (size_t i = 0; i < counts.size(); ++i) counts[i] = frames_in(schedule.clips[i].seconds, rate);
    return fits();
  };
  double fps = options.fps > 0 ? options.fps : kUsualFps;
  while (options.fps == 0 && fps > kLowestFps && !fits_at(fps)) --fps;
  if (!fits_at(fps)) {
    throw Error(text("at {} fps the bake has {:.0f} frames in {:.0f} MiB, and the limits are {} frames and {} MiB", fps,
                     frames(), bytes() / 0x1p20, kMostFrames, options.max_bytes >> 20),
                "choose fewer clips with --clips, or lower --fps");
  }
  if (options.fps == 0 && fps == kUsualFps) {
    for (size_t i = 0; i < counts.size(); ++i) counts[i] = fitting_frames(figure, chosen[i], schedule.clips[i].seconds);
    if (!fits()) fits_at(fps);
  }
  for (size_t i = 0; i < chosen.size(); ++i) {
    BakedClip& clip = schedule.clips[i];
    clip.first_frame = static_cast<uint32_t>(schedule.frames.size());
    clip.frames = static_cast<uint32_t>(counts[i]);
    for (uint32_t frame = 0; frame < clip.frames; ++frame)
      schedule.frames.emplace_back(chosen[i], frame == 0 ? 0 : double{clip.seconds} * frame / (clip.frames - 1));
  }
  if (schedule.frames.empty()) schedule.frames.emplace_back(kNone, 0);
  return schedule;
}

}  // namespace muster::baker
