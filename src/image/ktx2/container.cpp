#include "image/ktx2/container.hpp"

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "image/ktx2/bits.hpp"
#include "image/ktx2/blocks.hpp"

namespace muster::image::ktx2 {
namespace {

constexpr std::string_view kIdentifier = "\xabKTX 20\xbb\r\n\x1a\n";

enum Scheme : uint8_t { kStored, kBasisLz, kZstd };
constexpr uint8_t kEtc1sModel = 163;
constexpr uint8_t kUastcModel = 166;
constexpr uint8_t kBt709Primaries = 1;
constexpr uint8_t kLinearTransfer = 1;
constexpr uint8_t kSrgbTransfer = 2;
constexpr uint8_t kPremultiplied = 1;
enum Channel : uint8_t { kRgb = 0, kUastcRgba = 3, kUastcRrrg = 5, kEtc1sAlpha = 15 };
constexpr uint32_t kMostLevels = 32;

struct Header {
  std::array<char, 12> identifier{};
  uint32_t vk_format = 0;
  uint32_t type_size = 1;
  uint32_t width = 0;
  uint32_t height = 0;
  uint32_t depth = 0;
  uint32_t layers = 0;
  uint32_t faces = 1;
  uint32_t levels = 0;
  uint32_t scheme = 0;
  uint32_t descriptor_offset = 0;
  uint32_t descriptor_size = 0;
  uint32_t metadata_offset = 0;
  uint32_t metadata_size = 0;
  uint64_t global_offset = 0;
  uint64_t global_size = 0;
};

struct LevelEntry {
  uint64_t offset;
  uint64_t size;
  uint64_t inflated_size;
};

struct Sample {
  uint16_t bit_offset;
  uint8_t last_bit;
  uint8_t channel;  ///< in its low four bits
  uint32_t position = 0;
  uint32_t lower = 0;
  uint32_t upper = UINT32_MAX;
};

struct Descriptor {
  uint32_t total_size = 0;
  uint32_t vendor = 0;
  uint16_t version = 2;
  uint16_t block_size = 0;
  uint8_t model = 0;
  uint8_t primaries = 0;
  uint8_t transfer = 0;
  uint8_t flags = 0;
  std::array<uint8_t, 4> last_texel{3, 3, 0, 0};
  std::array<uint8_t, 8> plane_bytes{};
  Sample sample{};  ///< ETC1S with alpha has a second
};
static_assert(sizeof(Header) == 80 && sizeof(Descriptor) == 44);

bool holds(ByteSpan bytes, uint64_t offset, uint64_t size) {
  return offset <= bytes.size() && size <= bytes.size() - offset;
}

/// Viewers disagree on whether to obey these keys.
bool has_plain_metadata(ByteSpan entries) {
  for (size_t at = 0; holds(entries, at, 4);) {
    const auto size = load<uint32_t>(&entries[at]);
    const std::string_view entry = as_text(entries).substr(at + 4, size);
    const std::string_view key = entry.substr(0, entry.find('\0'));
    const std::string_view value = entry.substr(std::min(key.size() + 1, entry.size()));
    if (key == "KTXorientation" && !value.starts_with("rd")) return false;
    if (key == "KTXswizzle" && !value.starts_with("rgba")) return false;
    at += 4 + round_up(size, 4);
  }
  return true;
}

Descriptor descriptor_of(const Container& file) {
  const bool has_two_planes = !file.is_uastc && file.has_alpha;
  Descriptor descriptor;
  descriptor.total_size = sizeof(Descriptor) + (has_two_planes ? sizeof(Sample) : 0);
  descriptor.block_size = static_cast<uint16_t>(descriptor.total_size - 4);
  descriptor.model = file.is_uastc ? kUastcModel : kEtc1sModel;
  descriptor.primaries = file.is_srgb ? kBt709Primaries : 0;
  descriptor.transfer = file.is_srgb ? kSrgbTransfer : kLinearTransfer;
  descriptor.plane_bytes[0] = file.is_uastc ? 16 : 8;
  descriptor.plane_bytes[1] = has_two_planes ? 8 : 0;
  descriptor.sample = file.is_uastc ? Sample{0, 127, file.has_alpha ? kUastcRgba : kRgb} : Sample{0, 63, kRgb};
  return descriptor;
}

}  // namespace

void fail_damaged(std::string_view what) { throw Error(text("damaged KTX2: {}", what), "encode the image again"); }

ByteSpan part_of(ByteSpan bytes, uint64_t offset, uint64_t size) {
  if (!holds(bytes, offset, size)) fail_damaged("it is cut short");
  return bytes.subspan(offset, size);
}

Container read_header(ByteSpan bytes) {
  Container file{.is_basis = false};
  if (bytes.size() < sizeof(Header)) return file;
  const auto header = load<Header>(bytes.data());
  file.width = std::max(static_cast<int>(header.width), 0);
  file.height = std::max(static_cast<int>(header.height), 0);
  if (header.vk_format != 0 || header.depth != 0 || header.layers > 1 || header.faces != 1 ||
      !holds(bytes, header.descriptor_offset, sizeof(Descriptor)))
    return file;

  const auto descriptor = load<Descriptor>(&bytes[header.descriptor_offset]);
  file.is_uastc = descriptor.model == kUastcModel;
  file.has_zstd = header.scheme == kZstd;
  file.is_basis = file.is_uastc ? header.scheme == kStored || file.has_zstd
                                : descriptor.model == kEtc1sModel && header.scheme == kBasisLz;
  file.is_srgb = descriptor.transfer == kSrgbTransfer;
  const int channel = descriptor.sample.channel & 15;
  file.has_alpha =
      file.is_uastc ? channel == kUastcRgba || channel == kUastcRrrg : header.descriptor_size > sizeof(Descriptor);
  file.is_plain = (channel == kRgb || (file.is_uastc && channel == kUastcRgba)) &&
                  (descriptor.flags & kPremultiplied) == 0 &&
                  holds(bytes, header.metadata_offset, header.metadata_size) &&
                  has_plain_metadata(bytes.subspan(header.metadata_offset, header.metadata_size));
  return file;
}

Container read_container(ByteSpan bytes) {
  Container file = read_header(bytes);
  const auto header = load<Header>(part_of(bytes, 0, sizeof(Header)).data());
  part_of(bytes, header.descriptor_offset, header.descriptor_size);
  if (file.width == 0) fail_damaged("it has no width");
  if (header.levels > kMostLevels) fail_damaged("it has too many mip levels");
  file.global_data = Bytes::borrow(part_of(bytes, header.global_offset, header.global_size));
  for (size_t level = 0; level < std::max(header.levels, 1U); ++level) {
    const auto entry =
        load<LevelEntry>(part_of(bytes, sizeof(Header) + level * sizeof(LevelEntry), sizeof(LevelEntry)).data());
    file.levels.push_back(Bytes::borrow(part_of(bytes, entry.offset, entry.size)));
  }
  return file;
}

Bytes write_container(const Container& file) {
  std::vector<uint8_t> out(sizeof(Header) + file.levels.size() * sizeof(LevelEntry));
  const auto position = [&] { return static_cast<uint32_t>(out.size()); };
  Header header{.width = static_cast<uint32_t>(file.width),
                .height = static_cast<uint32_t>(file.height),
                .levels = static_cast<uint32_t>(file.levels.size()),
                .scheme = file.is_uastc ? kZstd : kBasisLz};
  std::ranges::copy(kIdentifier, header.identifier.begin());

  const Descriptor descriptor = descriptor_of(file);
  header.descriptor_offset = position();
  header.descriptor_size = descriptor.total_size;
  append_value(out, descriptor);
  if (descriptor.total_size > sizeof(Descriptor)) append_value(out, Sample{64, 63, kEtc1sAlpha});

  static constexpr auto kWriter = std::to_array("KTXwriter\0muster");
  header.metadata_offset = position();
  append_value(out, uint32_t{kWriter.size()});
  append_value(out, kWriter);
  out.resize(round_up(out.size(), 4));
  header.metadata_size = position() - header.metadata_offset;

  if (!file.global_data.empty()) {
    out.resize(round_up(out.size(), 8));
    header.global_offset = position();
    header.global_size = file.global_data.size();
    append_bytes(out, file.global_data.span());
  }
  for (size_t level = file.levels.size(); level-- > 0;) {
    const uint64_t blocks = Grid(std::max(file.width >> level, 1), std::max(file.height >> level, 1)).size();
    store(&out[sizeof(Header) + level * sizeof(LevelEntry)],
          LevelEntry{position(), file.levels[level].size(), file.is_uastc ? 16 * blocks : 0});
    append_bytes(out, file.levels[level].span());
  }
  store(out.data(), header);
  return Bytes::from(std::move(out));
}

}  // namespace muster::image::ktx2
