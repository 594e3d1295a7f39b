#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <png.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <csetjmp>
#include <cstdio>
#include <memory>
#include <vector>

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/parallel.hpp"
#include "image/codecs.hpp"
#include "image/paeth.hpp"

namespace muster::image {
namespace {

constexpr std::string_view kSignature = "\x89PNG\r\n\x1a\n";
constexpr uint8_t kPaethFilter = 4;
// A strip stays in the cache between filtering and deflating.
constexpr size_t kStripBytes = size_t{512} << 10;

struct Source {
  ByteSpan rest;
  std::array<char, 200> message{};
};

void read_bytes(png_structp png, png_bytep out, size_t size) {
  ByteSpan& rest = static_cast<Source*>(png_get_io_ptr(png))->rest;
  if (size > rest.size()) png_error(png, "the data is cut short");
  std::memcpy(out, rest.data(), size);
  rest = rest.subspan(size);
}

void on_error(png_structp png, png_const_charp message) {
  auto& kept = static_cast<Source*>(png_get_error_ptr(png))->message;
  std::string_view(message).copy(kept.data(), kept.size() - 1);
  png_longjmp(png, 1);
}

// libpng leaves by longjmp, so nothing here may have a destructor. No gamma is applied: glTF ignores it.
bool read_rows(png_structp png, png_infop info, const Pixels& into, bool stops_when_clear) {
  if (setjmp(png_jmpbuf(png)) != 0) return false;  // NOLINT(modernize-avoid-setjmp-longjmp)
  png_read_info(png, info);
  png_set_expand(png);
  png_set_scale_16(png);
  png_set_gray_to_rgb(png);
  png_set_add_alpha(png, 0xff, PNG_FILLER_AFTER);
  const int passes = png_set_interlace_handling(png);
  png_read_update_info(png, info);
  for (int pass = 0; pass < passes; ++pass) {
    for (int y = 0; y < into.height; ++y) {
      png_read_row(png, into.at(0, y), nullptr);
      if (stops_when_clear && passes == 1 && lowest_alpha_in({into.at(0, y), into.row_size()}) == 0) return true;
    }
  }
  return true;
}

void store_big_endian(uint8_t* at, size_t value) {
  for (int i = 0; i < 4; ++i) at[i] = static_cast<uint8_t>(value >> (24 - 8 * i));
}

std::vector<uint8_t> chunk_of(std::string_view type, ByteSpan data) {
  std::vector<uint8_t> chunk(data.size() + 12);
  store_big_endian(chunk.data(), data.size());
  std::ranges::copy(data, std::ranges::copy(type, &chunk[4]).out);
  store_big_endian(&chunk[data.size() + 8], crc32_gzip_refl(0, &chunk[4], data.size() + 4));
#ifdef __x86_64__
  // ISA-L leaves the wide registers dirty, which makes all later scalar arithmetic on the thread several times slower.
  if (__builtin_cpu_supports("avx")) asm volatile("vzeroupper");
#endif
  return chunk;
}

/// Rows that are deflated on their own, and end on a byte, so that strips can be joined.
struct Strip {
  std::vector<uint8_t> chunk;
  uint32_t checksum;
  size_t size;
};

Strip encode_strip(const Pixels& pixels, size_t channels, size_t first_row, size_t end_row) {
  const size_t row_size = 1 + channels * static_cast<size_t>(pixels.width);
  const size_t size = row_size * (end_row - first_row);
  const Buffer filtered(size + kPaethSlack);
  const std::vector<uint8_t> above_the_first(first_row == 0 ? pixels.row_size() : 0);
  for (size_t row = first_row; row < end_row; ++row) {
    const auto y = static_cast<int>(row);
    uint8_t* const out = filtered.data() + (row - first_row) * row_size;
    *out = kPaethFilter;
    filter_paeth(pixels.at(0, y), y > 0 ? pixels.at(0, y - 1) : above_the_first.data(),
                 static_cast<size_t>(pixels.width), channels, out + 1);
  }

  const Buffer packed(2 * size + 1024);
  const Buffer tables = Buffer::zeroed(ISAL_DEF_LVL1_DEFAULT);
  const auto stream = std::make_unique<isal_zstream>();
  isal_deflate_init(stream.get());
  stream->level = 1;
  stream->level_buf = tables.data();
  stream->level_buf_size = static_cast<uint32_t>(tables.size());
  stream->flush = FULL_FLUSH;
  stream->end_of_stream = end_row == static_cast<size_t>(pixels.height) ? 1 : 0;
  // With no history, ISA-L's output varies with the address of its stream. So the first byte is a stored block, which
  // follows zlib's header in the first strip, and is the history of the rest.
  constexpr std::array<uint8_t, 8> kStart = {0x78, 1, 0, 1, 0, 0xfe, 0xff, kPaethFilter};
  stream->next_out = std::ranges::copy(std::span(kStart).subspan(first_row == 0 ? 0 : 2), packed.data()).out;
  stream->avail_out = static_cast<uint32_t>(packed.size() - kStart.size());
  stream->next_in = filtered.data() + 1;
  stream->avail_in = static_cast<uint32_t>(size - 1);
  if (isal_deflate_set_dict(stream.get(), filtered.data(), 1) != COMP_OK || isal_deflate(stream.get()) != COMP_OK ||
      stream->avail_out == 0)
    fail("cannot encode a PNG");
  const uint32_t checksum = isal_adler32(1, filtered.data(), size);
  return {chunk_of("IDAT", {packed.data(), stream->next_out}), checksum, size};
}

}  // namespace

Info probe_png(ByteSpan bytes) {
  Info info{.codec = Codec::png, .lossless = true};
  if (bytes.size() < 33 || as_text(bytes.subspan(12, 4)) != "IHDR") return info;
  info.width = static_cast<int>(big_endian(&bytes[16], 4) & INT32_MAX);
  info.height = static_cast<int>(big_endian(&bytes[20], 4) & INT32_MAX);
  info.has_alpha = (bytes[25] & PNG_COLOR_MASK_ALPHA) != 0;
  info.decodable = true;
  info.plain = bytes[24] <= 8;
  for (size_t at = 8; at + 8 <= bytes.size(); at += size_t{12} + big_endian(&bytes[at], 4)) {
    const std::string_view type = as_text(bytes.subspan(at + 4, 4));
    if (type == "IDAT") break;
    info.has_alpha = info.has_alpha || type == "tRNS";
  }
  return info;
}

void decode_png(ByteSpan bytes, const Pixels& into, bool stops_when_clear) {
  Source source{bytes};
  png_structp png =
      png_create_read_struct(PNG_LIBPNG_VER_STRING, &source, on_error, [](png_structp, png_const_charp) {});
  png_infop info = png_create_info_struct(png);
  png_set_read_fn(png, &source, read_bytes);
  const bool done = read_rows(png, info, into, stops_when_clear);
  png_destroy_read_struct(&png, &info, nullptr);
  if (!done) throw Error(text("damaged PNG: {}", source.message.data()), "save the image again");
}

// libpng's writer is tied to zlib, which is several times slower and has one thread.
Bytes encode_png(const Pixels& pixels, bool keep_alpha) {
  const auto rows = static_cast<size_t>(pixels.height);
  const size_t strip_rows = kStripBytes / pixels.row_size() + 1;
  std::vector<Strip> strips((rows + strip_rows - 1) / strip_rows);
  parallel_for(strips.size(), 1, [&](size_t i) {
    strips[i] = encode_strip(pixels, keep_alpha ? 4 : 3, i * strip_rows, std::min((i + 1) * strip_rows, rows));
  });

  std::array<uint8_t, 13> header{};
  store_big_endian(header.data(), static_cast<size_t>(pixels.width));
  store_big_endian(&header[4], rows);
  header[8] = 8;
  header[9] = keep_alpha ? PNG_COLOR_TYPE_RGBA : PNG_COLOR_TYPE_RGB;
  OutputFile file{{}, {Bytes::borrow(as_bytes(kSignature)), Bytes::from(chunk_of("IHDR", header))}};
  uLong checksum = 1;
  for (Strip& strip : strips) {
    checksum = adler32_combine(checksum, strip.checksum, static_cast<z_off_t>(strip.size));
    file.pieces.push_back(Bytes::from(std::move(strip.chunk)));
  }
  std::array<uint8_t, 4> trailer{};
  store_big_endian(trailer.data(), checksum);
  file.pieces.insert(file.pieces.end(), {Bytes::from(chunk_of("IDAT", trailer)), Bytes::from(chunk_of("IEND", {}))});
  return file.joined();
}

}  // namespace muster::image
