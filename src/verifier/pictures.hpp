#pragma once

#include <string>

#include "base/file.hpp"
#include "verifier/shading.hpp"

namespace muster::verifier {

/// Draws both models from two sides in the rest pose, and writes `stem`.N.before.png, .after.png and .difference.png.
void write_pictures(const Model& before, const Model& after, const Path& stem);

}  // namespace muster::verifier
