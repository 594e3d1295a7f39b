#include "geometry/delta_order.hpp"

#include <meshoptimizer.h>

#include <algorithm>

#include "base/parallel.hpp"

namespace muster::geometry {
namespace {

// The triangles that may go next. Four times as many save another 2%, in four times the time.
constexpr size_t kChoices = 32;
constexpr size_t kIndicesInATask = size_t{3} * 8192;

using Key = std::array<int8_t, 16>;

/// About the bits that the codec spends.
int cost_between(const Key& from, const Key& to) {
  uint8_t bits = 0;
  for (size_t k = 0; k < from.size(); ++k) {
    const auto up = static_cast<uint8_t>(to[k] - from[k]);
    const uint8_t step = std::min(up, static_cast<uint8_t>(-up));
    bits += (step > 0 ? 1 : 0) + (step > 1 ? 3 : 0) + (step > 7 ? 4 : 0);
  }
  return bits;
}

class Walk {
 public:
  Walk(const Topology& stretch, const Topology& whole, std::span<const Stream> streams)
      : indices_(stretch.indices.size()), keys_(stretch.vertices.size()), is_seen_(keys_.size()) {
    meshopt_optimizeVertexCacheStrip(indices_.data(), stretch.indices.data(), indices_.size(), keys_.size());
    for (size_t i = 0; i < keys_.size(); ++i) {
      size_t filled = 0;
      for (const Stream& stream : streams) {
        const size_t size = std::min(stream.format.size(), sizeof(Key) - filled);
        std::memcpy(keys_[i].data() + std::exchange(filled, filled + size),
                    stream.at(whole.vertices[stretch.vertices[i]]), size);
      }
    }
  }

  Ids run() {
    Ids order;
    order.reserve(indices_.size());
    for (size_t next = 0; order.size() < indices_.size();) {
      for (; waiting_.size() < kChoices && next < indices_.size(); next += 3)
        waiting_.push_back(describe(&indices_[next]));
      const auto [chosen, turn] = choose();
      for (size_t k = 0; k < 3; ++k) {
        const Id vertex = order.emplace_back(waiting_[chosen].corners[(k + turn) % 3]);
        if (std::exchange(is_seen_[vertex], 1) == 0) last_ = keys_[vertex];
      }
      waiting_.erase(waiting_.begin() + static_cast<ptrdiff_t>(chosen));
    }
    return order;
  }

 private:
  struct Triangle {
    const Id* corners;
    std::array<int, 3> inner_costs;  ///< by the corner that it starts from
  };

  Triangle describe(const Id* corners) const {
    const auto edge = [&](size_t k) { return cost_between(keys_[corners[k]], keys_[corners[(k + 1) % 3]]); };
    const std::array costs = {edge(0), edge(1), edge(2)};
    return {corners, {costs[0] + costs[1], costs[1] + costs[2], costs[2] + costs[0]}};
  }

  /// A triangle that joins what is there comes first, for the sake of the indices and the vertex cache.
  std::pair<size_t, size_t> choose() const {
    std::pair<size_t, size_t> best(0, 0);
    int most_seen = 0;
    for (size_t i = 0; i < waiting_.size() && most_seen < 2; ++i) {
      const Id* corners = waiting_[i].corners;
      const int seen = is_seen_[corners[0]] + is_seen_[corners[1]] + is_seen_[corners[2]];
      if (seen > most_seen) best.first = i;
      most_seen = std::max(seen, most_seen);
    }
    int least = std::numeric_limits<int>::max();
    for (size_t i = 0; most_seen == 0 && i < waiting_.size(); ++i) {
      for (size_t turn = 0; turn < 3; ++turn) {
        const int cost = cost_between(last_, keys_[waiting_[i].corners[turn]]) + waiting_[i].inner_costs[turn];
        if (cost < least) best = {i, turn};
        least = std::min(cost, least);
      }
    }
    return best;
  }

  Ids indices_;
  std::vector<Key> keys_;
  std::vector<uint8_t> is_seen_;
  std::vector<Triangle> waiting_;
  Key last_{};
};

}  // namespace

Topology ordered_for_deltas(const Topology& topology, std::span<const Stream> streams, const Ids& stretches) {
  std::vector<std::span<const Id>> tasks;
  for (size_t first = 0; const size_t end : stretches) {
    for (; first < end; first += tasks.back().size())
      tasks.push_back(std::span(topology.indices).subspan(first, std::min(end - first, kIndicesInATask)));
  }
  Topology result = topology;
  parallel_for(tasks.size(), 1, [&](size_t i) {
    const Topology stretch = make_topology(tasks[i]);
    std::ranges::transform(Walk(stretch, topology, streams).run(),
                           result.indices.begin() + (tasks[i].data() - topology.indices.data()),
                           [&](Id vertex) { return stretch.vertices[vertex]; });
  });
  meshopt_optimizeVertexFetch(result.vertices.data(), result.indices.data(), result.indices.size(),
                              topology.vertices.data(), topology.vertices.size(), sizeof(Id));
  return result;
}

}  // namespace muster::geometry
