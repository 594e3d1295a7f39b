#pragma once

// What a click on a model finds.

#include "viewer/model.hpp"
#include "viewer/orbit.hpp"

namespace muster::viewer {

struct Picked {
  std::string name;
  Json properties;
  Ids pieces;  ///< all of the object
};

/// The nearest triangle that faces the ray, or is two-sided.
std::optional<Picked> pick(const scene::Model& model, const Model::Posed& posed, const Ray& ray);

}  // namespace muster::viewer
