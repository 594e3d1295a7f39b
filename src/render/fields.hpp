// The words that the renderer packs for its shaders, and they for each other. This compiles as C++ and as GLSL.

#ifndef MUSTER_RENDER_FIELDS_HPP
#define MUSTER_RENDER_FIELDS_HPP

#include "base/bit_field.hpp"

MUSTER_NAMESPACE(render)

// A unit's state in one view. Its low byte is the LOD state of crowd/fields.hpp.
MUSTER_CONSTANT BitField kShadowLodBits = {8U, 8U};  ///< plus 1; 0 if it casts no shadow
MUSTER_CONSTANT BitField kStateTypeBits = {16U, 8U};
MUSTER_CONSTANT BitField kStateClipBits = {24U, 8U};

// The cross-fade from one clip to the next.
MUSTER_CONSTANT BitField kShownFrameBits = {0U, 11U};
MUSTER_CONSTANT BitField kFadingFrameBits = {11U, 11U};  ///< the last that the clip before showed
MUSTER_CONSTANT BitField kFadingWeightBits = {22U, 10U};

// An entry of a draw list.
MUSTER_CONSTANT BitField kEntrySlotBits = {0U, 31U};
MUSTER_CONSTANT BitField kEntryLeavingBits = {31U, 1U};

// A posed vertex is two words: x and z are in the first and y in the second, on the type's grid. Directions are
// octahedral. The outline's has a coordinate in each word, with all bits set if there is none.
MUSTER_CONSTANT BitField kPoseXyBits = {0U, 14U};
MUSTER_CONSTANT BitField kPoseZBits = {14U, 14U};
MUSTER_CONSTANT BitField kNormalXBits = {14U, 7U};
MUSTER_CONSTANT BitField kNormalYBits = {21U, 7U};
MUSTER_CONSTANT BitField kOutlineBits = {28U, 4U};

// The value of a bar's marker.
MUSTER_CONSTANT BitField kBarFillBits = {0U, 8U};
MUSTER_CONSTANT BitField kBarRankBits = {8U, 8U};
MUSTER_CONSTANT BitField kBarShieldBits = {16U, 1U};

// An impostor's size, in texels.
MUSTER_CONSTANT BitField kWidthBits = {0U, 16U};
MUSTER_CONSTANT BitField kHeightBits = {16U, 16U};

// An impostor's texel. Its low half is a colour.
MUSTER_CONSTANT BitField kTexelNormalXBits = {16U, 5U};
MUSTER_CONSTANT BitField kTexelNormalYBits = {21U, 5U};
MUSTER_CONSTANT BitField kTexelDepthBits = {26U, 4U};
MUSTER_CONSTANT BitField kTexelKindBits = {30U, 2U};

// A pixel that impostors are drawn to. Its low half is a colour, so the least value is the nearest.
MUSTER_CONSTANT BitField kPixelDepthBits = {16U, 16U};

MUSTER_NAMESPACE_END

#endif
