#pragma once

#include <cstdint>
#include <string_view>

namespace muster::scene {

/// Why a draw remains. docs/reasons.md explains each.
enum class Reason : uint8_t {
  none,
  first,
  // What tells one batch from another.
  scene,
  moves,
  skin,
  joints,
  primitive_mode,
  blending,
  alpha_mode,
  sides,
  material,
  attributes,
  mirrored,
  volume,
  instanced,
  texture_tiles,
  texture_size,
  texture_budget,
  texture_format,
  texture_transform,
  texture_slots,
  page,
  cell,
  // Why an object is left as it was.
  kept,
  kept_material,
  engine_name,
  coincident,
  morphs,
  variants,
  unknown_extension,
  own_ids,
  instance_data,
  degenerate,
  stacked_glass,
  copy_size,
  merge_size,
  batched,
  switched_off,
};
inline constexpr size_t kReasonCount = static_cast<size_t>(Reason::switched_off) + 1;

struct ReasonText {
  std::string_view id;
  std::string_view cause;
  std::string_view remedy;
};

ReasonText describe(Reason reason);

}  // namespace muster::scene
