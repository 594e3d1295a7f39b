#include "crowd/sift.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "crowd/sift.cpp"
#define HWY_DISABLED_TARGETS (HWY_SCALAR | HWY_AVX3_DL | HWY_AVX3_SPR | HWY_AVX10_2 | HWY_SSSE3)
#include <hwy/foreach_target.h>  // includes this file again for each instruction set
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace muster::crowd::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::CappedTag<float, 16>;
using Words = hn::RebindToUnsigned<Floats>;
using Bytes = hn::Rebind<uint8_t, Floats>;
using Pairs = hn::Repartition<uint64_t, Floats>;

HWY_INLINE hn::Vec<Words> load_bytes(const void* at) {
  return hn::PromoteTo(Words(), hn::LoadU(Bytes(), static_cast<const uint8_t*>(at)));
}
HWY_INLINE hn::Vec<Words> load_words(const void* at) { return hn::LoadU(Words(), static_cast<const uint32_t*>(at)); }

/// Writes the chosen lanes of six columns as instances, and some spare ones after them.
HWY_INLINE void store_instances(const std::array<const void*, 6>& columns, hn::Mask<Words> chosen, uint64_t* out) {
  const Words words;
  const Pairs pairs;
  const auto order = hn::IndicesFromVec(words, hn::Compress(hn::Iota(words, 0), chosen));
  const auto word = [&](size_t column) HWY_ATTR { return hn::TableLookupLanes(load_words(columns[column]), order); };
  const auto x = word(0);
  const auto y = word(1);
  const auto z = word(2);
  const auto orientation = word(3);
  const auto playback = word(4);
  const auto paint = hn::And(word(5), hn::Set(words, 0x0fffffff));  // no dissolve
  const auto lower = [&](hn::Vec<Words> a, hn::Vec<Words> b)
                         HWY_ATTR { return hn::BitCast(pairs, hn::InterleaveWholeLower(words, a, b)); };
  const auto upper = [&](hn::Vec<Words> a, hn::Vec<Words> b)
                         HWY_ATTR { return hn::BitCast(pairs, hn::InterleaveWholeUpper(words, a, b)); };
  hn::StoreInterleaved3(lower(x, y), lower(z, orientation), lower(playback, paint), pairs, out);
  hn::StoreInterleaved3(upper(x, y), upper(z, orientation), upper(playback, paint), pairs, out + 3 * hn::Lanes(pairs));
}

void sift_block(const Pool& pool, size_t first, const View& shared_view, const float* radii,
                const Steady& shared_steady, uint8_t* memories, Sifted& out) {
  const Floats floats;
  const Words words;
  // Local copies, which no store can alias.
  const View view = shared_view;
  const Steady steady = shared_steady;
  const std::array<const float*, 3> places = {pool.x.data(), pool.y.data(), pool.z.data()};
  const Orientation* const orientations = pool.orientation.data();
  const Playback* const playbacks = pool.playback.data();
  const Paint* const paints = pool.paint.data();
  const uint8_t* const all_flags = pool.flags.data();
  const uint8_t* const all_types = pool.types();
  const auto is = [&](hn::Vec<Words> values, uint32_t value) HWY_ATTR { return hn::Eq(values, hn::Set(words, value)); };
  const auto has_none = [&](hn::Vec<Words> values, uint32_t bits)
                            HWY_ATTR { return is(hn::And(values, hn::Set(words, bits)), 0); };
  const auto [may, must] = std::bit_cast<std::array<std::array<float, kLevels>, 2>>(
      steady.switches != nullptr ? *steady.switches : Switches());
  // A memory that is known, and not dissolving, is this plus its level.
  const uint32_t settled = steady.switches != nullptr ? settled_at(0) : 256;
  std::array<size_t, kLevels> steady_counts{};
  size_t other_count = 0;
  for (size_t i = first; i < first + Pool::kBlock; i += hn::Lanes(floats)) {
    const auto x = hn::LoadU(floats, places[0] + i);
    const auto y = hn::LoadU(floats, places[1] + i);
    const auto z = hn::LoadU(floats, places[2] + i);
    const auto flags = load_bytes(all_flags + i);
    const auto types = load_bytes(all_types + i);
    const auto scale = hn::BitCast(
        floats, hn::ShiftLeft<18>(hn::Add(hn::ShiftRight<24>(load_words(playbacks + i)), hn::Set(words, 123U << 5))));
    const auto is_of_type = is(types, steady.type);
    const auto radius = hn::AllTrue(words, is_of_type)
                            ? hn::Set(floats, radii[steady.type])
                            : hn::GatherIndex(floats, radii, hn::BitCast(hn::RebindToSigned<Floats>(), types));
    const auto reach = hn::Neg(hn::Mul(radius, scale));
    auto inside = hn::RebindMask(floats, hn::Not(has_none(flags, kAlive)));
    for (const Plane& plane : view.frustum) {
      const auto across = hn::MulAdd(hn::Set(floats, plane.normal.x), x, hn::Set(floats, plane.offset));
      const auto distance =
          hn::MulAdd(hn::Set(floats, plane.normal.z), z, hn::MulAdd(hn::Set(floats, plane.normal.y), y, across));
      inside = hn::And(inside, hn::Ge(distance, reach));
    }
    const auto visible = hn::RebindMask(words, inside);
    const auto memory = hn::IfThenElseZero(visible, load_bytes(memories + i));
    hn::StoreU(hn::TruncateTo(Bytes(), memory), Bytes(), memories + i);
    if (hn::AllFalse(words, visible)) continue;

    const auto square = [&](hn::Vec<Floats> value, float from) HWY_ATTR {
      const auto offset = hn::Sub(value, hn::Set(floats, from));
      return hn::Mul(offset, offset);
    };
    const auto squared = hn::Add(hn::Add(square(x, view.eye.x), square(y, view.eye.y)), square(z, view.eye.z));
    const auto squared_scale = hn::Mul(scale, scale);
    const auto is_far =
        hn::RebindMask(words, hn::Ge(squared, hn::Set(floats, view.marker_distance * view.marker_distance)));
    const auto is_plain =
        hn::And(has_none(flags, kOwnSkeleton | kOwnMaterial), hn::Or(is_far, has_none(flags, kSelected | kShowsBar)));
    const auto may_stay = hn::And(is_of_type, is_plain);
    auto others = visible;
    for (uint32_t level = 0; level < kLevels; ++level) {
      auto stays = hn::And(may_stay, is(memory, settled + level));
      if (hn::AllFalse(words, stays)) continue;
      auto holds = hn::Le(squared, hn::Mul(hn::Set(floats, must[level]), squared_scale));
      if (level > 0) holds = hn::And(holds, hn::Gt(squared, hn::Mul(hn::Set(floats, may[level - 1]), squared_scale)));
      stays = hn::And(stays, hn::RebindMask(words, holds));
      store_instances({places[0] + i, places[1] + i, places[2] + i, orientations + i, playbacks + i, paints + i}, stays,
                      &out.steady[level][3 * steady_counts[level]]);
      steady_counts[level] += hn::CountTrue(words, stays);
      others = hn::AndNot(stays, others);
    }
    other_count +=
        hn::CompressStore(hn::Iota(words, static_cast<uint32_t>(i)), others, words, &out.others[other_count]);
  }
  out.steady_counts = steady_counts;
  out.other_count = other_count;
}

}  // namespace
}  // namespace muster::crowd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace muster::crowd {

HWY_EXPORT(sift_block);

void sift(const Pool& pool, size_t first, const View& view, const float* radii, const Steady& steady, uint8_t* memories,
          Sifted& out) {
  HWY_DYNAMIC_DISPATCH(sift_block)(pool, first, view, radii, steady, memories, out);
}

}  // namespace muster::crowd
#endif
