#include "optimizer/compress/precision.hpp"

#include "gltf/extensions.hpp"
#include "gltf/foreign.hpp"
#include "gltf/slots.hpp"
#include "image/image.hpp"
#include "scene/motion.hpp"

namespace muster::optimizer {
namespace {

using gltf::Accessor;

// For UVs that no image of the file sets a scale for.
constexpr double kCoarsestUvStep = 0x1p-12;
constexpr double kSideOfAnUnknownImage = 16384;

/// meshopt's grids are powers of two, so data that came on one loses nothing by staying there.
bool is_on_meshopt_grid(const Accessor& accessor) {
  const auto scale = static_cast<float>(std::ldexp(1.0, -std::ilogb(accessor.step)));
  for (size_t i = 0; i < accessor.stream.count; ++i) {
    const vec4 value = vec4(accessor.stream.get<3>(i), 0) * scale;
    if (value != glm::floor(value)) return false;
  }
  return true;
}

/// Within 16 to 22 bits.
double draco_position_step(const Stream& positions, double scale) {
  Bounds<vec3> bounds;
  for (size_t i = 0; i < positions.count; ++i) bounds.add(positions.get<3>(i));
  const double range = largest(bounds.size());
  return range > 0 ? std::clamp(kDracoStepMetres / std::max(scale, 1.0), range / (0x1p22 - 1), range / 0x1p16)
                   : kDracoStepMetres;
}

/// Of the material's largest image, under its repeats; infinite if it has none.
double quarter_texel(const gltf::Document& document, const Json& material) {
  double step = std::numeric_limits<double>::infinity();
  gltf::for_each_texture(material, [&](size_t, const Json& info) {
    const Json& scale = gltf::extension(info, gltf::kTextureTransform)["scale"];
    const double repeats = std::max({1.0, std::abs(scale.at(0).number()), std::abs(scale.at(1).number())});
    for (const Id image : gltf::images_of(document.textures[info["index"].id()])) {
      const image::Info size = image::probe(document.images[image].bytes.span());
      const double side = size.width > 0 ? std::max(size.width, size.height) : kSideOfAnUnknownImage;
      step = document.is_for_download && !document.images[image].is_palette
                 ? std::min(step, 0.5 / (repeats * side))
                 : std::min({step, 0.25 / (repeats * side), kCoarsestUvStep});
    }
  });
  return step;
}

struct Limits {
  const gltf::Mesh& mesh;
  double scale;
  double uv_step;
};

void limit_step(std::string_view name, const Limits& limits, bool is_frozen, Accessor& accessor) {
  if (accessor.packed || accessor.has_finer_values || accessor.stream.format.component != Component::f32) return;
  const bool is_uv = name.starts_with("TEXCOORD_");
  if (accessor.step == 0 && limits.mesh.wants_draco) {
    if (name == "POSITION") accessor.step = draco_position_step(accessor.stream, limits.scale);
    if (is_uv) accessor.step = 0x1p-16;
  }
  double limit = is_uv ? limits.uv_step : accessor.step;
  if (name == "POSITION" && limits.scale > 0) limit = limits.mesh.coarsest_step / limits.scale;
  if (is_frozen || name.starts_with('_') || name.starts_with("WEIGHTS_")) limit = 0;
  if (accessor.step > limit && (limits.mesh.wants_draco || !is_on_meshopt_grid(accessor)))
    accessor.step = std::max(limit, Accessor::kExactStep);
}

/// Positions that must stay in order across the primitives of a mesh need one grid.
void share_position_step(gltf::Document& document, const gltf::Mesh& mesh) {
  if (std::ranges::none_of(mesh.primitives, &gltf::Primitive::keeps_order)) return;
  Ids accessors;
  for (const gltf::Primitive& primitive : mesh.primitives)
    accessors.push_back(gltf::find_attribute(primitive.attributes, "POSITION"));
  std::erase_if(accessors, [&](Id id) {
    return id == kNone || document.accessors[id].packed || document.accessors[id].has_finer_values;
  });
  double step = std::numeric_limits<double>::max();
  for (const Id id : accessors) step = std::min(step, document.accessors[id].step);
  for (const Id id : accessors) document.accessors[id].step = step;
}

}  // namespace

std::vector<double> largest_mesh_scales(const gltf::Document& document, const scene::Survey& survey) {
  const scene::MotionBounds motion(document, survey);
  std::vector<double> skin_scales;
  for (const Json& skin : document.skins) {
    const Stream binds = document.stream(skin["inverseBindMatrices"].id());
    double& scale = skin_scales.emplace_back();
    for (size_t i = 0; i < skin["joints"].items().size(); ++i) {
      const double bind = binds ? largest(axis_scales(dmat4(load<glm::mat4>(binds.at(i))))) : 1;
      scale = std::max(scale, bind * motion.largest_scale(skin["joints"].at(i).id()));
    }
  }
  std::vector<double> scales(document.meshes.size());
  for (const scene::Draw& draw : survey.draws) {
    const gltf::Node& node = document.nodes[draw.node];
    double& scale = scales[node.mesh];
    if (node.skin != kNone) scale = std::max(scale, skin_scales[node.skin]);
    for (size_t copy = 0; copy < draw.copies(); ++copy)
      scale =
          std::max(scale, motion.largest_scale(draw.node) * largest(axis_scales(survey.place(dmat4(1), draw, copy))));
  }
  return scales;
}

double coarsest_uv_step(const gltf::Document& document) {
  double step = kCoarsestUvStep;
  for (const gltf::Material& material : document.materials)
    step = std::min(step, quarter_texel(document, *material.body));
  return step;
}

void limit_steps(gltf::Document& document) {
  const std::vector<double> scales = largest_mesh_scales(document, scene::survey(document));
  const double uv_step = coarsest_uv_step(document);
  const gltf::Marks frozen = gltf::find_frozen(document);
  for (size_t id = 0; id < scales.size(); ++id) {
    const gltf::Mesh& mesh = document.meshes[id];
    for (const gltf::Primitive& primitive : mesh.primitives) {
      // Variants give it other materials.
      const double own_step = primitive.rest["extensions"].has(gltf::kVariants)
                                  ? uv_step
                                  : quarter_texel(document, document.material_body(primitive.material));
      for (const auto& [name, accessor] : primitive.attributes)
        limit_step(name, {mesh, scales[id], own_step}, frozen[gltf::Kind::accessor][accessor],
                   document.accessors[accessor]);
    }
    share_position_step(document, mesh);
  }
}

}  // namespace muster::optimizer
