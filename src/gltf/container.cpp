#include "gltf/container.hpp"

#include <cctype>

#include "base/error.hpp"
#include "base/grouping.hpp"
#include "base/strings.hpp"

namespace muster::gltf {
namespace {

using namespace std::string_view_literals;

constexpr uint32_t kMagic = 0x46546c67;
constexpr uint32_t kJsonChunk = 0x4e4f534a;
constexpr uint32_t kBinaryChunk = 0x004e4942;
constexpr size_t kHeaderSize = 12;
constexpr size_t kChunkHeaderSize = 8;

[[noreturn]] void fail_cut_short(size_t wanted, size_t found) {
  throw Error(text("the file is cut short: it should hold {} bytes and has {}", wanted, found),
              "export or download it again");
}

std::string_view trimmed_json(std::string_view json) {
  if (json.starts_with("\xef\xbb\xbf")) json.remove_prefix(3);
  const size_t first = json.find_first_not_of(" \t\r\n\0"sv);
  if (first == std::string_view::npos) throw Error("the file is empty", "export or download it again");
  json = json.substr(0, json.find_last_not_of(" \t\r\n\0"sv) + 1);
  // Blank lines stay, so that errors count lines as editors do.
  if (json[first] == '{') return json.substr(json.rfind('\0', first) + 1);
  json.remove_prefix(first);
  refuse_failed_download(json, "this");
  if (json.starts_with('<'))
    throw Error("this is XML or HTML, not glTF", "download the raw file, or export the model as glTF 2.0");
  if (json.starts_with("\xff\xfe") || json.starts_with("\xfe\xff"))
    throw Error("the text is UTF-16", "save it as UTF-8");
  if (json.starts_with("\x1f\x8b")) throw Error("the file is gzipped", "unpack it first");
  throw Error("this is neither a GLB nor glTF JSON", "export the model as glTF 2.0");
}

}  // namespace

void refuse_failed_download(std::string_view content, std::string_view name) {
  std::string start = lower_case(content.substr(0, 64));
  start.erase(0, start.find_first_not_of("\xef\xbb\xbf \t\r\n"));

  if (start.starts_with("version https://git-lfs"))
    throw Error(text("{} is a Git LFS pointer", name), "run git lfs pull");
  if (start.starts_with("<!doctype html") || start.starts_with("<html"))
    throw Error(text("{} is an HTML page", name), "download the raw file");
}

Container open_container(const Bytes& file) {
  Container container;
  std::string_view json = as_text(file.span());
  if (json.starts_with("glTF")) {
    if (file.size() < kHeaderSize + kChunkHeaderSize) fail_cut_short(kHeaderSize + kChunkHeaderSize, file.size());
    const auto word = [&](size_t at) { return load<uint32_t>(file.data() + at); };
    if (word(4) != 2) throw Error(text("this is a version {} GLB", word(4)), "convert it to glTF 2.0");
    const size_t length = word(8);
    if (length > file.size()) fail_cut_short(length, file.size());
    if (word(kHeaderSize + 4) != kJsonChunk) fail("the first GLB chunk is not JSON");
    for (size_t at = kHeaderSize; at == kHeaderSize || at + kChunkHeaderSize <= length;) {
      const size_t start = at + kChunkHeaderSize;
      const size_t size = word(at);
      if (start + size > file.size()) fail_cut_short(start + size, file.size());
      if (at == kHeaderSize) json = json.substr(start, size);
      if (word(at + 4) == kBinaryChunk && container.binary.empty()) container.binary = file.slice(start, size);
      at = start + size;
    }
  }
  container.json = trimmed_json(json);
  container.readable = file.size() - static_cast<size_t>(as_bytes(container.json).data() - file.data());
  return container;
}

std::vector<Bytes> make_glb(std::string json, std::vector<Bytes> binary) {
  // EXT_structural_metadata needs both chunks to end on 8 bytes.
  constexpr size_t kJsonStart = kHeaderSize + kChunkHeaderSize;
  json.resize(round_up(kJsonStart + json.size(), 8) - kJsonStart, ' ');
  size_t binary_size = 0;
  for (const Bytes& piece : binary) binary_size += piece.size();
  const size_t total = kJsonStart + json.size() + (binary_size > 0 ? kChunkHeaderSize + binary_size : 0);
  if (total > UINT32_MAX) throw Error("the result is over the 4 GiB that a GLB can hold", "write a .gltf instead");

  const auto word = [](size_t value) { return static_cast<uint32_t>(value); };
  std::vector<Bytes> pieces;
  pieces.push_back(Bytes::from(std::vector{kMagic, 2U, word(total), word(json.size()), kJsonChunk}));
  pieces.push_back(Bytes::from(std::move(json)));
  if (binary_size > 0) pieces.push_back(Bytes::from(std::vector{word(binary_size), kBinaryChunk}));
  extend(pieces, std::move(binary));
  return pieces;
}

}  // namespace muster::gltf
