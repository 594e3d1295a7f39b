#include "gltf/uri.hpp"

#include <simdutf.h>

#include <algorithm>
#include <cctype>
#include <charconv>

#include "base/error.hpp"

namespace muster::gltf {
namespace {

namespace fs = std::filesystem;

}  // namespace

Location Location::of_file(const Path& file, const Path& root) {
  return {file.has_parent_path() ? file.parent_path() : ".", root};
}

std::string percent_decoded(std::string_view uri) {
  std::string decoded;
  for (size_t i = 0; i < uri.size(); ++i) {
    uint8_t byte = 0;
    const char* digits = uri.data() + i + 1;
    if (uri[i] == '%' && i + 2 < uri.size() && std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2) {
      decoded += static_cast<char>(byte);
      i += 2;
    } else {
      decoded += uri[i];
    }
  }
  return decoded;
}

bool is_data_uri(std::string_view uri) { return uri.starts_with("data:"); }

bool is_remote_uri(std::string_view uri) {
  return uri.starts_with("//") ||
         (!is_data_uri(uri) && !uri.starts_with("file:") && uri.find("://") != std::string_view::npos);
}

Bytes decode_data_uri(std::string_view uri) {
  const size_t comma = uri.find(',');
  if (comma == std::string_view::npos) fail("the data URI has no comma");
  const std::string_view payload = uri.substr(comma + 1);
  if (!uri.substr(0, comma).ends_with(";base64")) return Bytes::from(percent_decoded(payload));
  const Buffer buffer(simdutf::maximal_binary_length_from_base64(payload.data(), payload.size()));
  const simdutf::result result = simdutf::base64_to_binary(
      payload.data(), payload.size(), reinterpret_cast<char*>(buffer.data()), simdutf::base64_default_or_url);
  if (result.error != simdutf::SUCCESS)
    fail("the data URI is not valid base64, at character {}", comma + 1 + result.count);
  return buffer.share().slice(0, result.count);
}

std::vector<std::string> names_in_uri(std::string_view uri) {
  if (uri.starts_with("file:")) uri.remove_prefix(uri.starts_with("file://") ? 7 : 5);
  std::string literal(uri);
  std::ranges::replace(literal, '\\', '/');
  const std::string plain = literal.substr(0, literal.find('?'));
  std::vector<std::string> names = {percent_decoded(plain), plain, literal};
  if (names.front().find('\0') != std::string::npos || literal.find('\0') != std::string::npos)
    fail("the URI holds a null character");
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return names;
}

Path resolve_uri(const Location& location, std::string_view uri) {
  if (is_remote_uri(uri)) {
    throw Error(text("\"{}\" is not a local file, and muster fetches nothing", uri), "download it beside the model");
  }
  if (location.folder.empty())
    throw Error(text("\"{}\" is an external file", uri), "embed it, or give the model's folder");
  std::error_code code;
  const Path root = fs::canonical(location.root.empty() ? location.folder : location.root, code);
  if (code) fail("cannot use \"{}\" as the root: {}", location.root.string(), code.message());
  for (const std::string& name : names_in_uri(uri)) {
    const Path path = fs::weakly_canonical(fs::absolute(location.folder / name, code), code);
    if (code) continue;
    if (!is_inside(path, root)) {
      throw Error(text("\"{}\" is outside {}", uri, root.string()), "if you trust the model, widen that with --root");
    }
    if (fs::exists(path, code)) return path;
  }
  throw Error(text("\"{}\" is missing", uri), "put it beside the model, with the same upper and lower case");
}

bool is_inside(const Path& path, const Path& root) {
  const Path relative = path.lexically_relative(root);
  return !relative.empty() && *relative.begin() != "..";
}

bool names_a_file(const Location& location, std::string_view text) {
  if (location.unwritten.contains(text)) return true;

  try {
    return fs::is_regular_file(resolve_uri(location, text));
  } catch (const Error&) {
    return false;
  }
}

std::string encode_uri(std::string_view name) {
  std::string uri;
  for (const char c : name) {
    const auto byte = static_cast<unsigned char>(c);
    const bool plain =
        (byte < 0x80 && std::isalnum(byte) != 0) || std::string_view("-._~/").find(c) != std::string_view::npos;
    uri += plain ? std::string(1, c) : text("%{:02X}", byte);
  }
  return uri;
}

}  // namespace muster::gltf
