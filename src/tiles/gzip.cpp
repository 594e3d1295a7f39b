#include "tiles/gzip.hpp"

#include <libdeflate.h>

#include <memory>
#include <numeric>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/parallel.hpp"

namespace muster::tiles {
namespace {

constexpr size_t kSampleLength = size_t{16} << 10;
constexpr int kQuickLevel = 4;

Bytes deflate(ByteSpan bytes, int level) {
  const std::unique_ptr<libdeflate_compressor, void (*)(libdeflate_compressor*)> compressor(
      libdeflate_alloc_compressor(level), libdeflate_free_compressor);
  const Buffer buffer(libdeflate_gzip_compress_bound(compressor.get(), bytes.size()));
  return buffer.share().slice(
      0, libdeflate_gzip_compress(compressor.get(), bytes.data(), bytes.size(), buffer.data(), buffer.size()));
}

}  // namespace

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

Bytes gzip(ByteSpan bytes) { return deflate(bytes, 5); }

uint64_t download_size(const std::vector<Bytes>& pieces, size_t sample_bytes) {
  size_t size = 0;
  for (const Bytes& piece : pieces) size += piece.size();
  if (size == 0 || is_gzip(pieces.front().span())) return size;
  const size_t length = size <= sample_bytes ? size : std::min(kSampleLength, sample_bytes / 2);
  const size_t samples = size <= sample_bytes ? 1 : sample_bytes / length;
  std::vector<size_t> sizes(samples);
  parallel_for(samples, 3, [&](size_t i) {
    // Each sample is somewhere in its own share of the file, so that those of many like files do not agree.
    size_t skipped = i * (size / samples) + hash_of(size, i) % (size / samples - length + 1);
    std::vector<uint8_t> sample;
    for (const Bytes& piece : pieces) {
      const size_t first = std::min(skipped, piece.size());
      skipped -= first;
      sample.insert(sample.end(), piece.data() + first,
                    piece.data() + std::min(piece.size(), first + length - sample.size()));
    }
    sizes[i] = std::min(deflate(sample, kQuickLevel).size(), length);
  });
  return std::accumulate(sizes.begin(), sizes.end(), uint64_t{0}) * size / (samples * length);
}

}  // namespace muster::tiles
