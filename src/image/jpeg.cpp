#include <turbojpeg.h>

#include <algorithm>
#include <memory>
#include <vector>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "image/codecs.hpp"

namespace muster::image {
namespace {

constexpr int kStripRows = 64;

constexpr uint8_t kBaselineFrame = 0xc0;
constexpr uint8_t kProgressiveFrame = 0xc2;
constexpr uint8_t kFirstRestart = 0xd0;
constexpr uint8_t kEndOfImage = 0xd9;
constexpr uint8_t kStartOfScan = 0xda;
constexpr uint8_t kRestartInterval = 0xdd;
constexpr uint8_t kExif = 0xe1;

using Handle = std::unique_ptr<void, void (*)(tjhandle)>;

/// Calls `body(marker, payload)` for each segment up to and including the scan header.
template <class Body>
void for_each_segment(ByteSpan bytes, const Body& body) {
  for (size_t at = 2; at + 4 <= bytes.size() && bytes[at] == 0xff;) {
    const uint8_t marker = bytes[at + 1];
    if (marker == 0xff) {
      ++at;
      continue;
    }
    const size_t size = big_endian(&bytes[at + 2], 2);
    if (size < 2 || at + 2 + size > bytes.size()) return;
    body(marker, bytes.subspan(at + 4, size - 2));
    if (marker == kStartOfScan) return;
    at += 2 + size;
  }
}

/// Browsers apply an EXIF orientation and engines do not.
bool is_turned(ByteSpan exif) {
  using namespace std::string_view_literals;
  const std::string_view tags = as_text(exif);
  const size_t big = tags.find("\x01\x12\x00\x03\x00\x00\x00\x01\x00"sv);
  const size_t little = tags.find("\x12\x01\x03\x00\x01\x00\x00\x00"sv);
  if (big == std::string_view::npos && little == std::string_view::npos) return false;
  const size_t value = big != std::string_view::npos ? big + 9 : little + 8;
  return value < exif.size() && exif[value] > 1;
}

std::vector<uint8_t> encode_strip(const Pixels& pixels, int top, int quality) {
  const Handle handle(tj3Init(TJINIT_COMPRESS), tj3Destroy);
  const int rows = std::min(kStripRows, pixels.height - top);
  tj3Set(handle.get(), TJPARAM_QUALITY, quality);
  tj3Set(handle.get(), TJPARAM_SUBSAMP, TJSAMP_444);
  tj3Set(handle.get(), TJPARAM_NOREALLOC, 1);
  const Buffer room(tj3JPEGBufSize(pixels.width, rows, TJSAMP_444));
  uint8_t* data = room.data();
  size_t size = room.size();
  if (tj3Compress8(handle.get(), pixels.at(0, top), pixels.width, 0, rows, TJPF_RGBX, &data, &size) != 0) {
    fail("cannot encode a JPEG: {}", tj3GetErrorStr(handle.get()));
  }
  return {data, data + size};
}

/// The offset and size of a segment's payload.
std::pair<ptrdiff_t, ptrdiff_t> find_segment(ByteSpan bytes, uint8_t wanted) {
  std::pair<ptrdiff_t, ptrdiff_t> found;
  for_each_segment(bytes, [&](uint8_t marker, ByteSpan payload) {
    if (marker == wanted) found = {payload.data() - bytes.data(), std::ssize(payload)};
  });
  return found;
}

}  // namespace

Info probe_jpeg(ByteSpan bytes) {
  Info info{.codec = Codec::jpeg, .plain = true};
  for_each_segment(bytes, [&](uint8_t marker, ByteSpan payload) {
    if (marker == kExif && is_turned(payload)) info.plain = false;
    if (marker < kBaselineFrame || marker > kProgressiveFrame || payload.size() < 6 || info.width > 0) return;
    info.height = static_cast<int>(big_endian(&payload[1], 2));
    info.width = static_cast<int>(big_endian(&payload[3], 2));
    info.decodable = payload[0] == 8 && (payload[5] == 1 || payload[5] == 3);
  });
  return info;
}

void decode_jpeg(ByteSpan bytes, const Pixels& into) {
  // A new handle asks the processor what it supports, which in a virtual machine takes longer than a small image.
  // One that has met a fault is not reused, since it stays confused.
  thread_local Handle spare(nullptr, tj3Destroy);
  Handle handle = spare ? std::move(spare) : Handle(tj3Init(TJINIT_DECOMPRESS), tj3Destroy);
  tj3Set(handle.get(), TJPARAM_SCANLIMIT, 500);
  bool is_clean = true;
  // Viewers show an image that only draws warnings, so muster takes it too.
  const auto worked = [&](int result) {
    is_clean = is_clean && result == 0;
    return result == 0 || tj3GetErrorCode(handle.get()) == TJERR_WARNING;
  };
  if (!worked(tj3DecompressHeader(handle.get(), bytes.data(), bytes.size())) ||
      tj3Get(handle.get(), TJPARAM_JPEGWIDTH) != into.width ||
      tj3Get(handle.get(), TJPARAM_JPEGHEIGHT) != into.height ||
      !worked(tj3Decompress8(handle.get(), bytes.data(), bytes.size(), into.at(0, 0), 0, TJPF_RGBA))) {
    throw Error(text("damaged JPEG: {}", tj3GetErrorStr(handle.get())), "save the image again");
  }
  if (is_clean) spare = std::move(handle);
}

// Strips share the standard tables, so they are encoded in parallel and joined as restart intervals of one scan.
Bytes encode_jpeg(const Pixels& pixels, int quality) {
  std::vector<std::vector<uint8_t>> strips(static_cast<size_t>((pixels.height + kStripRows - 1) / kStripRows));
  parallel_for(strips.size(), 1,
               [&](size_t i) { strips[i] = encode_strip(pixels, static_cast<int>(i) * kStripRows, quality); });

  const auto [scan, scan_size] = find_segment(strips[0], kStartOfScan);
  const auto frame = static_cast<size_t>(find_segment(strips[0], kBaselineFrame).first);
  const auto high = [](int value) { return static_cast<uint8_t>(value >> 8); };
  const auto low = [](int value) { return static_cast<uint8_t>(value); };
  const int blocks = (pixels.width + 7) / 8 * (kStripRows / 8);

  size_t total = 16;
  for (const auto& strip : strips) total += strip.size();
  std::vector<uint8_t> file;
  file.reserve(total);
  file.insert(file.end(), strips[0].begin(), strips[0].begin() + scan - 4);
  file[frame + 1] = high(pixels.height);
  file[frame + 2] = low(pixels.height);
  file.insert(file.end(), {0xff, kRestartInterval, 0, 4, high(blocks), low(blocks)});
  for (size_t i = 0; i < strips.size(); ++i) {
    file.insert(file.end(), strips[i].begin() + (i == 0 ? scan - 4 : scan + scan_size), strips[i].end());
    file.back() = i + 1 == strips.size() ? kEndOfImage : static_cast<uint8_t>(kFirstRestart + i % 8);
  }
  return Bytes::from(std::move(file));
}

}  // namespace muster::image
