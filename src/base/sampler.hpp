#pragma once

// The settings of a sampler, numbered as in OpenGL and glTF.

#include <cstdint>

namespace muster {

inline constexpr uint32_t kRepeat = 10497;
inline constexpr uint32_t kClampToEdge = 33071;
inline constexpr uint32_t kMirroredRepeat = 33648;

inline constexpr uint32_t kNearest = 9728;
inline constexpr uint32_t kBilinear = 9729;
inline constexpr uint32_t kTrilinear = 9987;

}  // namespace muster
