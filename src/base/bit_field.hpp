// A run of bits in a word. This compiles as C++ and as GLSL.

#ifndef MUSTER_BASE_BIT_FIELD_HPP
#define MUSTER_BASE_BIT_FIELD_HPP

#include "base/glsl.hpp"

#ifdef __cplusplus
namespace muster {
#endif

struct BitField {
  uint shift;
  uint width;  ///< under 32
};

MUSTER_SHARED uint max_of(BitField field) { return (1U << field.width) - 1U; }
MUSTER_SHARED uint mask_of(BitField field) { return max_of(field) << field.shift; }
MUSTER_SHARED uint get_bits(uint word, BitField field) { return word >> field.shift & max_of(field); }
/// The field's value as a share of its largest.
MUSTER_SHARED float get_unorm(uint word, BitField field) { return float(get_bits(word, field)) / float(max_of(field)); }
/// `value` must fit.
MUSTER_SHARED uint put_bits(uint value, BitField field) { return value << field.shift; }

#ifdef __cplusplus
}  // namespace muster
#endif

#endif
