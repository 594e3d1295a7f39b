#include "image/ktx2/basislz.hpp"

#include "base/parallel.hpp"
#include "image/ktx2/huffman.hpp"

namespace muster::image::ktx2 {
namespace {

/// Symbols and plain bits in the order of the stream. They wait here until their tables are known.
class Symbols {
 public:
  void add(size_t table, size_t symbol) {
    items_.push_back({static_cast<uint16_t>(symbol), static_cast<uint8_t>(table), 0});
  }
  void add_bits(size_t value, unsigned count) {
    items_.push_back({static_cast<uint16_t>(value), 0, static_cast<uint8_t>(count)});
  }
  /// In chunks of `bits`, each with one more that says whether another follows.
  void add_number(size_t value, unsigned bits) {
    const size_t more = size_t{1} << bits;
    for (; value >= more; value >>= bits) add_bits(value % more | more, bits + 1);
    add_bits(value, bits + 1);
  }

  /// One code for each table, over all the streams. Their tables are written.
  static std::vector<HuffmanEncoder> make_codes(std::span<const Symbols> streams, size_t tables, BitWriter& writer) {
    std::vector<std::vector<uint32_t>> counts(tables, std::vector<uint32_t>(1));
    for (const Symbols& stream : streams) {
      for (const Item& item : stream.items_) {
        if (item.bits > 0) continue;
        if (item.value >= counts[item.table].size()) counts[item.table].resize(item.value + 1U);
        ++counts[item.table][item.value];
      }
    }
    std::vector<HuffmanEncoder> codes(counts.begin(), counts.end());
    for (const HuffmanEncoder& code : codes) code.write_table(writer);
    return codes;
  }

  std::vector<uint8_t> write(std::span<const HuffmanEncoder> codes, BitWriter writer = {}) const {
    for (const Item& item : items_) {
      if (item.bits > 0) {
        writer.write(item.value, item.bits);
      } else {
        codes[item.table].write(writer, item.value);
      }
    }
    return writer.finish();
  }

  /// After its own tables.
  std::vector<uint8_t> write_alone(size_t tables, BitWriter writer = {}) const {
    const std::vector<HuffmanEncoder> codes = make_codes({this, 1}, tables, writer);
    return write(codes, std::move(writer));
  }

 private:
  struct Item {
    uint16_t value;
    uint8_t table;
    uint8_t bits;  ///< 0 for a symbol
  };
  std::vector<Item> items_;
};

std::vector<uint8_t> write_endpoints(std::span<const Endpoint> endpoints) {
  constexpr size_t kIntensityTable = 3;
  const bool is_grey = std::ranges::all_of(
      endpoints, [](const Endpoint& one) { return one.colour[0] == one.colour[1] && one.colour[1] == one.colour[2]; });
  Symbols symbols;
  symbols.add_bits(is_grey ? 1 : 0, 1);
  Endpoint last{{16, 16, 16}, 0};
  for (const Endpoint& endpoint : endpoints) {
    symbols.add(kIntensityTable, (endpoint.intensity - last.intensity) & 7);
    for (size_t k = 0; k < (is_grey ? 1 : 3); ++k)
      symbols.add(colour_table_after(last.colour[k]), (endpoint.colour[k] - last.colour[k]) & 31);
    last = endpoint;
  }
  return symbols.write_alone(kIntensityTable + 1);
}

std::vector<uint8_t> write_selectors(std::span<const Selector> selectors) {
  BitWriter plain;
  plain.write(4, 3);
  for (const Selector selector : selectors) plain.write(selector, 32);
  Symbols changes;
  for (unsigned shift = 0; shift < 32; shift += 8) changes.add_bits(selectors.front() >> shift & 255, 8);
  for (size_t i = 1; i < selectors.size(); ++i) {
    for (unsigned shift = 0; shift < 32; shift += 8) changes.add(0, (selectors[i] ^ selectors[i - 1]) >> shift & 255);
  }
  BitWriter coded;
  coded.write(0, 3);
  return std::ranges::min(plain.finish(), changes.write_alone(1, std::move(coded)), {}, &std::vector<uint8_t>::size);
}

enum SliceTable : uint8_t { kPredictionTable, kDeltaTable, kSelectorTable, kRunTable, kSliceTables };

/// By group of 2 x 2 blocks.
std::vector<uint8_t> predictions_of(const Slice& slice) {
  const size_t columns = (slice.grid.columns + 1) / 2;
  std::vector<uint8_t> groups(columns * ((slice.grid.rows + 1) / 2));
  for (size_t y = 0; y < slice.grid.rows; ++y) {
    for (size_t x = 0; x < slice.grid.columns; ++x)
      groups[y / 2 * columns + x / 2] |=
          static_cast<uint8_t>(prediction_of(slice, x, y) << (4 * (y % 2) + 2 * (x % 2)));
  }
  return groups;
}

class SliceCoder {
 public:
  SliceCoder(const Etc1sImage& image, const Slice& slice)
      : image_(image), slice_(slice), groups_(predictions_of(slice)) {}

  Symbols code() {
    const size_t columns = (slice_.grid.columns + 1) / 2;
    size_t last = 0;
    for (size_t y = 0, i = 0; y < slice_.grid.rows; ++y) {
      for (size_t x = 0; x < slice_.grid.columns; ++x, ++i) {
        const size_t group = y / 2 * columns + x / 2;
        if (x % 2 == 0 && y % 2 == 0 && group >= next_group_) add_predictions(group);
        const size_t endpoint = slice_.blocks[i].endpoint;
        if ((groups_[group] >> (4 * (y % 2) + 2 * (x % 2)) & 3) == kDelta)
          symbols_.add(kDeltaTable, endpoint - last + (endpoint < last ? image_.endpoints.size() : 0));
        last = endpoint;
        if (i >= next_block_) add_selectors(i);
      }
    }
    return std::move(symbols_);
  }

 private:
  void add_predictions(size_t first) {
    size_t run = 0;
    while (first > 0 && first + run < groups_.size() && groups_[first + run] == groups_[first - 1]) ++run;
    if (run < kShortestRun) return symbols_.add(kPredictionTable, groups_[first]);
    symbols_.add(kPredictionTable, kRepeatPredictions);
    symbols_.add_number(run - kShortestRun, 4);
    next_group_ = first + run;
  }

  void add_selectors(size_t first) {
    const std::span<const uint16_t> recent = history_.entries();
    size_t run = 0;
    while (first + run < slice_.blocks.size() && slice_.blocks[first + run].selector == recent.front()) ++run;
    if (run >= kShortestRun) {
      symbols_.add(kSelectorTable, image_.selectors.size() + kHistorySize);
      symbols_.add(kRunTable, std::min<size_t>(run - kShortestRun, kLongRun));
      if (run - kShortestRun >= kLongRun) symbols_.add_number(run - kShortestRun, 7);
      next_block_ = first + run;
      return;
    }
    const uint16_t selector = slice_.blocks[first].selector;
    const auto place = static_cast<size_t>(std::ranges::find(recent, selector) - recent.begin());
    if (place < kHistorySize) {
      symbols_.add(kSelectorTable, image_.selectors.size() + place);
      history_.use(place);
    } else {
      symbols_.add(kSelectorTable, selector);
      history_.add(selector);
    }
  }

  const Etc1sImage& image_;
  const Slice& slice_;
  std::vector<uint8_t> groups_;
  History history_{kHistorySize};
  Symbols symbols_;
  size_t next_group_ = 0;  ///< after the run that was coded last
  size_t next_block_ = 0;
};

}  // namespace

void write_basislz(const Etc1sImage& image, Container& file) {
  std::vector<Symbols> streams(image.slices.size());
  parallel_for(streams.size(), 1, [&](size_t i) { streams[i] = SliceCoder(image, image.slices[i]).code(); });
  BitWriter writer;
  const std::vector<HuffmanEncoder> codes = Symbols::make_codes(streams, kSliceTables, writer);
  writer.write(kHistorySize, 13);
  std::vector<std::vector<uint8_t>> slices(streams.size());
  parallel_for(streams.size(), 1, [&](size_t i) { slices[i] = streams[i].write(codes); });

  const std::array sections = {write_endpoints(image.endpoints), write_selectors(image.selectors), writer.finish()};
  const auto size_of = [](const std::vector<uint8_t>& bytes) { return static_cast<uint32_t>(bytes.size()); };
  std::vector<uint8_t> global;
  append_value(
      global, GlobalHeader{static_cast<uint16_t>(image.endpoints.size()), static_cast<uint16_t>(image.selectors.size()),
                           size_of(sections[0]), size_of(sections[1]), size_of(sections[2]), 0});
  for (size_t i = 0; i < slices.size(); i += file.has_alpha ? 2 : 1) {
    ImageEntry entry{0, {{{0, size_of(slices[i])}, {0, 0}}}};
    if (file.has_alpha) {
      entry.slices[1] = {size_of(slices[i]), size_of(slices[i + 1])};
      append_bytes(slices[i], slices[i + 1]);
    }
    append_value(global, entry);
    file.levels.push_back(Bytes::from(std::move(slices[i])));
  }
  for (const std::vector<uint8_t>& section : sections) append_bytes(global, section);
  file.global_data = Bytes::from(std::move(global));
}

}  // namespace muster::image::ktx2
