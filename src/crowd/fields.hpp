// The packed words of a unit. This compiles as C++ and as GLSL.

#ifndef MUSTER_CROWD_FIELDS_HPP
#define MUSTER_CROWD_FIELDS_HPP

#include "base/bit_field.hpp"

MUSTER_NAMESPACE(crowd)

// Orientation
MUSTER_CONSTANT BitField kHeadingBits = {0U, 16U};
MUSTER_CONSTANT BitField kPitchBits = {16U, 8U};
MUSTER_CONSTANT BitField kRollBits = {24U, 8U};

// Playback
MUSTER_CONSTANT BitField kPhaseBits = {0U, 16U};
MUSTER_CONSTANT BitField kClipBits = {16U, 8U};
MUSTER_CONSTANT BitField kScaleBits = {24U, 8U};

// Paint
MUSTER_CONSTANT BitField kTintBits = {0U, 16U};
MUSTER_CONSTANT BitField kFadeBits = {16U, 8U};
MUSTER_CONSTANT BitField kGlowBits = {24U, 4U};
MUSTER_CONSTANT BitField kDissolveBits = {28U, 4U};

// The LOD state: a byte that each view keeps for each unit. It is 0 if the view did not draw the unit last time.
MUSTER_CONSTANT BitField kLodBits = {0U, 3U};        ///< the LOD plus 1
MUSTER_CONSTANT BitField kLeftFinerBits = {3U, 1U};  ///< whether the LOD that is fading out is the finer one
MUSTER_CONSTANT BitField kLodFadeBits = {4U, 4U};    ///< the frames of that fade which are left

// A scale's code is a float with 3 bits of exponent and 5 of mantissa. Add the bias and shift to get a 32-bit one.
MUSTER_CONSTANT uint kScaleBias = 123U << 5U;
MUSTER_CONSTANT uint kScaleShift = 18U;

MUSTER_NAMESPACE_END

#endif
