#pragma once

#include <functional>
#include "geometry/shell.hpp"
#include "gltf/slots.hpp"
#include "image/image.hpp"
#include "muster/optimize.hpp"
#include "optimizer/texel_progress.hpp"
#include "scene/draw_order.hpp"
#include "scene/reasons.hpp"

namespace muster::optimizer {

using gltf::AlphaMode;
using scene::Reason;

/// Whose order of draws is kept. A baked character is drawn by our own renderer, a part at a time.
enum class Viewer : uint8_t { three, cesium, crowd };

/// The image files that several models of one run may name. Thread-safe.
class ImageLibrary {
 public:
  virtual ~ImageLibrary() = default;
  /// How many files of the run name this one.
  virtual size_t users(const std::string& path) = 0;
  virtual image::Pixels decode(const std::string& path, ByteSpan bytes) = 0;
  /// What `recode` gives, which is called once for each file and `key`.
  virtual std::optional<Bytes> recode_once(const std::string& path, Hash key,
                                           const std::function<std::optional<Bytes>()>& recode) = 0;
};

/// What every stage reads. A part is one draw of the input, and has that draw's number.
struct Input {
  const gltf::Document& document;
  const Options& options;
  Viewer viewer;
  ImageLibrary* library;  ///< null for a lone file
  scene::Survey survey;
  scene::DrawOrder order;
  std::vector<image::Info> images;
  std::vector<gltf::ImageUse> image_uses;
  std::unique_ptr<TexelProgress> progress;

  size_t part_count() const { return survey.draws.size(); }
  const scene::Draw& draw(Id part) const { return survey.draws[part]; }
  const gltf::Primitive& primitive(Id part) const { return scene::primitive_of(document, draw(part)); }
  const scene::Geometry& geometry(Id part) const { return survey.geometries[draw(part).geometry]; }
  const geometry::Topology& topology(Id part) const { return survey.topology_of(draw(part).geometry); }
  geometry::MeshView view(Id part) const { return {&topology(part), geometry(part).positions}; }
  Stream uvs(Id part, size_t set) const { return document.stream(primitive(part), gltf::uv_attribute(set)); }
  /// The name of the part's node, or else of its nearest named ancestor; empty if there is none.
  std::string_view name(Id part) const;

  /// About what the image will take in the output.
  double stored_bytes(Id image) const;
  /// How many models of the run name the image.
  size_t users_of(Id image) const;
  image::Pixels decode(Id image, image::Wanted wanted = image::Wanted::everything) const;
};

/// Surveys the document again, once its primitives have other vertices.
inline void survey_again(Input& input) { input.survey = scene::survey(input.document); }

/// Surveys the document. Its images are marked and its equal textures become one; nothing else changes until `emit`.
Input prepare(gltf::Document& document, const Options& options, Viewer viewer, ImageLibrary* library = nullptr);

}  // namespace muster::optimizer
