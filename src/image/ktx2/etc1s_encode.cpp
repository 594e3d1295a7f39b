#include "image/ktx2/etc1s_encode.hpp"

#include <bit>

#include "base/parallel.hpp"
#include "image/ktx2/etc1s_choose.hpp"

namespace muster::image::ktx2 {
namespace {

constexpr size_t kStripBlocks = 8192;
// Selectors are learned from a sample of short strips.
constexpr size_t kSampleStripBlocks = 512;

// For each selector that is wanted, this many blocks are sampled in each round, and the codebook may then have this
// share of its size. The last round adds none.
constexpr auto kRounds = std::to_array<std::pair<double, double>>({{0.5, 0.25}, {2, 0.75}, {6, 1}, {10, 0}});
constexpr double kUsualSelectors = 2048;
constexpr double kFewestBlocksForASelector = 24;

/// 1 at the usual quality, and twice as much for each 12 below.
double coarseness_of(int quality) {
  const int steps = 120 + kUsualEtc1sQuality - quality;
  return std::ldexp(1 + steps % 12 / 12.0, steps / 12 - 10);
}

/// The error that a bit is worth. A busy image hides more.
float price_of_a_bit(double mean_error, int quality) {
  const double root = std::sqrt(mean_error / 400 + 0.1);
  return static_cast<float>(40 * root * std::sqrt(std::sqrt(root)) * coarseness_of(quality));
}

class Encoder {
 public:
  Encoder(std::span<const Pixels> levels, const Settings& settings) : levels_(levels), settings_(settings) {
    for (size_t i = 0; i < levels.size() * planes(); ++i) {
      const Grid grid(levels[i / planes()]);
      image_.slices.push_back({grid, std::vector<Indices>(grid.size())});
      fits_.emplace_back(grid.size());
      block_count_ += grid.size();
    }
  }

  Etc1sImage encode() {
    const std::vector<Strip> strips = strips_of(kStripBlocks);
    parallel_for(strips.size(), 1,
                 [&](size_t i) { fit_endpoints(blocks_of(strips[i]), &fits_[strips[i].image][start_of(strips[i])]); });
    std::vector<uint32_t> counts(Endpoint::kKeys);
    double error = 0;
    for (const std::vector<EndpointFit>& fits : fits_) {
      for (const EndpointFit& fit : fits) {
        ++counts[fit.key];
        error += fit.error;
      }
    }
    price_ = price_of_a_bit(error / static_cast<double>(block_count_), settings_.quality);
    const EndpointCodebook endpoints(std::move(counts), price_);

    SelectorCodebook selectors = first_selectors();
    const double size = std::min(kUsualSelectors / std::sqrt(coarseness_of(settings_.quality)),
                                 static_cast<double>(block_count_) / kFewestBlocksForASelector + 16);
    for (const auto& [blocks, share] : kRounds)
      selectors = learn_selectors(selectors, choose(sample(blocks * size), endpoints, selectors, false),
                                  static_cast<size_t>(share * size));

    Observations seen = choose(strips, endpoints, selectors, true);
    image_.selectors = selectors.table.selectors;
    add_own_selectors(image_.selectors, seen);
    const size_t learned = selectors.table.selectors.size();
    std::ranges::copy(std::span<const Selector>(centre_selectors(image_.selectors, seen)).first(learned),
                      image_.selectors.begin());
    for (size_t i = 0; i < strips.size(); ++i) {
      for (Indices* block = &image_.slices[strips[i].image].blocks[start_of(strips[i])];
           const Observation& one : seen[i])
        block++->selector = one.selector;
    }
    for (const EndpointCodebook::Entry& entry : endpoints.entries) image_.endpoints.push_back(entry.endpoint);
    order_endpoints(image_);
    order_selectors(image_);
    return std::move(image_);
  }

 private:
  size_t planes() const { return settings_.has_alpha ? 2 : 1; }
  size_t start_of(const Strip& strip) const { return strip.first_row * image_.slices[strip.image].grid.columns; }

  std::vector<Strip> strips_of(size_t blocks_each) const {
    std::vector<Strip> strips;
    for (size_t i = 0; i < image_.slices.size(); ++i) add_strips(i, image_.slices[i].grid, blocks_each, strips);
    return strips;
  }

  /// Strips from all over the image, of about this many blocks in all, and others at each call.
  std::vector<Strip> sample(double blocks) {
    const double share = blocks / static_cast<double>(block_count_);
    std::vector<Strip> strips;
    double owed = phase_ = std::fmod(phase_ + 0.618, 1);
    for (const Strip& strip : strips_of(kSampleStripBlocks)) {
      owed += share;
      if (owed < 1) continue;
      owed -= 1;
      strips.push_back(strip);
    }
    if (strips.empty()) strips.push_back(strips_of(kSampleStripBlocks).front());
    return strips;
  }

  std::vector<Block> blocks_of(const Strip& strip) const {
    const size_t columns = image_.slices[strip.image].grid.columns;
    std::vector<Block> blocks;
    blocks.reserve(columns * (strip.end_row - strip.first_row));
    for (size_t y = strip.first_row; y < strip.end_row; ++y) {
      for (size_t x = 0; x < columns; ++x) {
        auto texels = std::bit_cast<std::array<uint32_t, 16>>(read_block(levels_[strip.image / planes()], x, y));
        const bool is_alpha = strip.image % planes() == 1;
        for (uint32_t& texel : texels) texel = is_alpha ? (texel >> 24) * 0x010101 : texel & 0xFFFFFF;
        blocks.push_back(std::bit_cast<Block>(texels));
      }
    }
    return blocks;
  }

  Observations choose(std::span<const Strip> strips, const EndpointCodebook& endpoints,
                      const SelectorCodebook& selectors, bool is_final) {
    Observations seen(strips.size());
    parallel_for(strips.size(), 1, [&](size_t i) {
      Slice& slice = image_.slices[strips[i].image];
      const std::vector<Block> blocks = blocks_of(strips[i]);
      const size_t start = start_of(strips[i]);
      seen[i].resize(blocks.size());
      choose_indices({blocks, std::span(fits_[strips[i].image]).subspan(start, blocks.size()), slice.grid.columns},
                     endpoints, selectors, price_, &slice.blocks[start], seen[i].data());
      if (is_final) settings_.advance(static_cast<double>(blocks.size()) / static_cast<double>(block_count_));
    });
    return seen;
  }

  std::span<const Pixels> levels_;
  const Settings& settings_;
  Etc1sImage image_;
  std::vector<std::vector<EndpointFit>> fits_;  ///< by slice
  size_t block_count_ = 0;
  float price_ = 0;
  double phase_ = 0;
};

}  // namespace

Etc1sImage encode_etc1s(std::span<const Pixels> levels, const Settings& settings) {
  return Encoder(levels, settings).encode();
}

}  // namespace muster::image::ktx2
