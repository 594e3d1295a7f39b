#pragma once

#include "image/image.hpp"
#include "muster/render.hpp"
#include "render/layout.hpp"

namespace muster::render {

struct Vertex {
  vec2 uv;
  uint32_t colour;  ///< the square root of RGBA
};

struct Texture {
  image::Pixels pixels;
  std::array<uint32_t, 2> wrap;
  bool is_nearest;
};

/// Every index counts from the start of this type's own arrays.
struct TypeData::Parts {
  crowd::Type type;
  TypeParams params{};
  std::vector<Part> parts;
  std::vector<Clip> clips;
  std::vector<Vertex> vertices;
  std::vector<uint32_t> indices;
  std::vector<uvec2> poses;
  std::vector<Impostor> impostors;
  std::vector<uint32_t> texels;
  std::vector<Texture> textures;
};

/// Draws impostors of every clip.
void add_impostors(const Character& character, TypeData::Parts& data);

}  // namespace muster::render
