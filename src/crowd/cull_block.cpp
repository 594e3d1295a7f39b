#include "crowd/cull_block.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "crowd/cull_block.cpp"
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
  const auto paint = hn::And(word(5), hn::Set(words, ~mask_of(kDissolveBits)));
  const auto lower = [&](hn::Vec<Words> a, hn::Vec<Words> b)
                         HWY_ATTR { return hn::BitCast(pairs, hn::InterleaveWholeLower(words, a, b)); };
  const auto upper = [&](hn::Vec<Words> a, hn::Vec<Words> b)
                         HWY_ATTR { return hn::BitCast(pairs, hn::InterleaveWholeUpper(words, a, b)); };
  hn::StoreInterleaved3(lower(x, y), lower(z, orientation), lower(playback, paint), pairs, out);
  hn::StoreInterleaved3(upper(x, y), upper(z, orientation), upper(playback, paint), pairs, out + 3 * hn::Lanes(pairs));
}

void cull_lanes(const Pool& pool, size_t first, const View& shared_view, const float* radii,
                const MainType& shared_steady, uint8_t* lod_states, CulledBlock& out) {
  const Floats floats;
  const Words words;
  // Local copies, which no store can alias.
  const View view = shared_view;
  const MainType steady = shared_steady;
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
      steady.thresholds != nullptr ? *steady.thresholds : LodThresholds());
  // An LOD state that is known, and not dissolving, is this plus its LOD.
  const uint32_t settled = steady.thresholds != nullptr ? settled_at(0) : 256;
  std::array<size_t, kLevels> steady_counts{};
  size_t other_count = 0;
  for (size_t i = first; i < first + Pool::kBlock; i += hn::Lanes(floats)) {
    const auto x = hn::LoadU(floats, places[0] + i);
    const auto y = hn::LoadU(floats, places[1] + i);
    const auto z = hn::LoadU(floats, places[2] + i);
    const auto flags = load_bytes(all_flags + i);
    const auto types = load_bytes(all_types + i);
    const auto scale = hn::BitCast(
        floats, hn::ShiftLeft<kScaleShift>(
                    hn::Add(hn::ShiftRight<kScaleBits.shift>(load_words(playbacks + i)), hn::Set(words, kScaleBias))));
    const auto is_of_type = is(types, steady.type);
    const auto radius = hn::AllTrue(words, is_of_type)
                            ? hn::Set(floats, radii[steady.type])
                            : hn::GatherIndex(floats, radii, hn::BitCast(hn::RebindToSigned<Floats>(), types));
    const auto reach = hn::Neg(hn::Mul(radius, scale));
    auto depth = hn::Set(floats, kNever);
    for (const Plane& plane : view.frustum) {
      const auto across = hn::MulAdd(hn::Set(floats, plane.normal.x), x, hn::Set(floats, plane.offset));
      const auto distance =
          hn::MulAdd(hn::Set(floats, plane.normal.z), z, hn::MulAdd(hn::Set(floats, plane.normal.y), y, across));
      depth = hn::Min(distance, depth);
    }
    // A unit at no place is in no view.
    const auto is_placed =
        hn::AndNot(hn::IsNaN(hn::Add(hn::Add(x, y), z)), hn::RebindMask(floats, hn::Not(has_none(flags, kAlive))));
    const auto inside = hn::And(is_placed, hn::Ge(depth, reach));
    const auto visible = hn::RebindMask(words, inside);
    const auto lod_state = hn::IfThenElseZero(visible, load_bytes(lod_states + i));
    hn::StoreU(hn::TruncateTo(Bytes(), lod_state), Bytes(), lod_states + i);
    const auto has_markers = hn::Not(hn::Or(has_none(flags, kSelected | kShowsBar), has_none(flags, kAlive)));
    if (hn::AllFalse(words, hn::Or(visible, has_markers))) continue;

    const auto square = [&](hn::Vec<Floats> value, float from) HWY_ATTR {
      const auto offset = hn::Sub(value, hn::Set(floats, from));
      return hn::Mul(offset, offset);
    };
    const auto squared = hn::Add(hn::Add(square(x, view.eye.x), square(y, view.eye.y)), square(z, view.eye.z));
    const auto squared_scale = hn::Mul(scale, scale);
    const auto is_far =
        hn::RebindMask(words, hn::Ge(squared, hn::Set(floats, view.marker_distance * view.marker_distance)));
    const auto is_marked = hn::AndNot(is_far, has_markers);
    const auto is_plain = hn::AndNot(is_marked, has_none(flags, kOwnSkeleton | kOwnMaterial));
    const auto may_stay = hn::And(is_of_type, is_plain);
    auto others = hn::Or(visible, is_marked);
    for (uint32_t lod = 0; lod < kLevels; ++lod) {
      auto stays = hn::And(may_stay, is(lod_state, settled + lod));
      if (hn::AllFalse(words, stays)) continue;
      auto holds = hn::Le(squared, hn::Mul(hn::Set(floats, must[lod]), squared_scale));
      if (lod > 0) holds = hn::And(holds, hn::Gt(squared, hn::Mul(hn::Set(floats, may[lod - 1]), squared_scale)));
      stays = hn::And(stays, hn::RebindMask(words, holds));
      store_instances({places[0] + i, places[1] + i, places[2] + i, orientations + i, playbacks + i, paints + i}, stays,
                      &out.steady[lod][3 * steady_counts[lod]]);
      steady_counts[lod] += hn::CountTrue(words, stays);
      others = hn::AndNot(stays, others);
    }
    const auto is_deep = hn::RebindMask(words, hn::Gt(depth, hn::Mul(reach, hn::Set(floats, -4))));
    const auto place =
        hn::IfThenElse(visible, hn::IfThenElseZero(is_deep, hn::Set(words, kWellInside)), hn::Set(words, kOnlyMarked));
    const auto slots = hn::Or(hn::Iota(words, static_cast<uint32_t>(i)), place);
    other_count += hn::CompressStore(slots, others, words, &out.others[other_count]);
  }
  out.steady_counts = steady_counts;
  out.other_count = other_count;
}

}  // namespace
}  // namespace muster::crowd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace muster::crowd {

HWY_EXPORT(cull_lanes);

void cull_block(const Pool& pool, size_t first, const View& view, const float* radii, const MainType& steady,
                uint8_t* lod_states, CulledBlock& out) {
  HWY_DYNAMIC_DISPATCH(cull_lanes)(pool, first, view, radii, steady, lod_states, out);
}

}  // namespace muster::crowd
#endif
