#include "optimizer/analyze/materials.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "gltf/extensions.hpp"
#include "optimizer/analyze/keep.hpp"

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
float lowest_plain_alpha(const Input& input, const Materials& materials, Id part) {
  const Id material = materials.of_part[part];
  const Json& body = input.document.material_body(material);
  if (gltf::alpha_mode_of(body) == AlphaMode::opaque || materials.why_kept(part) != Reason::none ||
      !gltf::extension(body, "KHR_materials_pbrSpecularGlossiness").is_null()) {
    return 0;
  }
  const Stream colours = input.document.stream(input.primitive(part), "COLOR_0");
  float lowest = 1;
  if (colours.format.width == 4) {
    for (const Id vertex : input.topology(part).vertices) lowest = std::min(lowest, colours.get<4>(vertex).a);
  }
  return lowest *
         within("materials", material, [&] { return gltf::read_factors(body, gltf::kSlots[gltf::kBaseColour]).a; });
}

Ids find_opaque(const Input& input, const Materials& materials, const Ids& parts) {
  const gltf::Document& document = input.document;

  std::vector<float> alphas(input.part_count());
  Ids images;
  std::vector<float> image_alphas(document.images.size(), -1);
  const Ids candidates = ids_where(parts, [&](Id part) {
    const Json& body = materials.body_of(part);
    alphas[part] = lowest_plain_alpha(input, materials, part);
    if (alphas[part] == 0 || alphas[part] < solid_from(body)) return false;
    for (const Id image : base_images(document, body)) {
      if (std::exchange(image_alphas[image], 0.0F) < 0) images.push_back(image);
    }
    return true;
  });
  parallel_for(images.size(), 1, [&](size_t i) {
    const image::Info& info = input.images[images[i]];
    if (!info.has_alpha) image_alphas[images[i]] = 1;
    if (!info.has_alpha || !info.plain) return;
    const image::Pixels pixels = input.decode(images[i], image::Wanted::lowest_alpha);
    image_alphas[images[i]] = static_cast<float>(pixels.lowest_alpha()) / 255;
  });
  return ids_where(candidates, [&](Id part) {
    const Json& body = materials.body_of(part);
    return std::ranges::all_of(base_images(document, body),
                               [&](Id image) { return alphas[part] * image_alphas[image] >= solid_from(body); });
  });
}

}  // namespace

Materials analyze_materials(const Input& input, const Hierarchy& hierarchy) {
  Materials materials{MaterialTable(input.document), Ids(input.part_count()),
                      find_kept_materials(input.document, input.options)};
  for (Id part = 0; part < input.part_count(); ++part) materials.of_part[part] = input.primitive(part).material;
  for (const Id part : input.options.fold ? find_opaque(input, materials, hierarchy.open_parts()) : Ids())
    materials.of_part[part] = materials.table.edited(materials.of_part[part], MaterialEdit::make_opaque);
  return materials;
}

}  // namespace muster::optimizer
