#include "image/ktx2/ktx2.hpp"

#include "image/ktx2/basislz.hpp"
#include "image/ktx2/etc1s_encode.hpp"
#include "image/ktx2/uastc.hpp"

namespace muster::image::ktx2 {

Info probe(ByteSpan bytes) {
  Info info{.codec = Codec::ktx2, .has_alpha = true};
  const Container file = read_header(bytes);
  info.width = file.width;
  info.height = file.height;
  if (!file.is_basis) return info;
  info.has_alpha = file.has_alpha;
  info.decodable = true;
  info.plain = file.is_plain;
  info.is_uastc = file.is_uastc;
  info.is_srgb = file.is_srgb;
  return info;
}

void check_layout(ByteSpan bytes) { read_container(bytes); }

void decode(ByteSpan bytes, const Pixels& into) {
  const Container file = read_container(bytes);
  (file.is_uastc ? decode_uastc : decode_etc1s)(file, into);
}

Bytes encode(std::span<const Pixels> levels, const Settings& settings) {
  Container file{.width = levels.front().width,
                 .height = levels.front().height,
                 .is_uastc = settings.is_uastc,
                 .is_srgb = settings.is_srgb,
                 .has_alpha = settings.has_alpha};
  if (settings.is_uastc) {
    encode_uastc(levels, settings, file);
  } else {
    write_basislz(encode_etc1s(levels, settings), file);
  }
  return write_container(file);
}

}  // namespace muster::image::ktx2
