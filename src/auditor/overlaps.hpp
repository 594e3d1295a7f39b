#pragma once

// Objects that are there twice, and faces that fight for depth.

#include "scene/survey.hpp"

namespace muster::auditor {

/// Each pair is a part of either object, the earlier first. An object whose own faces fight is paired with itself.
struct Overlaps {
  std::vector<std::array<Id, 2>> duplicates;
  std::vector<std::array<Id, 2>> z_fighting;
};

Overlaps find_overlaps(const gltf::Document& document, const scene::Survey& survey);

}  // namespace muster::auditor
