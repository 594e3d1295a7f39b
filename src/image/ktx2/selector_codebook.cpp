#include "image/ktx2/selector_codebook.hpp"

#include <map>

#include "image/ktx2/basislz.hpp"

namespace muster::image::ktx2 {
namespace {

constexpr float kMostBits = 18;

template <class Visit>
void for_each_block(const Observations& seen, const Visit& visit) {
  for (const std::vector<Observation>& strip : seen) {
    for (const Observation& block : strip) visit(block);
  }
}

/// `counts` is how often each is expected, and `recent_share` how often the history is used in their place.
SelectorCodebook priced(const std::map<Selector, float>& counts, float recent_share) {
  std::vector<std::pair<Selector, float>> ranked(counts.begin(), counts.end());
  std::ranges::stable_sort(ranked, std::greater(), &std::pair<Selector, float>::second);
  float total = 0;
  for (const auto& [selector, count] : ranked) total += count;
  std::vector<Selector> selectors;
  std::vector<float> bits;
  for (const auto& [selector, count] : ranked) {
    selectors.push_back(selector);
    bits.push_back(std::min(bits_for(count * (1 - recent_share), total), kMostBits));
  }
  // The front of the history holds what is used most.
  std::vector<float> history_bits(kHistorySize);
  for (size_t place = 0; place < kHistorySize; ++place)
    history_bits[place] = bits_for(recent_share, 3.4F * (static_cast<float>(place) + 2.5F));
  return {{std::move(selectors), std::move(bits)}, std::move(history_bits)};
}

}  // namespace

SelectorTable::SelectorTable(std::vector<Selector> all, std::vector<float> their_bits)
    : selectors(std::move(all)),
      bits(std::move(their_bits)),
      groups(round_up(selectors.size(), kGroupSize) / kGroupSize) {
  for (size_t place = 0; place < groups.size() * kGroupSize; ++place) {
    const size_t source = std::min(place, selectors.size() - 1);
    Group& group = groups[place / kGroupSize];
    int squares = 0;
    for (size_t i = 0; i < 16; ++i) {
      const int level = kLevels[level_of(selectors[source], i)];
      group.pairs[i / 2][place % kGroupSize] |= static_cast<uint16_t>((level - kLevels.front()) / 4 << 8 * (i % 2));
      squares += level * level;
    }
    group.squares[place % kGroupSize] = static_cast<int16_t>(squares / 8);
    group.bits[place % kGroupSize] = static_cast<int16_t>(bits[source] * kUnitsInABit);
  }
}

SelectorCodebook first_selectors() {
  return priced({{0, 1}, {0x55555555, 1}, {0xAAAAAAAA, 1}, {0xFFFFFFFF, 1}}, 0.25F);
}

std::vector<Selector> centre_selectors(std::vector<Selector> selectors, const Observations& seen) {
  std::vector<std::array<float, 16>> sums(selectors.size());
  std::vector<float> weights(selectors.size());
  for_each_block(seen, [&](const Observation& block) {
    const Target target = block.target;
    const float weight = block.weight;
    std::array<float, 16>& sum = sums[block.selector];
    for (size_t i = 0; i < 16; ++i) sum[i] += weight * static_cast<float>(target[i]);
    weights[block.selector] += weight;
  });
  for (size_t index = 0; index < selectors.size(); ++index) {
    // Flat colours count on the flat selectors.
    if (weights[index] == 0 || selectors[index] % 0x55555555 == 0) continue;
    selectors[index] = 0;
    for (size_t i = 0; i < 16; ++i) {
      for (size_t level = 1; level < 4; ++level)
        selectors[index] +=
            (2 * sums[index][i] > weights[index] * static_cast<float>(kLevels[level - 1] + kLevels[level]) ? 1U : 0U)
            << 2 * i;
    }
  }
  return selectors;
}

SelectorCodebook learn_selectors(const SelectorCodebook& last, const Observations& seen, size_t size) {
  const std::vector<Selector> centred = centre_selectors(last.table.selectors, seen);
  std::vector<float> uses(centred.size());
  double blocks = 0;
  double recent = 0;
  double loss = 0;
  for_each_block(seen, [&](const Observation& block) {
    uses[block.selector] += block.is_recent ? 0.2F : 1;
    recent += block.is_recent ? 1 : 0;
    loss += block.loss;
    ++blocks;
  });
  std::map<Selector, float> counts;
  for (const Selector flat : first_selectors().table.selectors) counts[flat] = 1;
  for (size_t i = 0; i < centred.size(); ++i) {
    if (uses[i] > 0) counts[centred[i]] += uses[i] + 0.5F;
  }
  // Each block is drawn in proportion to its loss, as in k-means++.
  const double spacing = counts.size() < size ? loss / static_cast<double>(size - counts.size()) : 0;
  const auto newcomer = static_cast<float>(std::max((blocks - recent) / static_cast<double>(size) * 0.6, 1.0));
  double passed = 0;
  for_each_block(seen, [&](const Observation& block) {
    passed += block.loss;
    if (spacing == 0 || passed < spacing) return;
    passed = std::fmod(passed, spacing);
    counts.try_emplace(block.own, newcomer);
  });
  return priced(counts, static_cast<float>(std::clamp(recent / blocks, 0.1, 0.7)));
}

void add_own_selectors(std::vector<Selector>& selectors, Observations& seen) {
  std::vector<Observation*> needy;
  for (std::vector<Observation>& strip : seen) {
    for (Observation& block : strip) {
      if (block.loss > kRareSelectorBits) needy.push_back(&block);
    }
  }
  std::ranges::stable_sort(needy, {}, &Observation::own);
  std::vector<std::pair<float, std::span<Observation*>>> offers;
  for (auto first = needy.begin(), end = first; first != needy.end(); first = end) {
    float gain = -kNewSelectorBits;
    for (; end != needy.end() && (*end)->own == (*first)->own; ++end) gain += (*end)->loss - kRareSelectorBits;
    if (gain > 0) offers.emplace_back(gain, std::span(first, end));
  }
  std::ranges::stable_sort(offers, std::greater(), [](const auto& offer) { return offer.first; });
  offers.resize(std::min(offers.size(), kLargestCodebook - selectors.size()));
  for (const auto& [gain, blocks] : offers) {
    for (Observation* block : blocks) block->selector = static_cast<uint16_t>(selectors.size());
    selectors.push_back(blocks.front()->own);
  }
}

void order_selectors(Etc1sImage& image) {
  std::vector<uint16_t> numbers(image.selectors.size());
  for (const Slice& slice : image.slices) {
    for (const Indices& block : slice.blocks) numbers[block.selector] = 1;
  }
  std::vector<Selector> ordered;
  for (size_t i = 0; i < numbers.size(); ++i) {
    if (numbers[i] != 0) ordered.push_back(image.selectors[i]);
  }
  std::ranges::sort(ordered);
  ordered.erase(std::ranges::unique(ordered).begin(), ordered.end());
  for (size_t i = 0; i < numbers.size(); ++i)
    numbers[i] = static_cast<uint16_t>(std::ranges::lower_bound(ordered, image.selectors[i]) - ordered.begin());
  image.selectors = std::move(ordered);
  for (Slice& slice : image.slices) {
    for (Indices& block : slice.blocks) block.selector = numbers[block.selector];
  }
}

}  // namespace muster::image::ktx2
