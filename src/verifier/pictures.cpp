#include "verifier/pictures.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "verifier/facets.hpp"

namespace muster::verifier {
namespace {

using image::Pixels;

constexpr int kSize = 900;
constexpr int kVisibleStep = 24;

template <class Visit>
void for_each_facet(const Model& model, const Visit& visit) {
  std::vector<Facet> facets;
  for (Id piece = 0; piece < model.pieces.size(); ++piece) {
    facets.clear();
    if (model.pieces[piece].is_visible) add_facets(model, piece, facets);
    for (const Facet& facet : facets) visit(*model.pieces[piece].source, facet);
  }
}

/// An orthographic view that fits the model: x and y in pixels, and z towards the viewer.
dmat4 fit_view(const Model& model, const dvec3& direction) {
  const dvec3 towards = glm::normalize(direction);
  const dvec3 right = glm::normalize(glm::cross(dvec3(0, 1, 0), towards));
  dmat4 view(glm::transpose(dmat3(right, glm::cross(right, towards), towards)));
  Aabb bounds;
  for_each_facet(model, [&](const PrimitiveData&, const Facet& facet) {
    for (const dvec3& point : facet.points) bounds.add(transform_point(view, point));
  });
  view[3] = dvec4(-bounds.centre(), 1);
  const double zoom = 0.94 * kSize / std::max({bounds.size().x, bounds.size().y, 1e-12});
  return translation({kSize / 2.0, kSize / 2.0, 0}) * Trs{.scale = dvec3(zoom)}.matrix() * view;
}

class Canvas {
 public:
  explicit Canvas(const dmat4& view)
      : view_(view), colours_(size_t{kSize} * kSize, vec3(0.93F)), depths_(colours_.size(), -1e300) {}

  void draw(const PrimitiveData& source, const Facet& facet) {
    const Shader& shader = *source.shader;
    const dmat3 at(transform_point(view_, facet.points[0]), transform_point(view_, facet.points[1]),
                   transform_point(view_, facet.points[2]));
    const dvec3 normal = glm::cross(at[2] - at[0], at[1] - at[0]);  // y points down
    if (!(normal.z > 0 || (normal.z < 0 && shader.two_sided))) return;
    const dvec3 facing = glm::normalize(normal) * (normal.z > 0 ? 1.0 : -1.0);
    const auto light = static_cast<float>(0.72 + 0.28 * glm::dot(facing * dvec3(-1, -1, 1), dvec3(0.45, 0.75, 0.48)));
    const ivec2 low = glm::clamp(glm::min(at[0], glm::min(at[1], at[2])), 0.0, kSize - 1.0);
    const ivec2 high = glm::clamp(glm::max(at[0], glm::max(at[1], at[2])), 0.0, kSize - 1.0);
    for (int y = low.y; y <= high.y; ++y) {
      for (int x = low.x; x <= high.x; ++x) {
        dvec3 weights;
        for (int k = 0; k < 3; ++k) {
          const dvec3 pixel(x + 0.5, y + 0.5, 0);
          weights[k] = glm::cross(at[(k + 2) % 3] - pixel, at[(k + 1) % 3] - pixel).z / normal.z;
        }
        if (smallest(weights) >= 0) plot(x, y, (at * weights).z, shader, source, facet, weights, light);
      }
    }
  }

  Pixels pixels() const {
    Pixels result(kSize, kSize);
    for (size_t i = 0; i < colours_.size(); ++i) {
      store(result.bytes.data() + 4 * i,
            glm::vec<4, uint8_t>(vec4(glm::clamp(colours_[i], 0.0F, 1.0F), 1) * 255.0F + 0.5F));
    }
    return result;
  }

 private:
  void plot(int x, int y, double depth, const Shader& shader, const PrimitiveData& source, const Facet& facet,
            const dvec3& weights, float light) {
    const size_t at = static_cast<size_t>(y) * kSize + static_cast<size_t>(x);
    if (depth <= depths_[at]) return;
    const SurfacePoint point = source.point(facet.vertices, weights);
    const vec4 base = shade(shader, gltf::kBaseColour, point);
    if (shader.alpha_mode == gltf::AlphaMode::mask && base.a < shader.cutoff) return;
    const bool blends = shader.alpha_mode == gltf::AlphaMode::blend;
    colours_[at] =
        glm::mix(colours_[at], vec3(base) * light + vec3(shade(shader, gltf::kEmission, point)), blends ? base.a : 1);
    if (!blends) depths_[at] = depth;
  }

  dmat4 view_;
  std::vector<vec3> colours_;
  std::vector<double> depths_;
};

Pixels render(const Model& model, const dmat4& view) {
  Canvas canvas(view);
  for (const bool blended : {false, true}) {
    for_each_facet(model, [&](const PrimitiveData& source, const Facet& facet) {
      if ((source.shader->alpha_mode == gltf::AlphaMode::blend) == blended) canvas.draw(source, facet);
    });
  }
  return canvas.pixels();
}

/// Red where the two differ, over a faint copy of the first.
Pixels difference(const Pixels& before, const Pixels& after) {
  using Texel = glm::vec<4, uint8_t>;
  Pixels result(kSize, kSize);
  for (size_t i = 0; i < result.bytes.size(); i += 4) {
    const glm::ivec4 first = load<Texel>(before.bytes.data() + i);
    const glm::ivec4 second = load<Texel>(after.bytes.data() + i);
    store(result.bytes.data() + i,
          largest(glm::abs(first - second)) > kVisibleStep ? Texel(230, 0, 0, 255) : Texel(191 + first.g / 4));
  }
  return result;
}

}  // namespace

void write_pictures(const Model& before, const Model& after, const Path& stem) {
  constexpr std::array kDirections = {dvec3(1, 0.7, 1.2), dvec3(-1.1, -0.45, -1)};
  parallel_for(kDirections.size(), 1, [&](size_t i) {
    const dmat4 view = fit_view(before, kDirections[i]);
    const Pixels first = render(before, view);
    const Pixels second = render(after, view);
    const auto file = [&](std::string_view side, const Pixels& pixels) {
      return OutputFile{text("{}.{}.{}.png", stem.string(), i, side),
                        {image::encode(pixels, image::Encoding::png, false)}};
    };
    write_files({file("before", first), file("after", second), file("difference", difference(first, second))});
  });
}

}  // namespace muster::verifier
