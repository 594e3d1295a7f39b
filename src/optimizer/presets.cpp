#include "muster/optimize.hpp"

namespace muster {

Options options_of(Preset preset) {
  switch (preset) {
    case Preset::web:
      return {.compression = Compression::meshopt,
              .quantize = Distance::automatic(),
              .texture_format = TextureFormat::webp,
              .max_texture_size = 1024,
              .texture_quality = 60,
              .simplify = Distance::automatic(),
              .simplify_clips = Distance::automatic(),
              .cut_triangles = true,
              .price_download = true};
    case Preset::engine: break;
  }
  // Importers refuse instances, codecs and WebP, and may ignore vertex colours or a palette on a second UV set.
  return {.instance = false,
          .fold = false,
          .compression = Compression::none,
          .texture_format = TextureFormat::core,
          .rigid_to_skin = false};
}

}  // namespace muster
