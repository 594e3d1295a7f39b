#pragma once

#include <algorithm>
#include <map>

#include "base/json.hpp"

namespace muster::battle {

/// The milliseconds of each stage in each frame.
class Timings {
 public:
  void add(const std::string& stage, double milliseconds) { times_[stage].push_back(milliseconds); }

  /// Of the last so many frames; 0 for a stage that has none.
  double median(const std::string& stage, size_t frames = SIZE_MAX) const {
    const auto found = times_.find(stage);
    if (found == times_.end()) return 0;
    const std::vector<double>& all = found->second;
    std::vector<double> last(all.end() - static_cast<ptrdiff_t>(std::min(frames, all.size())), all.end());
    const auto middle = last.begin() + std::ssize(last) / 2;
    std::ranges::nth_element(last, middle);
    return *middle;
  }

  Json medians() const {
    Json result = Json::object();
    for (const auto& [stage, values] : times_) result.edit(stage) = median(stage);
    return result;
  }

 private:
  std::map<std::string, std::vector<double>> times_;
};

/// The stages in the order that they are shown, with their labels.
inline constexpr auto kStages = std::to_array<std::pair<const char*, const char*>>({
    {"simulate", "simulate"},
    {"grid", "  grid"},
    {"think", "  think"},
    {"move", "  move"},
    {"lists", "lists"},
    {"upload", "upload"},
    {"record", "record"},
    {"gpu", "GPU"},
    {"gpuUpload", "  upload"},
    {"gpuCull", "  cull"},
    {"gpuShadows", "  shadows"},
    {"gpuFar", "  impostors"},
    {"gpuDraw", "  draw"},
    {"frame", "frame"},
    {"plainCopy", "a plain copy of the lists' bytes"},
});

inline constexpr size_t kWarmUpFrames = 3;

}  // namespace muster::battle
