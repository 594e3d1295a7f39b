#include "tiles/gzip.hpp"

#include <libdeflate.h>

#include <memory>

#include "base/error.hpp"

namespace muster::tiles {

bool is_gzip(ByteSpan bytes) { return as_text(bytes).starts_with("\x1f\x8b"); }

Bytes gunzip(ByteSpan bytes) {
  constexpr size_t kBestRatio = 1032;  // deflate can do no better
  const std::unique_ptr<libdeflate_decompressor, void (*)(libdeflate_decompressor*)> decompressor(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  const size_t stated = bytes.size() < 18 ? 0 : load<uint32_t>(&bytes[bytes.size() - 4]);
  const size_t limit = std::min(kBestRatio * bytes.size(), size_t{2} << 30);
  if (stated > limit && stated <= kBestRatio * bytes.size())
    fail("the gzip data is cut short, or unpacks to more than the limit of 2 GiB");
  // The stated size is wrong if the file has been padded or cut.
  for (size_t room = stated > 0 && stated <= limit ? stated : 4 * bytes.size();; room = std::min(4 * room, limit)) {
    const Buffer buffer(room);
    size_t size = 0;
    const auto result =
        libdeflate_gzip_decompress(decompressor.get(), bytes.data(), bytes.size(), buffer.data(), room, &size);
    if (result == LIBDEFLATE_SUCCESS) return buffer.share().slice(0, size);
    if (result != LIBDEFLATE_INSUFFICIENT_SPACE)
      throw Error("the gzip data is damaged or cut short", "download it again");
    if (room >= limit) fail("the gzip data unpacks to more than the limit of 2 GiB");
  }
}

Bytes gzip(ByteSpan bytes) {
  const std::unique_ptr<libdeflate_compressor, void (*)(libdeflate_compressor*)> compressor(
      libdeflate_alloc_compressor(5), libdeflate_free_compressor);
  const Buffer buffer(libdeflate_gzip_compress_bound(compressor.get(), bytes.size()));
  return buffer.share().slice(
      0, libdeflate_gzip_compress(compressor.get(), bytes.data(), bytes.size(), buffer.data(), buffer.size()));
}

}  // namespace muster::tiles
