// Lets a header compile both as C++ and as GLSL. Such a header has an include guard, since GLSL has no pragma for it.

#ifndef MUSTER_BASE_GLSL_HPP
#define MUSTER_BASE_GLSL_HPP

#ifdef __cplusplus
#include <glm/trigonometric.hpp>

#include "base/math.hpp"

#define MUSTER_SHARED inline
#define MUSTER_CONSTANT inline constexpr
#define MUSTER_NAMESPACE(name) namespace muster::name {
#define MUSTER_NAMESPACE_END }

namespace muster {
using glm::mat4;
using glm::uint;
using glm::uvec2;
using glm::uvec3;
using glm::uvec4;

using glm::abs;
using glm::clamp;
using glm::cos;
using glm::fract;
using glm::max;
using glm::min;
using glm::sin;
}  // namespace muster
#else
#define MUSTER_SHARED
#define MUSTER_CONSTANT const
#define MUSTER_NAMESPACE(name)
#define MUSTER_NAMESPACE_END
#endif

#endif
