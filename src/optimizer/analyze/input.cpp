#include "optimizer/analyze/input.hpp"

#include <cassert>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "optimizer/compress/dedup.hpp"
#include "optimizer/compress/encodings.hpp"
#include "optimizer/cost.hpp"
#include "scene/image_roles.hpp"
#include "scene/palettes.hpp"

namespace muster::optimizer {
namespace {

/// Marks the palettes, and the images that are to be made smaller, which `input` then has at their new size.
void mark_images(gltf::Document& document, const Options& options, Input& input) {
  const std::vector<bool> palettes =
      scene::find_palettes(document, input.survey, options.texture_quality || options.max_texture_size);
  for (size_t i = 0; i < palettes.size(); ++i) document.images[i].is_palette = palettes[i];
  if (!options.max_texture_size) return;
  const std::vector<scene::ImageRole> roles = scene::find_image_roles(document, palettes);
  const auto resizes = scene::find_resizes(document, roles, *options.max_texture_size);
  for (size_t i = 0; i < resizes.size(); ++i) {
    const std::optional<image::Resize>& resize = document.images[i].resize = resizes[i];
    if (!resize) continue;
    input.images[i].width = resize->width;
    input.images[i].height = resize->height;
  }
}

}  // namespace

std::string_view Input::name(Id part) const {
  Id node = draw(part).node;
  while (node != kNone && document.nodes[node].name.empty()) node = survey.nodes[node].parent;
  return node == kNone ? std::string_view() : document.nodes[node].name;
}

double Input::stored_bytes(Id image) const {
  const gltf::Image& source = document.images[image];
  const auto texels = static_cast<double>(images[image].texels());
  auto bytes = static_cast<double>(source.bytes.size());
  if (source.resize) bytes *= texels / static_cast<double>(image::probe(source.bytes.span()).texels());
  const image::Encoding encoding =
      encoding_for(options, images[image], source.is_palette, !image_uses[image].as_colour);
  if (images[image].plain && images[image].codec != image::Codec::ktx2 && image::is_ktx2(encoding))
    return texels * (encoding == image::Encoding::uastc ? cost::kUastcBytesPerTexel : cost::kEtc1sBytesPerTexel);
  const bool is_recoded = options.texture_quality && images[image].plain && !source.is_palette;
  return is_recoded ? std::min(bytes / (images[image].lossless ? 6 : 1.5), cost::kLossyBytesPerTexel * texels) : bytes;
}

size_t Input::users_of(Id image) const {
  const std::string& path = document.images[image].tree_path;
  assert(path.empty() || library != nullptr);
  return path.empty() ? 1 : library->users(path);
}

image::Pixels Input::decode(Id image, image::Wanted wanted) const {
  const gltf::Image& source = document.images[image];
  return within("images", image, [&] {
    const image::Pixels pixels = source.tree_path.empty() ? image::decode(source.bytes.span(), wanted)
                                                          : library->decode(source.tree_path, source.bytes.span());
    return source.resize && wanted == image::Wanted::everything ? image::resized(pixels, *source.resize) : pixels;
  });
}

Input prepare(gltf::Document& document, const Options& options, Viewer viewer, ImageLibrary* library) {
  Input input{document, options, viewer, library, scene::survey(document)};
  input.progress = std::make_unique<TexelProgress>(library == nullptr ? options.texture_progress : nullptr);
  input.images.resize(document.images.size());
  parallel_for(input.images.size(), 256,
               [&](size_t i) { input.images[i] = image::probe(document.images[i].bytes.span()); });
  // The order depends on which images the source loads, so it is taken before any are joined.
  input.order = scene::draw_order(document, input.survey, viewer == Viewer::three);
  mark_images(document, options, input);
  if (options.dedup) dedup_textures(document);
  input.image_uses = gltf::find_image_uses(document);
  return input;
}

}  // namespace muster::optimizer
