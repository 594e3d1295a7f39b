#include "image/ktx2/huffman.hpp"

#include <algorithm>
#include <array>

namespace muster::image::ktx2 {
namespace {

constexpr unsigned kLongestCode = 16;
constexpr unsigned kLongestTableCode = 7;
constexpr auto kTableOrder =
    std::to_array<uint8_t>({17, 18, 19, 20, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15, 16});

/// The symbols of a table after those for single lengths.
struct Run {
  bool is_zeros;
  unsigned bits;
  size_t least;
};
constexpr size_t kFirstRun = kLongestCode + 1;
constexpr auto kRuns = std::to_array<Run>({{true, 3, 3}, {true, 7, 11}, {false, 2, 3}, {false, 7, 7}});

/// As in RFC 1951, with each code's bits in the order of the stream.
std::vector<uint16_t> canonical_codes(std::span<const uint8_t> lengths) {
  std::array<uint32_t, kLongestCode + 2> next{};
  for (const uint8_t length : lengths) next[length + 1U] += length > 0 ? 1 : 0;
  for (size_t length = 1; length < next.size(); ++length) next[length] = (next[length] + next[length - 1]) << 1;
  if (next.back() > 2U << kLongestCode) fail_damaged("a Huffman table has too many codes");
  std::vector<uint16_t> codes(lengths.size());
  for (size_t symbol = 0; symbol < codes.size(); ++symbol) {
    uint32_t code = next[lengths[symbol]]++;
    for (unsigned bit = 0; bit < lengths[symbol]; ++bit, code >>= 1)
      codes[symbol] = static_cast<uint16_t>(codes[symbol] << 1 | (code & 1));
  }
  return codes;
}

/// Of the leaves of a Huffman tree, whose weights ascend (van Leeuwen 1976).
std::vector<unsigned> leaf_depths(std::vector<uint64_t> weights) {
  const size_t leaves = weights.size();
  std::vector<size_t> parents(2 * leaves - 1);
  for (size_t leaf = 0, inner = leaves; weights.size() < parents.size();) {
    uint64_t sum = 0;
    for (int child = 0; child < 2; ++child) {
      const bool takes_leaf = leaf < leaves && (inner == weights.size() || weights[leaf] <= weights[inner]);
      const size_t lightest = takes_leaf ? leaf++ : inner++;
      sum += weights[lightest];
      parents[lightest] = weights.size();
    }
    weights.push_back(sum);
  }
  std::vector<unsigned> depths(parents.size());
  for (size_t node = parents.size() - 1; node-- > 0;) depths[node] = depths[parents[node]] + 1;
  depths.resize(leaves);
  return depths;
}

std::vector<uint8_t> code_lengths(std::span<const uint32_t> counts, unsigned longest) {
  std::vector<size_t> used;
  for (size_t symbol = 0; symbol < counts.size(); ++symbol) {
    if (counts[symbol] > 0) used.push_back(symbol);
  }
  // The reference transcoder refuses an empty table.
  if (used.empty()) used.push_back(0);
  std::vector<uint8_t> lengths(used.back() + 1);
  std::ranges::stable_sort(used, {}, [&](size_t symbol) { return counts[symbol]; });
  std::vector<uint64_t> weights(used.size());
  // Raising the rarest weights flattens a tree that is too deep.
  for (uint64_t least = 1;; least *= 2) {
    for (size_t i = 0; i < used.size(); ++i) weights[i] = std::max<uint64_t>(counts[used[i]], least);
    const std::vector<unsigned> depths = leaf_depths(weights);
    if (std::ranges::max(depths) > longest) continue;
    for (size_t i = 0; i < used.size(); ++i) lengths[used[i]] = static_cast<uint8_t>(std::max(depths[i], 1U));
    return lengths;
  }
}

}  // namespace

HuffmanDecoder::HuffmanDecoder(std::span<const uint8_t> lengths)
    : longest_(lengths.empty() ? 0 : std::ranges::max(lengths)), entries_(size_t{1} << longest_) {
  const std::vector<uint16_t> codes = canonical_codes(lengths);
  for (size_t symbol = 0; symbol < codes.size(); ++symbol) {
    for (size_t bits = codes[symbol]; lengths[symbol] > 0 && bits < entries_.size();
         bits += size_t{1} << lengths[symbol])
      entries_[bits] = {static_cast<uint16_t>(symbol), lengths[symbol]};
  }
}

HuffmanDecoder HuffmanDecoder::read_table(BitReader& reader) {
  const size_t size = reader.read(14);
  std::vector<uint8_t> lengths;
  if (size == 0) return HuffmanDecoder(lengths);
  std::array<uint8_t, kTableOrder.size()> inner_lengths{};
  const size_t listed = reader.read(5);
  if (listed > inner_lengths.size()) fail_damaged("a Huffman table is invalid");
  for (size_t i = 0; i < listed; ++i) inner_lengths[kTableOrder[i]] = static_cast<uint8_t>(reader.read(3));
  const HuffmanDecoder inner(inner_lengths);
  while (lengths.size() < size) {
    const uint32_t symbol = inner.read(reader);
    if (symbol < kFirstRun) {
      lengths.push_back(static_cast<uint8_t>(symbol));
      continue;
    }
    const Run& run = kRuns[symbol - kFirstRun];
    const uint8_t length = run.is_zeros || lengths.empty() ? 0 : lengths.back();
    lengths.resize(lengths.size() + run.least + reader.read(run.bits), length);
    if (lengths.size() > size || (length == 0 && !run.is_zeros)) fail_damaged("a Huffman table is invalid");
  }
  return HuffmanDecoder(lengths);
}

HuffmanEncoder::HuffmanEncoder(std::span<const uint32_t> counts, unsigned longest)
    : lengths_(code_lengths(counts, longest)), codes_(canonical_codes(lengths_)) {}

void HuffmanEncoder::write_table(BitWriter& writer) const {
  std::vector<std::pair<size_t, size_t>> runs;  // each a symbol, and the lengths that it stands for
  std::array<uint32_t, kTableOrder.size()> counts{};
  for (size_t at = 0; at < lengths_.size(); at += runs.back().second) {
    const uint8_t length = lengths_[at];
    size_t same = 1;
    while (at + same < lengths_.size() && lengths_[at + same] == length) ++same;
    runs.emplace_back(length, 1);
    for (size_t i = 0; i < kRuns.size(); ++i) {
      const Run& run = kRuns[i];
      const bool suits = run.is_zeros ? length == 0 : length > 0 && at > 0 && lengths_[at - 1] == length;
      if (suits && same >= run.least)
        runs.back() = {kFirstRun + i, std::min(same, run.least + (size_t{1} << run.bits) - 1)};
    }
    ++counts[runs.back().first];
  }
  const HuffmanEncoder inner(counts, kLongestTableCode);
  writer.write(static_cast<uint32_t>(lengths_.size()), 14);
  writer.write(kTableOrder.size(), 5);
  for (const uint8_t symbol : kTableOrder) writer.write(symbol < inner.lengths_.size() ? inner.lengths_[symbol] : 0, 3);
  for (const auto& [symbol, count] : runs) {
    inner.write(writer, symbol);
    if (symbol >= kFirstRun)
      writer.write(static_cast<uint32_t>(count - kRuns[symbol - kFirstRun].least), kRuns[symbol - kFirstRun].bits);
  }
}

}  // namespace muster::image::ktx2
