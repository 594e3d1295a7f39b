#include "tiles/tile.hpp"

#include <algorithm>
#include <optional>

#include "base/error.hpp"
#include "base/file.hpp"
#include "tiles/gzip.hpp"

namespace muster::tiles {
namespace {

using namespace std::string_view_literals;

constexpr int kMostNesting = 16;
// In a b3dm header from before 1.0, this field holds the first bytes of text, which read as at least this.
constexpr uint32_t kTextAsLength = 0x22000000;

uint32_t word(const Bytes& bytes, size_t index) {
  if (bytes.size() < 4 * index + 4) throw Error("the tile's header is cut short", "export or download it again");
  return load<uint32_t>(bytes.data() + 4 * index);
}

Bytes take(const Bytes& bytes, size_t& at, size_t size) {
  if (at + size > bytes.size()) {
    throw Error(text("the tile is cut short: it should hold {} bytes and has {}", at + size, bytes.size()),
                "export or download it again");
  }
  return bytes.slice(std::exchange(at, at + size), size);
}

std::string_view trimmed(ByteSpan bytes) {
  const std::string_view all = as_text(bytes);
  return all.substr(0, all.find_last_not_of(" \0\r\n"sv) + 1);
}

void open_tables(Tile& tile) {
  const Bytes& bytes = tile.whole;
  size_t at = tile.container == Container::i3dm ? 32 : 28;
  std::array<size_t, 4> sizes = {word(bytes, 3), word(bytes, 4), word(bytes, 5), word(bytes, 6)};
  std::optional<size_t> batch_length;
  if (tile.container == Container::b3dm && (sizes[2] >= kTextAsLength || sizes[3] >= kTextAsLength)) {
    const bool is_oldest = sizes[2] >= kTextAsLength;
    at = is_oldest ? 20 : 24;
    batch_length = sizes[is_oldest ? 0 : 2];
    sizes = {0, 0, sizes[is_oldest ? 1 : 0], is_oldest ? 0 : sizes[1]};
  }
  tile.is_regular = !batch_length && bytes.size() % 8 == 0 && word(bytes, 2) == bytes.size();
  const std::array parts = {&tile.features.json, &tile.features.binary, &tile.batch.json, &tile.batch.binary};
  for (size_t i = 0; i < parts.size(); ++i) {
    *parts[i] = take(bytes, at, sizes[i]);
    tile.is_regular = tile.is_regular && at % 8 == 0;
  }
  if (tile.container == Container::b3dm && trimmed(tile.features.json.span()).empty()) {
    tile.features.json = Bytes::from(Json::object({{"BATCH_LENGTH", batch_length.value_or(0)}}).dump());
  }
  tile.model = bytes.slice(at, bytes.size() - at);
  if (tile.container == Container::i3dm && word(bytes, 7) == 0) {
    tile.model_uri = trimmed(std::exchange(tile.model, {}).span());
  } else if (as_text(tile.model.span()).starts_with("glTF")) {
    tile.model = take(bytes, at, word(tile.model, 2));  // a tile's own length is less often right
  } else {
    fail("the tile holds no GLB where its header says");
  }
}

Tile open_unzipped(const Bytes& bytes, int depth) {
  Tile tile{.whole = bytes};
  const std::string_view magic = as_text(bytes.span()).substr(0, 4);
  if (magic == "b3dm" || magic == "i3dm") {
    tile.container = magic == "b3dm" ? Container::b3dm : Container::i3dm;
    open_tables(tile);
  } else if (magic == "cmpt") {
    if (depth >= kMostNesting) fail("composites nest deeper than {} levels", kMostNesting);
    tile.container = Container::cmpt;
    size_t at = 16;
    for (uint32_t i = 0; i < word(bytes, 3); ++i) {
      within("tiles", i, [&] {
        const uint32_t size = word(bytes.slice(at, bytes.size() - at), 2);
        if (size < 12) fail("a tile of {} bytes is too short", size);
        tile.inner.push_back(open_unzipped(take(bytes, at, size), depth + 1));
      });
      tile.is_regular = tile.is_regular && tile.inner.back().is_regular;
    }
  } else if (magic == "pnts" || magic == "vctr" || magic == "geom" || depth > 0) {
    tile.container = magic == "pnts" ? Container::pnts : Container::other;
  } else {
    tile.model = bytes;
  }
  return tile;
}

void put(std::string& out, std::string_view part, char padding) {
  out += part;
  out.resize(round_up(out.size(), 8), padding);
}

void set_word(std::string& out, size_t index, size_t value) {
  if (value > UINT32_MAX) fail("the result is over the 4 GiB that a tile can hold");
  store(reinterpret_cast<uint8_t*>(out.data()) + 4 * index, static_cast<uint32_t>(value));
}

Bytes pack_unzipped(const Tile& tile) {
  if (tile.container == Container::bare) return tile.model;
  if (tile.container == Container::pnts || tile.container == Container::other) return tile.whole;
  std::string out(as_text(tile.whole.span()).substr(0, 4));
  if (tile.container == Container::cmpt) {
    out.resize(16);
    set_word(out, 3, tile.inner.size());
    for (const Tile& inner : tile.inner) {
      const size_t start = out.size();
      put(out, as_text(pack_unzipped(inner).span()), '\0');
      set_word(out, start / 4 + 2, out.size() - start);
    }
  } else {
    out.resize(tile.container == Container::i3dm ? 32 : 28);
    const std::array parts = {trimmed(tile.features.json.span()), as_text(tile.features.binary.span()),
                              trimmed(tile.batch.json.span()), as_text(tile.batch.binary.span())};
    for (size_t i = 0; i < parts.size(); ++i) {
      const size_t start = out.size();
      put(out, parts[i], i % 2 == 0 ? ' ' : '\0');
      set_word(out, 3 + i, out.size() - start);
    }
    if (tile.container == Container::i3dm) set_word(out, 7, tile.model.empty() ? 0 : 1);
    put(out, tile.model.empty() ? tile.model_uri : as_text(tile.model.span()), tile.model.empty() ? ' ' : '\0');
  }
  set_word(out, 1, 1);
  set_word(out, 2, out.size());
  return Bytes::from(std::move(out));
}

}  // namespace

Json Table::parse() const {
  const std::string_view source = trimmed(json.span());
  return source.empty() ? Json() : Json::parse(source);
}

Tile open_tile(const Bytes& file) {
  const bool gzipped = is_gzip(file.span());
  Tile tile = open_unzipped(gzipped ? gunzip(file.span()) : file, 0);
  tile.gzipped = gzipped;
  return tile;
}

Bytes pack_tile(const Tile& tile) {
  const Bytes bytes = pack_unzipped(tile);
  return tile.gzipped ? gzip(bytes.span()) : bytes;
}

std::string_view json_in(ByteSpan bytes) {
  std::string_view all = as_text(bytes);
  // Both versions of GLB have the JSON's length and the JSON at the same offsets.
  if (all.starts_with("glTF") && all.size() >= 20) all = all.substr(20, load<uint32_t>(&bytes[12]));
  if (all.starts_with("subt") && all.size() >= 24) all = all.substr(24, load<uint64_t>(&bytes[8]));
  all = trimmed(as_bytes(all));
  if (all.starts_with("\xef\xbb\xbf")) all.remove_prefix(3);
  const size_t first = all.find_first_not_of(" \t\r\n");
  return first != std::string_view::npos && all[first] == '{' ? all : std::string_view();
}

std::string_view why_untouchable(const Tile& leaf) {
  if (leaf.container == Container::pnts) return "points";
  if (leaf.container == Container::other) return "not a model";
  if (leaf.model.empty() && leaf.container == Container::i3dm) return "its model is a file of its own";
  const bool is_glb = leaf.model.size() >= 8 && as_text(leaf.model.span()).starts_with("glTF");
  if (is_glb && load<uint32_t>(leaf.model.data() + 4) == 1) return "glTF 1.0";
  return {};
}

}  // namespace muster::tiles
