#include "baker/format.hpp"
#include "baker/surface.hpp"
#include "base/error.hpp"
#include "gltf/read.hpp"

namespace muster {

std::optional<Character> load_character(const std::filesystem::path& baked) {
  return in_file(baked.string(), [&] {
    const gltf::Document document = gltf::read(baked);
    std::optional<Character> character = baker::read_character(document);
    if (character) baker::read_surfaces(document, *character);
    return character;
  });
}

}  // namespace muster
