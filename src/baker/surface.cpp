#include "baker/surface.hpp"

#include "base/error.hpp"
#include "scene/shading.hpp"

namespace muster::baker {

void read_surfaces(const gltf::Document& document, Character& character) {
  scene::Shaders shaders(document);
  for (BakedPart& part : character.parts) {
    const gltf::Primitive& primitive = document.meshes[part.mesh].primitives.front();
    const scene::Shader& shader = shaders.of(primitive.material);
    const scene::Channel& base = shader.channels[scene::base_colour_slot(shader)];
    const scene::Channel& emission = shader.channels[gltf::kEmission];
    part.has_triangles = primitive.mode == Mode::triangles;
    const scene::FlatMaterial flat(shader);
    BakedSurface& surface = part.surface;
    surface.is_two_sided = shader.two_sided;
    surface.is_unlit = flat.is_unlit;
    surface.is_blended = shader.alpha_mode == gltf::AlphaMode::blend;
    surface.alpha_cutoff = shader.alpha_mode == gltf::AlphaMode::mask ? shader.cutoff : 0;
    if (emission.picture == nullptr) surface.emission = std::bit_cast<std::array<float, 3>>(flat.emission);

    const Stream colours = document.stream(primitive, "COLOR_0");
    for (size_t i = 0; i < part.vertices; ++i)
      surface.colours.push_back(
          std::bit_cast<std::array<float, 4>>(flat.colour * (colours ? colours.get<4>(i) : vec4(1))));

    const Stream uvs = document.stream(primitive, text("TEXCOORD_{}", base.set));
    if (base.picture == nullptr || !uvs) continue;
    surface.image.assign(base.picture->bytes().begin(), base.picture->bytes().end());
    surface.wrap = base.wrap;
    surface.is_nearest = base.is_nearest;
    for (size_t i = 0; i < part.vertices; ++i)
      surface.uvs.push_back(std::bit_cast<std::array<float, 2>>(vec2(base.transform * dvec3(uvs.get<2>(i), 1))));
  }
}

}  // namespace muster::baker
