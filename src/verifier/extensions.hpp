#pragma once

#include "gltf/document.hpp"
#include "muster/verify.hpp"

namespace muster::verifier {

/// Compares the extensions that muster does not know, the files that they name, and what they may point at.
void compare_extensions(const gltf::Document& before, const gltf::Document& after, Verdict& verdict);

/// Finds what BEFORE declares rightly for a loader, and AFTER does not.
void compare_declarations(const gltf::Document& before, const gltf::Document& after, Verdict& verdict);

}  // namespace muster::verifier
