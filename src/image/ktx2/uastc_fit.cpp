#include "image/ktx2/uastc_fit.hpp"

#include <bit>

#include "image/ktx2/etc_hints.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "image/ktx2/uastc_fit.cpp"
#include <hwy/foreach_target.h>  // includes this file again for each instruction set

#include "image/ktx2/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace muster::image::ktx2::HWY_NAMESPACE {
namespace {

/// By a value of 255: the nearest endpoint that a mode can store.
struct Quantizer {
  std::array<float, 256> values;
  std::array<uint8_t, 256> stored;
};

const Quantizer& quantizer_of(size_t mode) {
  static const auto tables = [] {
    std::array<Quantizer, kModes.size()> made{};
    for (size_t index = 0; index < made.size(); ++index) {
      const std::array<uint8_t, 256>& values = endpoint_values(index);
      std::array<int, 256> gaps{};
      gaps.fill(256);
      for (int stored = 0; stored < kModes[index].radix << kModes[index].endpoint_bits; ++stored) {
        const int value = values[static_cast<size_t>(stored)];
        for (int near = std::max(value - 16, 0); near <= std::min(value + 16, 255); ++near) {
          const auto at = static_cast<size_t>(near);
          if (std::abs(near - value) >= gaps[at]) continue;
          gaps[at] = std::abs(near - value);
          made[index].values[at] = static_cast<float>(value);
          made[index].stored[at] = static_cast<uint8_t>(stored);
        }
      }
    }
    return made;
  }();
  return tables[mode];
}

template <size_t N>
using Channels = std::array<const Plane*, N>;

/// The mean and covariance of some of a block's texels.
template <size_t N>
struct Spread {
  Vector<N> mean;
  std::array<Vector<N>, N> covariance;

  /// `members` is 1 for the texels that count, and 0 for the rest.
  static Spread of(const Channels<N>& channels, const Plane& members) {
    Spread spread;
    const Floats count = sum_of(members);
    for (size_t k = 0; k < N; ++k) {
      spread.mean[k] = dot(*channels[k], members) / count;
      spread.covariance[k].fill(all(0));
    }
    for (size_t i = 0; i < 16; ++i) {
      const Vector<N> offset = spread.offset_of(channels, i);
      for (size_t k = 0; k < N; ++k) {
        const Floats counted = offset[k] * members[i];
        for (size_t j = 0; j <= k; ++j) spread.covariance[k][j] = spread.covariance[k][j] + counted * offset[j];
      }
    }
    for (size_t k = 0; k < N; ++k) {
      for (size_t j = 0; j < k; ++j) spread.covariance[j][k] = spread.covariance[k][j];
    }
    return spread;
  }

  HWY_INLINE Vector<N> offset_of(const Channels<N>& channels, size_t texel) const {
    Vector<N> offset;
    for (size_t k = 0; k < N; ++k) offset[k] = (*channels[k])[texel] - mean[k];
    return offset;
  }

  /// By power iteration, from the channel that varies most. Of unit length, or zero.
  Vector<N> principal_axis() const {
    Vector<N> axis = covariance[0];
    Floats most = covariance[0][0];
    for (size_t k = 1; k < N; ++k) {
      for (size_t j = 0; j < N; ++j) axis[j] = hn::IfThenElse(covariance[k][k] > most, covariance[k][j], axis[j]);
      most = hn::Max(most, covariance[k][k]);
    }
    const Floats shrink = all(1) / (most + all(1e-3F));
    for (int round = 0; round < 3; ++round) {
      const Vector<N> last = axis;
      for (size_t k = 0; k < N; ++k) axis[k] = dot(covariance[k], last) * shrink;
    }
    const Floats scale = all(1) / hn::Sqrt(dot(axis, axis) + all(1e-12F));
    for (Floats& part : axis) part = part * scale;
    return axis;
  }
};

/// A block in one mode. Its endpoints are values of 255.
struct Fit {
  Floats error = all(0);
  Floats choice = all(0);                     ///< the pattern, or the channel of the second plane
  std::array<std::array<Floats, 2>, 8> ends;  ///< by subset and channel
  std::array<Plane, 2> weights;
};

/// Fits a line to some texels, by least squares from their principal axis, and adds its error.
template <size_t N>
void fit_line(const Channels<N>& channels, const Plane& members, size_t mode, std::array<Floats, 2>* ends,
              Plane& weights, Floats& error) {
  const auto top = static_cast<float>((1 << kModes[mode].weight_bits) - 1);
  const Spread<N> spread = Spread<N>::of(channels, members);
  const Vector<N> axis = spread.principal_axis();
  Plane along;
  for (size_t i = 0; i < 16; ++i) along[i] = dot(spread.offset_of(channels, i), axis) * members[i];
  const Floats first = lowest_of(along);
  const Floats scale = all(top) / hn::Max(highest_of(along) - first, all(1e-3F));
  Plane levels;
  for (size_t i = 0; i < 16; ++i) levels[i] = hn::Round((along[i] - first) * scale) * members[i];

  const Floats count = sum_of(members);
  const Floats middle = sum_of(levels) / count;
  const Floats inverse_variance = all(1) / hn::Max(dot(levels, levels) - middle * middle * count, all(1e-2F));
  Vector<N> low;
  Vector<N> span;
  for (size_t k = 0; k < N; ++k) {
    const Floats slope = (dot(*channels[k], levels) - spread.mean[k] * middle * count) * inverse_variance;
    const Floats start = spread.mean[k] - slope * middle;
    low[k] = ends[k][0] = look_up(quantizer_of(mode).values.data(), clamped(start, 0, 255));
    ends[k][1] = look_up(quantizer_of(mode).values.data(), clamped(start + slope * all(top), 0, 255));
    span[k] = ends[k][1] - low[k];
  }

  const Floats to_level = all(top) / hn::Max(dot(span, span), all(1));
  for (size_t i = 0; i < 16; ++i) {
    Vector<N> offset;
    for (size_t k = 0; k < N; ++k) offset[k] = (*channels[k])[i] - low[k];
    const Floats level = hn::Round(clamped(dot(offset, span) * to_level, 0, top));
    const Floats share = hn::Round(level * all(64 / top)) * all(1.0F / 64);
    // A decoder widens each byte by 257, and keeps the upper half.
    for (size_t k = 0; k < N; ++k)
      offset[k] = (*channels[k])[i] - hn::Floor((low[k] + span[k] * share) * all(257.0F / 256));
    error = error + dot(offset, offset) * members[i];
    weights[i] = hn::IfThenElse(members[i] > all(0), level, weights[i]);
  }
}

/// The pattern under which two lines hold a block best, judged in the plane of its two main axes.
template <size_t N>
Floats choose_pattern(const Channels<N>& channels, Spread<N> spread, std::span<const Pattern> patterns) {
  std::array<Vector<N>, 2> axes;
  for (Vector<N>& axis : axes) {
    axis = spread.principal_axis();
    Vector<N> image;
    for (size_t k = 0; k < N; ++k) image[k] = dot(spread.covariance[k], axis);
    for (size_t k = 0; k < N; ++k) {
      for (size_t j = 0; j < N; ++j) spread.covariance[k][j] = spread.covariance[k][j] - image[k] * axis[j];
    }
  }
  std::array<Vector<5>, 16> moments;
  Vector<5> whole;
  whole.fill(all(0));
  for (size_t i = 0; i < 16; ++i) {
    const Floats x = dot(spread.offset_of(channels, i), axes[0]);
    const Floats y = dot(spread.offset_of(channels, i), axes[1]);
    moments[i] = {x, y, x * x, x * y, y * y};
    for (size_t k = 0; k < 5; ++k) whole[k] = whole[k] + moments[i][k];
  }
  // What lies off the line, and a share of what lies along it, which the weights round.
  const auto error_of = [](const Vector<5>& sums, int count) HWY_ATTR {
    const Floats share = all(1.0F / static_cast<float>(count));
    const Floats xx = sums[2] - sums[0] * sums[0] * share;
    const Floats xy = sums[3] - sums[0] * sums[1] * share;
    const Floats yy = sums[4] - sums[1] * sums[1] * share;
    return xx + yy - all(0.88F) * hn::Sqrt(square(xx - yy) + all(4) * square(xy));
  };
  Floats least = all(1e30F);
  Floats best = all(0);
  for (int index = 0; const Pattern& pattern : patterns) {
    Vector<5> inside;
    inside.fill(all(0));
    const uint32_t texels = pattern.texels[1];
    for (uint32_t left = texels; left != 0; left &= left - 1) {
      for (size_t k = 0; k < 5; ++k) inside[k] = inside[k] + moments[static_cast<size_t>(std::countr_zero(left))][k];
    }
    Vector<5> outside;
    for (size_t k = 0; k < 5; ++k) outside[k] = whole[k] - inside[k];
    const Floats error = error_of(inside, std::popcount(texels)) + error_of(outside, 16 - std::popcount(texels));
    best = hn::IfThenElse(error < least, all(index++), best);
    least = hn::Min(least, error);
  }
  return best;
}

/// The channel that follows the other two least.
Floats choose_second_plane(const Spread<3>& spread) {
  Floats least = all(1e30F);
  Floats best = all(0);
  for (size_t k = 0; k < 3; ++k) {
    const size_t a = (k + 1) % 3;
    const size_t b = (k + 2) % 3;
    const auto& moments = spread.covariance;
    const Floats error = moments[a][a] + moments[b][b] -
                         hn::Sqrt(square(moments[a][a] - moments[b][b]) + all(4) * square(moments[a][b]));
    best = hn::IfThenElse(error < least, all(static_cast<float>(k)), best);
    least = hn::Min(least, error);
  }
  return best;
}

/// Tries modes on as many blocks as a vector has lanes, and keeps the best for each.
class Fitter {
 public:
  Fitter(std::span<const Block> blocks, float price) : planes_(planes_of(blocks)), price_(price) {
    everything_.fill(all(1));
  }

  void fit() {
    const Mask is_opaque = lowest_of(planes_[3]) == all(255);
    try_solid();
    if (!hn::AllFalse(FloatTag(), is_opaque)) try_opaque_modes(is_opaque);
    if (!hn::AllTrue(FloatTag(), is_opaque)) try_alpha_modes(hn::Not(is_opaque));
  }

  PackedBlock packed(size_t lane, const EtcHints& hints) const {
    const auto at = [&](const Floats& values) {
      return static_cast<uint8_t>(load<float>(reinterpret_cast<const uint8_t*>(&values) + 4 * lane));
    };
    UastcBlock block{.mode = at(mode_), .hints = hints};
    if (block.mode == kSolidMode)
      return pack_solid({at(best_.ends[0][0]), at(best_.ends[1][0]), at(best_.ends[2][0]), at(best_.ends[3][0])});
    const Mode& mode = kModes[block.mode];
    (mode.planes == 2 ? block.second_plane : block.pattern) = at(best_.choice);
    const Quantizer& quantizer = quantizer_of(block.mode);
    for (size_t i = 0; i < size_t{2} * mode.subsets * mode.channels; ++i)
      block.endpoints[i] = quantizer.stored[at(best_.ends[i / 2][i % 2])];
    for (size_t plane = 0; plane < mode.planes; ++plane) {
      for (size_t i = 0; i < 16; ++i) block.weights[plane][i] = at(best_.weights[plane][i]);
    }
    return pack(block);
  }

 private:
  template <size_t N>
  Channels<N> channels() const {
    Channels<N> first;
    for (size_t k = 0; k < N; ++k) first[k] = &planes_[k];
    return first;
  }

  /// About what a block takes under zstd.
  Floats price_of(size_t mode) const {
    const Mode& layout = kModes[mode];
    return all(price_ * static_cast<float>(mode == kSolidMode
                                               ? 32
                                               : layout.planes * layout.weight_bits * 16 +
                                                     (layout.subsets == 2 || layout.channels == 4 ? 72 : 60)));
  }

  /// Whether the mode could win in any lane, were its error next to nothing.
  bool may_win(size_t mode, Mask lanes) const {
    return !hn::AllFalse(FloatTag(), hn::And(lanes, price_of(mode) < best_.error));
  }

  void offer(size_t mode, Mask lanes) {
    const Floats cost = std::exchange(trial_.error, all(0)) + price_of(mode);
    const Mask wins = hn::And(lanes, cost < best_.error);
    if (hn::AllFalse(FloatTag(), wins)) return;
    const auto take = [&](Floats& kept, Floats value) HWY_ATTR { kept = hn::IfThenElse(wins, value, kept); };
    take(best_.error, cost);
    take(mode_, all(static_cast<float>(mode)));
    take(best_.choice, kModes[mode].planes + kModes[mode].subsets > 2 ? trial_.choice : all(0));
    for (size_t i = 0; i < 2 * best_.ends.size(); ++i) take(best_.ends[i / 2][i % 2], trial_.ends[i / 2][i % 2]);
    for (size_t plane = 0; plane < kModes[mode].planes; ++plane) {
      for (size_t i = 0; i < 16; ++i) take(best_.weights[plane][i], trial_.weights[plane][i]);
    }
  }

  void try_solid() {
    best_.error = price_of(kSolidMode);
    for (size_t k = 0; k < 4; ++k) {
      best_.ends[k][0] = hn::Round(sum_of(planes_[k]) * all(1.0F / 16));
      for (const Floats& value : planes_[k]) best_.error = best_.error + square(value - best_.ends[k][0]);
    }
  }

  template <size_t N>
  void try_line(size_t mode, Mask lanes) {
    if (!may_win(mode, lanes)) return;
    fit_line(channels<N>(), everything_, mode, trial_.ends.data(), trial_.weights[0], trial_.error);
    offer(mode, lanes);
  }

  template <size_t N>
  void try_halves(std::initializer_list<size_t> modes, const Spread<N>& spread, Mask lanes) {
    if (!may_win(*modes.begin(), lanes)) return;
    const std::span<const Pattern> patterns = patterns_of(*modes.begin());
    trial_.choice = choose_pattern(channels<N>(), spread, patterns);
    std::array<int32_t, kLanes> masks{};
    for (size_t lane = 0; const float index : lanes_of(trial_.choice))
      masks[lane++] = static_cast<int32_t>(patterns[static_cast<size_t>(index)].texels[1]);
    Ints bits = hn::LoadU(IntTag(), masks.data());
    std::array<Plane, 2> members;
    for (size_t i = 0; i < 16; ++i, bits = hn::ShiftRight<1>(bits)) {
      members[1][i] = hn::ConvertTo(FloatTag(), hn::And(bits, hn::Set(IntTag(), 1)));
      members[0][i] = all(1) - members[1][i];
    }
    for (const size_t mode : modes) {
      for (size_t subset = 0; subset < 2; ++subset)
        fit_line(channels<N>(), members[subset], mode, &trial_.ends[N * subset], trial_.weights[0], trial_.error);
      offer(mode, lanes);
    }
  }

  /// The channel `trial_.choice` gets weights of its own.
  template <size_t N>
  void try_two_planes(size_t mode, Mask lanes) {
    if (!may_win(mode, lanes)) return;
    // It changes places with the last for the fit.
    std::array<Plane, N> turned;
    Channels<N - 1> others;
    turned[N - 1] = planes_[N - 1];
    for (size_t k = 0; k + 1 < N; ++k) {
      const Mask is_chosen = trial_.choice == all(static_cast<float>(k));
      for (size_t i = 0; i < 16; ++i) {
        turned[k][i] = hn::IfThenElse(is_chosen, planes_[N - 1][i], planes_[k][i]);
        turned[N - 1][i] = hn::IfThenElse(is_chosen, planes_[k][i], turned[N - 1][i]);
      }
      others[k] = &turned[k];
    }
    fit_line(others, everything_, mode, trial_.ends.data(), trial_.weights[0], trial_.error);
    fit_line<1>({&turned[N - 1]}, everything_, mode, &trial_.ends[N - 1], trial_.weights[1], trial_.error);
    for (size_t i = 0; i < 2 * (N - 1); ++i) {
      const Mask is_chosen = trial_.choice == all(static_cast<int>(i / 2));
      Floats& own = trial_.ends[i / 2][i % 2];
      Floats& last = trial_.ends[N - 1][i % 2];
      last = hn::IfThenElse(is_chosen, std::exchange(own, hn::IfThenElse(is_chosen, last, own)), last);
    }
    offer(mode, lanes);
  }

  void try_opaque_modes(Mask lanes) {
    for (const size_t mode : {1U, 5U, 0U}) try_line<3>(mode, lanes);
    const Spread<3> spread = Spread<3>::of(channels<3>(), everything_);
    trial_.choice = choose_second_plane(spread);
    try_two_planes<3>(6, lanes);
    try_halves({4, 2}, spread, lanes);
  }

  void try_alpha_modes(Mask lanes) {
    for (const size_t mode : {14U, 12U, 10U}) try_line<4>(mode, lanes);
    trial_.choice = all(3);
    for (const size_t mode : {13U, 11U}) try_two_planes<4>(mode, lanes);
    try_halves({9}, Spread<4>::of(channels<4>(), everything_), lanes);
  }

  std::array<Plane, 4> planes_;
  Plane everything_;
  Fit trial_{};
  Fit best_{};  ///< its error includes its price
  Floats mode_ = all(static_cast<float>(kSolidMode));
  float price_;
};

void fit_blocks(std::span<const Block> blocks, float price, PackedBlock* out) {
  std::vector<EtcHints> hints(blocks.size());
  find_etc_hints(blocks, hints.data());
  for (size_t first = 0; first < blocks.size(); first += kLanes) {
    Fitter fitter(blocks.subspan(first), price);
    fitter.fit();
    for (size_t i = first; i < std::min(first + kLanes, blocks.size()); ++i)
      out[i] = fitter.packed(i - first, hints[i]);
  }
}

}  // namespace
}  // namespace muster::image::ktx2::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace muster::image::ktx2 {

HWY_EXPORT(fit_blocks);

void fit_uastc(std::span<const Block> blocks, float price, PackedBlock* out) {
  HWY_DYNAMIC_DISPATCH(fit_blocks)(blocks, price, out);
}

}  // namespace muster::image::ktx2
#endif
