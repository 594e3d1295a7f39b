#pragma once

// What a click on a model finds.

#include "stage/model.hpp"
#include "stage/orbit.hpp"

namespace muster::stage {

struct Picked {
  std::string name;
  Json properties;
  Ids pieces;  ///< all of the object
};

/// The nearest triangle that faces the ray, or is two-sided.
std::optional<Picked> pick(const check::Model& model, const Model::Posed& posed, const Ray& ray);

}  // namespace muster::stage
