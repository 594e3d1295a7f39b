#include "image/ktx2/endpoint_codebook.hpp"

#include <numeric>
#include <queue>

#include "base/parallel.hpp"
#include "image/ktx2/basislz.hpp"

namespace muster::image::ktx2 {
namespace {

constexpr uint32_t kAbsent = UINT32_MAX;
// What an entry takes in the codebook and in a Huffman table.
constexpr float kEntryBits = 24;
constexpr int kRounds = 2;

struct Wish {
  Endpoint endpoint;
  std::array<Texel, 4> palette;
  float count;
  float users;
  uint32_t stand_in = 0;  ///< the most wanted of its cell, which is always allowed
  uint32_t entry = kAbsent;
  /// Allowed wishes next to it on the grid, each with the error that it would add to a block.
  std::vector<std::pair<uint32_t, float>> neighbours;
};

/// Of 3 x 3 x 3 colours at one intensity. There are fewer cells than a codebook has room for.
constexpr size_t kCells = size_t{11} * 11 * 11 * 8;
size_t cell_of(const Endpoint& endpoint) {
  const auto third = [&](size_t k) { return size_t{endpoint.colour[k]} / 3; };
  return ((third(0) * 11 + third(1)) * 11 + third(2)) * 8 + endpoint.intensity;
}

/// Gives an entry to as many as fit, most wanted first. Returns those.
std::vector<uint32_t> allow(std::vector<Wish>& wishes) {
  std::vector<uint32_t> order(wishes.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](uint32_t i) { return wishes[i].count; });
  std::vector<uint32_t> leaders(kCells, kAbsent);
  for (const uint32_t i : order) {
    uint32_t& leader = leaders[cell_of(wishes[i].endpoint)];
    wishes[i].stand_in = leader = leader == kAbsent ? i : leader;
  }
  std::ranges::stable_partition(order, [&](uint32_t i) { return wishes[i].stand_in == i; });
  order.resize(std::min(order.size(), kLargestCodebook));
  for (uint32_t entry = 0; const uint32_t i : order) wishes[i].entry = entry++;
  return order;
}

void find_neighbours(Wish& wish, std::span<const Wish> wishes, std::span<const uint32_t> numbers) {
  const auto add = [&](uint32_t other) {
    if (other == kAbsent || wishes[other].entry == kAbsent) return;
    // Selectors make up for part of a change in brightness, but for none in hue. Most texels are at the inner levels.
    float error = 0;
    for (size_t level = 0; level < 4; ++level) {
      const Texel from = wish.palette[level];
      const Texel to = wishes[other].palette[level];
      const auto brighter = static_cast<float>(to[0] - from[0] + 2 * (to[1] - from[1]) + to[2] - from[2]);
      error += (level % 3 == 0 ? 0.8F : 2.4F) *
               (static_cast<float>(colour_error(from, to)) - 0.8F * brighter * brighter / 4);
    }
    wish.neighbours.emplace_back(other, error);
  };
  for (int step = 0; step < 81; ++step) {
    Endpoint near = wish.endpoint;
    for (int rest = step; uint8_t* field : {&near.colour[0], &near.colour[1], &near.colour[2], &near.intensity})
      *field = static_cast<uint8_t>(*field + std::exchange(rest, rest / 3) % 3 - 1);
    if (std::ranges::max(near.colour) < 32 && near.intensity < 8) add(numbers[near.key()]);
  }
  if (wish.neighbours.empty()) add(wish.stand_in);
}

EndpointCodebook::Entry entry_of(const Wish& wish, float bits) {
  EndpointCodebook::Entry entry{wish.endpoint, {}, {}, bits};
  for (size_t level = 0; const auto [red, green, blue, alpha] : wish.palette) {
    entry.palette[level] = {red | uint32_t{blue} << 16, green | uint32_t{green} << 16};
    entry.lumas[level++] = static_cast<float>(red + 2 * green + blue);
  }
  return entry;
}

/// By endpoint: those that it follows or precedes where a step is coded, once for each time.
std::vector<std::vector<uint16_t>> find_steps(const Etc1sImage& image) {
  std::vector<std::vector<uint16_t>> steps(image.endpoints.size());
  for (const Slice& slice : image.slices) {
    uint16_t last = slice.blocks.front().endpoint;
    steps[last].push_back(last);
    for (size_t y = 0, i = 0; y < slice.grid.rows; ++y) {
      for (size_t x = 0; x < slice.grid.columns; ++x, ++i) {
        const uint16_t before = std::exchange(last, slice.blocks[i].endpoint);
        if (prediction_of(slice, x, y) != kDelta) continue;
        steps[last].push_back(before);
        steps[before].push_back(last);
      }
    }
  }
  return steps;
}

}  // namespace

// Entropy-constrained vector quantization (Chou, Lookabaugh and Gray 1989), on the grid that endpoints lie on.
EndpointCodebook::EndpointCodebook(std::vector<uint32_t> counts, float price) : numbers(std::move(counts)) {
  std::vector<Wish> wishes;
  float total = 0;
  for (uint32_t key = 0; key < numbers.size(); ++key) {
    const auto count = static_cast<float>(std::exchange(numbers[key], kAbsent));
    if (count == 0) continue;
    numbers[key] = static_cast<uint32_t>(wishes.size());
    wishes.push_back({Endpoint::from_key(key), Endpoint::from_key(key).palette(), count, count});
    total += count;
  }
  const std::vector<uint32_t> allowed = allow(wishes);
  parallel_for(wishes.size(), 256, [&](size_t i) { find_neighbours(wishes[i], wishes, numbers); });

  std::vector<float> bits(wishes.size());
  const auto cost_of = [&](const std::pair<uint32_t, float>& neighbour) {
    return neighbour.second + price * bits[neighbour.first];
  };
  for (int round = 0;; ++round) {
    for (const uint32_t i : allowed) {
      const float users = std::max(std::exchange(wishes[i].users, 0.0F), std::max(wishes[i].count * 0.05F, 1.0F));
      bits[i] = bits_for(users, total) + kEntryBits / users;
    }
    if (round == kRounds) break;
    for (const Wish& wish : wishes) wishes[std::ranges::min(wish.neighbours, {}, cost_of).first].users += wish.count;
  }
  for (const uint32_t i : allowed) entries.push_back(entry_of(wishes[i], bits[i]));
  shortlists.resize(wishes.size());
  parallel_for(wishes.size(), 256, [&](size_t i) {
    std::vector<std::pair<float, uint32_t>> ranked;
    for (const auto& neighbour : wishes[i].neighbours)
      ranked.emplace_back(neighbour.first == i ? -1 : cost_of(neighbour), wishes[neighbour.first].entry);
    const size_t count = std::min(ranked.size(), shortlists[i].size());
    std::ranges::partial_sort(ranked, ranked.begin() + static_cast<ptrdiff_t>(count));
    for (size_t k = 0; k < shortlists[i].size(); ++k)
      shortlists[i][k] = static_cast<uint16_t>(ranked[k % count].second);
  });
}

// Grows a line from its middle: the endpoint with the most steps to it joins at the end that those are nearer to
// (Zeng, Li and Lei 2000).
void order_endpoints(Etc1sImage& image) {
  const std::vector<std::vector<uint16_t>> steps = find_steps(image);
  std::vector<int32_t> pulls(steps.size());  // the steps to the line; far below 0 once it is placed
  std::vector<std::optional<int>> places(steps.size());
  std::priority_queue<std::tuple<int32_t, size_t, uint16_t>> waiting;
  for (size_t i = 0; i < steps.size(); ++i) {
    if (!steps[i].empty()) waiting.emplace(0, steps[i].size(), i);
  }
  std::array ends = {0, 1};  // the free places on either side
  for (std::vector<uint16_t> pulled; !waiting.empty(); pulled.clear()) {
    const uint16_t next = std::get<2>(waiting.top());
    waiting.pop();
    if (places[next]) continue;
    float leftwards = 0;
    for (const uint16_t other : steps[next]) {
      if (const std::optional<int> place = places[other]) {
        leftwards += bits_for(static_cast<float>(*place - ends[0]), static_cast<float>(ends[1] - *place));
      } else if (++pulls[other] > 0) {
        pulled.push_back(other);
      }
    }
    places[next] = leftwards > 0 ? ends[0]-- : ends[1]++;
    std::ranges::sort(pulled);
    pulled.erase(std::ranges::unique(pulled).begin(), pulled.end());
    for (const uint16_t other : pulled) waiting.emplace(pulls[other], steps[other].size(), other);
  }
  std::vector<Endpoint> ordered(static_cast<size_t>(ends[1] - ends[0] - 1));
  std::vector<uint16_t> numbers(steps.size());
  for (size_t i = 0; i < steps.size(); ++i) {
    if (const std::optional<int> place = places[i])
      ordered[numbers[i] = static_cast<uint16_t>(*place - ends[0] - 1)] = image.endpoints[i];
  }
  image.endpoints = std::move(ordered);
  for (Slice& slice : image.slices) {
    for (Indices& block : slice.blocks) block.endpoint = numbers[block.endpoint];
  }
}

}  // namespace muster::image::ktx2
