#include "image/ktx2/etc1s_choose.hpp"

#include "image/ktx2/basislz.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "image/ktx2/etc1s_choose.cpp"
#include <hwy/foreach_target.h>  // includes this file again for each instruction set
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace muster::image::ktx2::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// All sums here are of whole numbers, so the width of a vector does not change them.
using IntTag = hn::CappedTag<int32_t, 16>;
using Ints = hn::Vec<IntTag>;
constexpr size_t kLanes = hn::MaxLanes(IntTag());
constexpr size_t kParts = 16 / kLanes;
/// A number for each texel.
using Texels = std::array<Ints, kParts>;

HWY_INLINE Ints all(int32_t value) { return hn::Set(IntTag(), value); }
/// Where the levels of these texels are in a selector.
HWY_INLINE Ints shifts_of(size_t part) {
  return hn::ShiftLeft<1>(hn::Iota(IntTag(), static_cast<int32_t>(part * kLanes)));
}

/// A block's colours, as an entry's palette has them.
struct Colours {
  explicit Colours(const Block& block) {
    for (size_t part = 0; part < kParts; ++part) {
      const Ints texels = hn::LoadU(IntTag(), reinterpret_cast<const int32_t*>(&block[part * kLanes]));
      const Ints green = hn::And(hn::ShiftRight<8>(texels), all(255));
      pairs[0][part] = hn::And(texels, all(0x00FF00FF));
      pairs[1][part] = hn::Or(green, hn::ShiftLeft<16>(green));
    }
  }

  std::array<Texels, 2> pairs;
};

/// An endpoint that a block might take.
struct Trial {
  HWY_INLINE void measure(const Colours& colours, const EndpointCodebook::Entry& entry) {
    const hn::Repartition<int16_t, IntTag> halves;
    Ints sum = all(0);
    for (size_t part = 0; part < kParts; ++part) {
      for (size_t level = 0; level < 4; ++level) {
        const auto squares = [&](size_t k) HWY_ATTR {
          const auto gap = hn::BitCast(halves, colours.pairs[k][part]) -
                           hn::BitCast(halves, all(static_cast<int32_t>(entry.palette[level][k])));
          return hn::WidenMulPairwiseAdd(IntTag(), gap, gap);
        };
        errors[level][part] = squares(0) + squares(1);
      }
      sum = sum + hn::Min(hn::Min(errors[0][part], errors[1][part]), hn::Min(errors[2][part], errors[3][part]));
    }
    least_error = static_cast<float>(hn::ReduceSum(IntTag(), sum));
  }

  HWY_INLINE float error_with(Selector selector) const {
    Ints sum = all(0);
    for (size_t part = 0; part < kParts; ++part) {
      const Ints levels = hn::Shr(all(static_cast<int32_t>(selector)), shifts_of(part));
      const auto is_odd = hn::TestBit(levels, all(1));
      sum = sum + hn::IfThenElse(hn::TestBit(levels, all(2)), hn::IfThenElse(is_odd, errors[3][part], errors[2][part]),
                                 hn::IfThenElse(is_odd, errors[1][part], errors[0][part]));
    }
    return static_cast<float>(hn::ReduceSum(IntTag(), sum));
  }

  HWY_INLINE Selector best_selector() const {
    Ints sum = all(0);
    for (size_t part = 0; part < kParts; ++part) {
      Ints least = hn::ShiftLeft<2>(errors[0][part]);
      for (size_t level = 1; level < 4; ++level)
        least = hn::Min(least, hn::ShiftLeft<2>(errors[level][part]) + all(static_cast<int32_t>(level)));
      sum = sum + hn::Shl(hn::And(least, all(3)), shifts_of(part));
    }
    return static_cast<Selector>(hn::ReduceSum(IntTag(), sum));
  }

  std::array<Texels, 4> errors;  ///< by level
  float least_error;
  float bits;
  uint16_t endpoint;
};

struct Query {
  Target target;
  int16_t sum;
};

/// Black and white clamp a palette, so each gap between its levels has a scale of its own.
HWY_INLINE Query query_for(const Colours& colours, const EndpointCodebook::Entry& entry) {
  constexpr float kFarthest = 100;  // keeps every score within 16 bits
  const hn::RebindToFloat<IntTag> floats;
  const auto set = [&](float value) HWY_ATTR { return hn::Set(floats, value); };
  const auto& lumas = entry.lumas;
  const auto least_gap = static_cast<float>(kModifiers[entry.endpoint.intensity][1]);
  const auto scale = [&](size_t level) HWY_ATTR {
    return set(static_cast<float>(kLevels[level + 1] - kLevels[level]) /
               std::max(lumas[level + 1] - lumas[level], least_gap));
  };
  Query query{};
  Ints sum = all(0);
  for (size_t part = 0; part < kParts; ++part) {
    const Ints both = colours.pairs[0][part] + colours.pairs[1][part];
    const auto luma = hn::ConvertTo(floats, hn::And(both, all(0xFFFF)) + hn::ShiftRight<16>(both));
    const auto inner = hn::Clamp(luma, set(lumas[1]), set(lumas[2]));
    const auto scaled = set(kLevels[1]) + (inner - set(lumas[1])) * scale(1) +
                        (luma - inner) * hn::IfThenElse(luma < inner, scale(0), scale(2));
    const Ints target = hn::NearestInt(hn::Clamp(scaled, set(-kFarthest), set(kFarthest)));
    const hn::Rebind<int8_t, IntTag> bytes;
    hn::StoreU(hn::DemoteTo(bytes, target), bytes, &query.target[part * kLanes]);
    sum = sum + target;
  }
  query.sum = static_cast<int16_t>(hn::ReduceSum(IntTag(), sum));
  return query;
}

/// The first place where an eighth of the squared distance, plus `price` for each bit, is least. The search ends where
/// bits alone cost over `enough`.
HWY_INLINE size_t search(const SelectorTable& table, const Query& query, float price, float enough) {
  constexpr size_t kGroupSize = SelectorTable::kGroupSize;
  const hn::CappedTag<int16_t, kGroupSize> shorts;
  const hn::Repartition<uint8_t, decltype(shorts)> bytes;
  const hn::Repartition<int8_t, decltype(shorts)> signed_bytes;
  const auto set = [&](auto value) HWY_ATTR { return hn::Set(shorts, static_cast<int16_t>(value)); };
  std::array<hn::Vec<decltype(signed_bytes)>, 8> pairs;
  for (size_t i = 0; i < 8; ++i)
    pairs[i] = hn::BitCast(signed_bytes, set(load<int16_t>(reinterpret_cast<const uint8_t*>(&query.target[2 * i]))));
  const auto start = set(-kLevels.front() / 4 * query.sum);
  const auto unit_price = set(std::min(price * (65536 / SelectorTable::kUnitsInABit), 32000.0F));
  auto least = set(INT16_MAX);
  auto best = set(0);
  auto places = hn::Iota(shorts, 0);
  for (const SelectorTable::Group& group : table.groups) {
    if (price * static_cast<float>(group.bits.front()) > enough * SelectorTable::kUnitsInABit &&
        &group != table.groups.data())
      break;
    for (size_t first = 0; first < kGroupSize; first += hn::Lanes(shorts), places = places + set(hn::Lanes(shorts))) {
      auto score = start + hn::Load(shorts, &group.squares[first]) +
                   hn::MulHigh(hn::Load(shorts, &group.bits[first]), unit_price);
      for (size_t i = 0; i < 8; ++i)
        score =
            score - hn::SatWidenMulPairwiseAdd(
                        shorts, hn::Load(bytes, reinterpret_cast<const uint8_t*>(&group.pairs[i][first])), pairs[i]);
      best = hn::IfThenElse(score < least, places, best);
      least = hn::Min(least, score);
    }
  }
  return static_cast<size_t>(
      hn::ReduceMin(shorts, hn::IfThenElse(least == hn::MinOfLanes(shorts, least), best, set(INT16_MAX))));
}

class Chooser {
 public:
  Chooser(const EndpointCodebook& endpoints, const SelectorCodebook& selectors)
      : endpoints_(endpoints),
        table_(selectors.table),
        recent_(std::vector(kHistorySize, table_.selectors.front()), selectors.history_bits) {}

  void start(const Block& block) {
    colours_ = Colours(block);
    count_ = 0;
  }

  HWY_INLINE void offer(uint16_t endpoint, float bits) {
    for (size_t i = 0; i < count_; ++i) {
      if (trials_[i].endpoint == endpoint) return;
    }
    Trial& trial = trials_[count_++];
    trial.endpoint = endpoint;
    trial.bits = bits;
    trial.measure(colours_, endpoints_.entries[endpoint]);
  }

  /// Takes an endpoint as if selectors were free, then a selector for that, and then the endpoint again.
  HWY_INLINE Indices choose(float price, Observation& seen) {
    const Trial* trial = cheapest([&](const Trial& one) HWY_ATTR { return one.least_error + price * one.bits; });
    const EndpointCodebook::Entry& entry = endpoints_.entries[trial->endpoint];
    const Query query = query_for(colours_, entry);
    const float step = static_cast<float>(kModifiers[entry.endpoint.intensity][1]) / static_cast<float>(kLevels.back());
    const float weight = 4 * step * step / price;

    const auto cost_of = [&](const SelectorTable& table, size_t place)
                             HWY_ATTR { return trial->error_with(table.selectors[place]) + price * table.bits[place]; };
    const float score_price = 1 / (8 * weight);
    size_t place = search(recent_, query, score_price, 1e9F);
    // The front of the history may start a run.
    if (cost_of(recent_, 0) - price <= cost_of(recent_, place)) place = 0;
    float cost = cost_of(recent_, place);
    const size_t fresh = search(table_, query, score_price, (cost - trial->least_error) / price * score_price * 0.8F);
    const bool is_recent = cost <= cost_of(table_, fresh);
    cost = std::min(cost, cost_of(table_, fresh));
    const uint16_t selector = is_recent ? history_.entries()[place] : static_cast<uint16_t>(fresh);
    remember(selector, is_recent ? place : kHistorySize);
    seen = {query.target, weight, trial->best_selector(), (cost - trial->least_error) / price, selector, is_recent};

    // A block that may yet get its own selector keeps the endpoint for that.
    if (seen.loss < kNewSelectorBits + kRareSelectorBits)
      trial = cheapest([&](const Trial& one)
                           HWY_ATTR { return one.error_with(table_.selectors[selector]) + price * one.bits; });
    return {trial->endpoint, selector};
  }

 private:
  template <class Cost>
  HWY_INLINE const Trial* cheapest(const Cost& cost_of) const {
    const Trial* best = trials_.data();
    float least = cost_of(*best);
    for (size_t i = 1; i < count_; ++i) {
      const float cost = cost_of(trials_[i]);
      best = cost < least ? &trials_[i] : best;
      least = std::min(least, cost);
    }
    return best;
  }

  HWY_INLINE void remember(uint16_t selector, size_t place) {
    if (place == kHistorySize) return recent_.copy(history_.add(selector), table_, selector);
    if (place == 0) return;
    history_.use(place);
    for (const size_t moved : {place, place / 2}) recent_.copy(moved, table_, history_.entries()[moved]);
  }

  const EndpointCodebook& endpoints_;
  const SelectorTable& table_;
  History history_{kHistorySize};
  SelectorTable recent_;  ///< what the history holds
  Colours colours_{Block{}};
  std::array<Trial, 3 + EndpointCodebook::Shortlist().size()> trials_;
  size_t count_ = 0;
};

/// About what each prediction takes.
constexpr std::array kPredictionBits = {1.0F, 2.2F, 3.5F, 1.5F};

void choose_rows(const Rows& rows, const EndpointCodebook& endpoints, const SelectorCodebook& selectors, float price,
                 Indices* chosen, Observation* seen) {
  Chooser chooser(endpoints, selectors);
  for (size_t i = 0, x = 0; i < rows.blocks.size(); ++i, x = x + 1 == rows.columns ? 0 : x + 1) {
    chooser.start(rows.blocks[i]);
    if (x > 0) chooser.offer(chosen[i - 1].endpoint, kPredictionBits[kLeft]);
    if (i >= rows.columns) chooser.offer(chosen[i - rows.columns].endpoint, kPredictionBits[kAbove]);
    if (i >= rows.columns && x > 0) chooser.offer(chosen[i - rows.columns - 1].endpoint, kPredictionBits[kAboveLeft]);
    for (const uint16_t endpoint : endpoints.shortlist(rows.fits[i].key))
      chooser.offer(endpoint, endpoints.entries[endpoint].bits + kPredictionBits[kDelta]);
    // Errors show most where the image is flat.
    chosen[i] = chooser.choose(is_solid(rows.blocks[i]) ? price / 8 : price, seen[i]);
  }
}

}  // namespace
}  // namespace muster::image::ktx2::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace muster::image::ktx2 {

HWY_EXPORT(choose_rows);

void choose_indices(const Rows& rows, const EndpointCodebook& endpoints, const SelectorCodebook& selectors, float price,
                    Indices* chosen, Observation* seen) {
  HWY_DYNAMIC_DISPATCH(choose_rows)(rows, endpoints, selectors, price, chosen, seen);
}

}  // namespace muster::image::ktx2
#endif
