#include "image/ktx2/basislz.hpp"

#include "base/parallel.hpp"
#include "image/ktx2/huffman.hpp"

namespace muster::image::ktx2 {
namespace {

void expect_whole(const BitReader& reader) {
  if (reader.is_past_end()) fail_damaged("it is cut short");
}

/// In chunks of `bits`, each with one more that says whether another follows.
uint64_t read_number(BitReader& reader, unsigned bits) {
  uint64_t value = 0;
  for (unsigned shift = 0; shift < 32; shift += bits) {
    value |= uint64_t{reader.read(bits)} << shift;
    if (reader.read(1) == 0) return value;
  }
  fail_damaged("a run is too long");
}

std::vector<Endpoint> read_endpoints(BitReader reader, size_t count) {
  const std::array colours = {HuffmanDecoder::read_table(reader), HuffmanDecoder::read_table(reader),
                              HuffmanDecoder::read_table(reader)};
  const HuffmanDecoder intensities = HuffmanDecoder::read_table(reader);
  const bool is_grey = reader.read(1) != 0;
  std::vector<Endpoint> endpoints(count);
  Endpoint last{{16, 16, 16}, 0};
  for (Endpoint& endpoint : endpoints) {
    last.intensity = (last.intensity + intensities.read(reader)) & 7;
    for (size_t k = 0; k < 3; ++k) {
      uint8_t& value = last.colour[k];
      value = is_grey && k > 0 ? last.colour[0] : (value + colours[colour_table_after(value)].read(reader)) & 31;
    }
    endpoint = last;
  }
  expect_whole(reader);
  return endpoints;
}

std::vector<Selector> read_selectors(BitReader reader, size_t count) {
  if (reader.read(2) != 0) fail_damaged("its selectors are in a retired form");
  std::vector<Selector> selectors(count);
  if (reader.read(1) != 0) {
    for (Selector& selector : selectors) selector = reader.read(32);
  } else {
    const HuffmanDecoder changes = HuffmanDecoder::read_table(reader);
    Selector last = reader.read(32);
    for (size_t i = 0; i < count; ++i) {
      for (unsigned row = 0; i > 0 && row < 4; ++row) last ^= (changes.read(reader) & 255) << 8 * row;
      selectors[i] = last;
    }
  }
  expect_whole(reader);
  return selectors;
}

struct Tables {
  explicit Tables(BitReader reader)
      : predictions(HuffmanDecoder::read_table(reader)),
        deltas(HuffmanDecoder::read_table(reader)),
        selectors(HuffmanDecoder::read_table(reader)),
        runs(HuffmanDecoder::read_table(reader)),
        history_size(reader.read(13)) {
    expect_whole(reader);
  }

  HuffmanDecoder predictions;
  HuffmanDecoder deltas;
  HuffmanDecoder selectors;
  HuffmanDecoder runs;
  size_t history_size;
};

class SliceReader {
 public:
  SliceReader(ByteSpan bytes, const GlobalHeader& header, const Tables& tables)
      : reader_(bytes), header_(header), tables_(tables), history_(tables.history_size) {}

  std::vector<Indices> read(const Grid& grid) {
    std::vector<Indices> blocks(grid.size());
    std::vector<uint32_t> groups((grid.columns + 1) / 2);
    uint32_t endpoint = 0;
    for (size_t y = 0, i = 0; y < grid.rows; ++y) {
      for (size_t x = 0; x < grid.columns; ++x, ++i) {
        if (x % 2 == 0 && y % 2 == 0) groups[x / 2] = read_predictions();
        const uint32_t from = groups[x / 2] >> (4 * (y % 2) + 2 * (x % 2)) & 3;
        if (from != kDelta && ((x == 0 && from != kAbove) || (y == 0 && from != kLeft)))
          fail_damaged("a block follows one outside the image");
        if (from == kAbove || from == kAboveLeft)
          endpoint = blocks[i - grid.columns - (from == kAbove ? 0 : 1)].endpoint;
        if (from == kDelta) endpoint += tables_.deltas.read(reader_);
        if (endpoint >= header_.endpoint_count) endpoint -= header_.endpoint_count;
        blocks[i] = {static_cast<uint16_t>(endpoint), read_selector()};
        if (endpoint >= header_.endpoint_count || blocks[i].selector >= header_.selector_count)
          fail_damaged("a block is in no codebook");
      }
      expect_whole(reader_);
    }
    return blocks;
  }

 private:
  uint32_t read_predictions() {
    if (predictions_left_ == 0) {
      const uint32_t symbol = tables_.predictions.read(reader_);
      if (symbol != kRepeatPredictions) return predictions_ = symbol;
      predictions_left_ = read_number(reader_, 4) + kShortestRun;
    }
    --predictions_left_;
    return predictions_;
  }

  uint16_t read_selector() {
    size_t place = 0;
    if (selectors_left_ == 0) {
      const auto symbol = static_cast<uint16_t>(tables_.selectors.read(reader_));
      if (symbol < header_.selector_count) {
        if (tables_.history_size > 0) history_.add(symbol);
        return symbol;
      }
      place = symbol - size_t{header_.selector_count};
      if (place == tables_.history_size) {
        const uint32_t run = tables_.runs.read(reader_);
        selectors_left_ = (run == kLongRun ? read_number(reader_, 7) : run) + kShortestRun;
        place = 0;
      }
    }
    if (selectors_left_ > 0) --selectors_left_;
    if (place >= tables_.history_size) fail_damaged("a block is in no codebook");
    const uint16_t selector = history_.entries()[place];
    history_.use(place);
    return selector;
  }

  BitReader reader_;
  const GlobalHeader& header_;
  const Tables& tables_;
  History history_;
  uint32_t predictions_ = 0;
  uint64_t predictions_left_ = 0;
  uint64_t selectors_left_ = 0;
};

}  // namespace

void decode_etc1s(const Container& file, const Pixels& into) {
  uint64_t at = 0;
  const auto next = [&](uint64_t size) { return part_of(file.global_data.span(), std::exchange(at, at + size), size); };
  const auto header = load<GlobalHeader>(next(sizeof(GlobalHeader)).data());
  const auto entry = load<ImageEntry>(next(file.levels.size() * sizeof(ImageEntry)).data());
  std::vector<std::array<Texel, 4>> palettes;
  for (const Endpoint& endpoint : read_endpoints(BitReader(next(header.endpoints_size)), header.endpoint_count))
    palettes.push_back(endpoint.palette());
  const std::vector<Selector> selectors = read_selectors(BitReader(next(header.selectors_size)), header.selector_count);
  const Tables tables(BitReader(next(header.tables_size)));

  const Grid grid(into);
  std::vector<std::vector<Indices>> slices(file.has_alpha ? 2 : 1);
  parallel_for(slices.size(), 1, [&](size_t i) {
    const ByteSpan bytes = part_of(file.levels.front().span(), entry.slices[i].offset, entry.slices[i].size);
    slices[i] = SliceReader(bytes, header, tables).read(grid);
  });
  parallel_for(grid.rows, 16, [&](size_t y) {
    for (size_t x = 0; x < grid.columns; ++x) {
      const auto texel_of = [&](size_t slice, size_t texel) {
        const Indices indices = slices[slice][y * grid.columns + x];
        return palettes[indices.endpoint][level_of(selectors[indices.selector], texel)];
      };
      Block block;
      for (size_t i = 0; i < block.size(); ++i) block[i] = texel_of(0, i);
      for (size_t i = 0; file.has_alpha && i < block.size(); ++i) block[i][3] = texel_of(1, i)[1];
      write_block(block, x, y, into);
    }
  });
}

}  // namespace muster::image::ktx2
