#include "optimizer/analyze/input.hpp"

#include <cassert>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "optimizer/compress/dedup.hpp"
#include "scene/palettes.hpp"

namespace muster::optimizer {

std::string_view Input::name(Id part) const {
  Id node = draw(part).node;
  while (node != kNone && document.nodes[node].name.empty()) node = survey.nodes[node].parent;
  return node == kNone ? std::string_view() : document.nodes[node].name;
}

size_t Input::users_of(Id image) const {
  const std::string& path = document.images[image].tree_path;
  assert(path.empty() || library != nullptr);
  return path.empty() ? 1 : library->users(path);
}

image::Pixels Input::decode(Id image, image::Wanted wanted) const {
  const gltf::Image& source = document.images[image];
  return within("images", image, [&] {
    return source.tree_path.empty() ? image::decode(source.bytes.span(), wanted)
                                    : library->decode(source.tree_path, source.bytes.span());
  });
}

Input prepare(gltf::Document& document, const Options& options, Viewer viewer, ImageLibrary* library) {
  Input input{document, options, viewer, library, scene::survey(document)};
  input.images.resize(document.images.size());
  parallel_for(input.images.size(), 256,
               [&](size_t i) { input.images[i] = image::probe(document.images[i].bytes.span()); });
  // The order depends on which images the source loads, so it is taken before any are joined.
  input.order = scene::draw_order(document, input.survey, viewer == Viewer::three);
  if (options.dedup) dedup_textures(document);
  input.image_uses = gltf::find_image_uses(document);
  const std::vector<bool> palettes = scene::find_palettes(document, input.survey);
  for (size_t i = 0; i < palettes.size(); ++i) document.images[i].is_palette = palettes[i];
  return input;
}

}  // namespace muster::optimizer
