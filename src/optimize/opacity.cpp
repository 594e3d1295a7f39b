#include "optimize/opacity.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "gltf/extensions.hpp"
#include "optimize/surfaces.hpp"

namespace muster::optimizer {
namespace {

/// The lowest alpha at which a material still looks solid.
float solid_from(const Json& body) {
  const Json& cutoff = body["alphaCutoff"];
  return gltf::alpha_mode_of(body) == AlphaMode::blend ? 1
                                                       : static_cast<float>(cutoff.is_number() ? cutoff.number() : 0.5);
}

Ids base_images(const gltf::Document& document, const Json& body) {
  const Id texture = body[gltf::kPbr]["baseColorTexture"]["index"].id();
  return texture == kNone ? Ids() : gltf::images_of(document.textures[texture]);
}

/// The lowest alpha of a part's factor and vertex colours; 0 if its material is not for this pass to judge.
float lowest_plain_alpha(const Job& job, Id part) {
  const Id material = job.parts[part].material;
  const Json& body = job.document.material_body(material);
  if (gltf::alpha_mode_of(body) == AlphaMode::opaque || job.kept_materials[material] != Reason::none ||
      !gltf::extension(body, "KHR_materials_pbrSpecularGlossiness").is_null()) {
    return 0;
  }
  const Stream colours = job.document.stream(job.primitive(part), "COLOR_0");
  float lowest = 1;
  if (colours.format.width == 4) {
    for (const Id vertex : job.topology(part).vertices) lowest = std::min(lowest, colours.get<4>(vertex).a);
  }
  return lowest * within("materials", material, [&] { return gltf::read_factors(body, kSlots[kBaseColour]).a; });
}

}  // namespace

Ids plan_opaque(const Job& job) {
  const gltf::Document& document = job.document;

  std::vector<float> alphas(job.parts.size());
  Ids images;
  std::vector<float> image_alphas(document.images.size(), -1);
  const Ids candidates = ids_where(job.open_parts(), [&](Id part) {
    const Json& body = document.material_body(job.parts[part].material);
    alphas[part] = lowest_plain_alpha(job, part);
    if (alphas[part] == 0 || alphas[part] < solid_from(body)) return false;
    for (const Id image : base_images(document, body)) {
      if (std::exchange(image_alphas[image], 0.0F) < 0) images.push_back(image);
    }
    return true;
  });
  parallel_for(images.size(), 1, [&](size_t i) {
    const image::Info& info = job.images[images[i]];
    if (!info.has_alpha) image_alphas[images[i]] = 1;
    if (!info.has_alpha || !info.plain) return;
    const image::Pixels pixels = job.decode(images[i], image::Wanted::lowest_alpha);
    image_alphas[images[i]] = static_cast<float>(pixels.lowest_alpha()) / 255;
  });
  return ids_where(candidates, [&](Id part) {
    const Json& body = document.material_body(job.parts[part].material);
    return std::ranges::all_of(base_images(document, body),
                               [&](Id image) { return alphas[part] * image_alphas[image] >= solid_from(body); });
  });
}

void apply_opaque(Job& job, const Ids& parts) {
  MaterialVariants opaque(job.document, [](Json& body) {
    body.take("alphaMode");
    body.take("alphaCutoff");
  });
  for (const Id part : parts) job.parts[part].material = opaque.of(job.parts[part].material);
}

}  // namespace muster::optimizer
