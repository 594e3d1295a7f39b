#include <hwy/highway.h>
#include <libdeflate.h>
#include <png.h>

#include <algorithm>
#include <array>
#include <csetjmp>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <vector>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "image/codecs.hpp"

namespace muster::image {
namespace {

constexpr std::string_view kSignature = "\x89PNG\r\n\x1a\n";
constexpr uint8_t kPaethFilter = 4;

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
bool read_rows(png_structp png, png_infop info, const Pixels& into) {
  if (setjmp(png_jmpbuf(png)) != 0) return false;  // NOLINT(modernize-avoid-setjmp-longjmp)
  png_read_info(png, info);
  png_set_expand(png);
  png_set_scale_16(png);
  png_set_gray_to_rgb(png);
  png_set_add_alpha(png, 0xff, PNG_FILLER_AFTER);
  const int passes = png_set_interlace_handling(png);
  png_read_update_info(png, info);
  for (int pass = 0; pass < passes; ++pass) {
    for (int y = 0; y < into.height; ++y) png_read_row(png, into.at(0, y), nullptr);
  }
  return true;
}

/// Subtracts the Paeth prediction from one vector's worth of bytes.
template <class Lanes>
void filter_bytes(Lanes wide, const uint8_t* row, const uint8_t* above, uint8_t* out) {
  namespace hn = hwy::HWY_NAMESPACE;
  const hn::Rebind<uint8_t, Lanes> narrow;
  const auto widen = [&](const uint8_t* at) { return hn::PromoteTo(wide, hn::LoadU(narrow, at)); };
  const auto left = widen(row - 4);
  const auto up = widen(above);
  const auto corner = widen(above - 4);
  const auto to_left = hn::Abs(up - corner);
  const auto to_up = hn::Abs(left - corner);
  const auto to_corner = hn::Abs(up - corner + left - corner);
  const auto other = hn::IfThenElse(to_up > to_corner, corner, up);
  const auto prediction = hn::IfThenElse(to_left > hn::Min(to_up, to_corner), other, left);
  hn::StoreU(hn::LoadU(narrow, row) - hn::DemoteTo(narrow, prediction), narrow, out);
}

void filter_rgba(const uint8_t* row, const uint8_t* above, size_t size, uint8_t* out) {
  size_t i = 0;
  for (; i < 4; ++i) out[i] = static_cast<uint8_t>(row[i] - above[i]);
  for (; i + 8 <= size; i += 8) filter_bytes(hwy::HWY_NAMESPACE::FixedTag<int16_t, 8>(), row + i, above + i, out + i);
  if (i < size) filter_bytes(hwy::HWY_NAMESPACE::FixedTag<int16_t, 4>(), row + i, above + i, out + i);
}

void filter_row(const Pixels& pixels, int y, size_t channels, std::vector<uint8_t>& scratch, uint8_t* out) {
  const size_t size = pixels.row_size();
  uint8_t* const filtered = scratch.data();
  *out++ = kPaethFilter;
  filter_rgba(pixels.at(0, y), y > 0 ? pixels.at(0, y - 1) : filtered + size, size, channels == 4 ? out : filtered);
  if (channels == 4) return;
  for (size_t i = 0; i + 4 < size; i += 4, out += 3) std::memcpy(out, filtered + i, 4);
  std::memcpy(out, filtered + size - 4, 3);
}

void store_big_endian(uint8_t* at, size_t value) {
  for (int i = 0; i < 4; ++i) at[i] = static_cast<uint8_t>(value >> (24 - 8 * i));
}

/// Frames the `size` bytes already at `chunk + 8`, and returns the end of the chunk.
uint8_t* close_chunk(uint8_t* chunk, std::string_view type, size_t size) {
  store_big_endian(chunk, size);
  std::ranges::copy(type, chunk + 4);
  store_big_endian(chunk + 8 + size, libdeflate_crc32(0, chunk + 4, size + 4));
  return chunk + 12 + size;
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

void decode_png(ByteSpan bytes, const Pixels& into) {
  Source source{bytes};
  png_structp png =
      png_create_read_struct(PNG_LIBPNG_VER_STRING, &source, on_error, [](png_structp, png_const_charp) {});
  png_infop info = png_create_info_struct(png);
  png_set_read_fn(png, &source, read_bytes);
  const bool done = read_rows(png, info, into);
  png_destroy_read_struct(&png, &info, nullptr);
  if (!done) throw Error(text("damaged PNG: {}", source.message.data()), "save the image again");
}

// libpng's writer is tied to zlib, which takes twice as long as libdeflate for a larger file.
Bytes encode_png(const Pixels& pixels, bool keep_alpha) {
  const size_t channels = keep_alpha ? 4 : 3;
  const size_t row_size = 1 + channels * static_cast<size_t>(pixels.width);
  const auto rows = static_cast<size_t>(pixels.height);
  const Buffer filtered(row_size * rows);
  parallel_ranges(rows, 64, [&](size_t begin, size_t end) {
    std::vector<uint8_t> scratch(2 * pixels.row_size());  // the second half stands for the row above the first
    for (size_t y = begin; y < end; ++y) {
      filter_row(pixels, static_cast<int>(y), channels, scratch, filtered.data() + y * row_size);
    }
  });

  const std::unique_ptr<libdeflate_compressor, void (*)(libdeflate_compressor*)> compressor(
      libdeflate_alloc_compressor(1), libdeflate_free_compressor);
  const size_t bound = libdeflate_zlib_compress_bound(compressor.get(), filtered.size());
  const Buffer file(bound + 64);
  uint8_t* at = std::ranges::copy(as_bytes(kSignature), file.data()).out;
  store_big_endian(at + 8, static_cast<size_t>(pixels.width));
  store_big_endian(at + 12, rows);
  const auto colour_type = static_cast<uint8_t>(keep_alpha ? PNG_COLOR_TYPE_RGBA : PNG_COLOR_TYPE_RGB);
  store(at + 16, std::array<uint8_t, 5>{8, colour_type, 0, 0, 0});
  at = close_chunk(at, "IHDR", 13);
  at = close_chunk(at, "IDAT",
                   libdeflate_zlib_compress(compressor.get(), filtered.data(), filtered.size(), at + 8, bound));
  at = close_chunk(at, "IEND", 0);
  return Bytes::from(std::vector<uint8_t>(file.data(), at));
}

}  // namespace muster::image
