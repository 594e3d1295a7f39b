#pragma once

// How coarsely a codec may store each attribute.

#include "scene/survey.hpp"

namespace muster::optimizer {

/// What Draco makes of exact positions, in the world.
inline constexpr double kDracoStepMetres = 1e-4;

/// Where a download is the aim, UVs take this step, unless that is over half a texel.
inline constexpr double kCoarsestDownloadUvStep = 0x1p-10;

/// By mesh: the largest scale that it is drawn at, in any pose; 0 if no scene has it.
std::vector<double> largest_mesh_scales(const gltf::Document& document, const scene::Survey& survey);

/// A quarter of a texel of the largest image, under the transform that repeats most.
double coarsest_uv_step(const gltf::Document& document);

/// Gives the floats that Draco is about to pack their steps, and makes finer any step that would damage its data.
void limit_steps(gltf::Document& document);

}  // namespace muster::optimizer
