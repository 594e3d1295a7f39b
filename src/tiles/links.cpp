#include "tiles/links.hpp"

#include <algorithm>

#include "base/grouping.hpp"
#include "base/json_reader.hpp"
#include "base/json_syntax.hpp"
#include "base/parallel.hpp"
#include "gltf/uri.hpp"

namespace muster::tiles {
namespace {

namespace fs = std::filesystem;
using simdjson::ondemand::json_type;

constexpr int kMostDepth = 512;

void collect(std::string_view key, JsonValue value, int depth, Links& links) {
  if (depth > kMostDepth) fail("the JSON nests deeper than {} levels", kMostDepth);
  const json_type type = expect(value.type(), "a value");
  if (type == json_type::string && (key == "uri" || key == "url" || key == "schemaUri")) {
    const std::string_view uri = expect(value.get_string(true), "a string");
    if (!uri.empty() && !gltf::is_data_uri(uri) && !gltf::is_remote_uri(uri)) links.uris.emplace_back(uri);
  } else if (type == json_type::array && key != "accessors" && key != "bufferViews" && key != "meshes") {
    for_each_item(value, [&](JsonValue item) { collect({}, item, depth + 1, links); });
  } else if (type == json_type::object && key != "extras" && key != "properties" && key != "schema") {
    for_each_member(value, [&](std::string_view name, JsonValue item) { collect(name, item, depth + 1, links); });
  }
}

std::string inside_folder(const std::string& from, const std::string& name, std::string_view uri) {
  const Path path = (Path(from).parent_path() / name).lexically_normal();
  if (path.is_absolute() || path.empty() || *path.begin() == "..") {
    throw Error(text("\"{}\" is outside the input's folder", uri),
                "name a folder that holds both as the input; --root reaches only what a model embeds");
  }
  return path.generic_string();
}

/// Each {variable} stands for a number.
bool matches_template(std::string_view pattern, std::string_view path) {
  const size_t close = pattern.find('}');
  if (!pattern.starts_with('{') || close == std::string_view::npos) {
    const size_t literal = std::min(pattern.find('{', 1), pattern.size());
    return pattern.empty() ? path.empty()
                           : path.starts_with(pattern.substr(0, literal)) &&
                                 matches_template(pattern.substr(literal), path.substr(literal));
  }
  size_t digits = std::min(path.find_first_not_of("0123456789"), path.size());
  if (pattern.substr(close + 1).starts_with('{')) digits = std::min<size_t>(digits, 1);  // the next takes the rest
  return digits > 0 && matches_template(pattern.substr(close + 1), path.substr(digits));
}

}  // namespace

Links find_links(std::string_view json) {
  Links links;
  if (json.empty()) return links;
  locating_syntax_errors(json, [&] {
    JsonReader reader(json, json.size());
    for_each_member(reader.root(), [&](std::string_view key, JsonValue value) {
      links.is_tileset = links.is_tileset || key == "geometricError" || key == "root";
      links.has_asset = links.has_asset || key == "asset";
      if (key != "classes" && key != "enums") collect(key, value, 0, links);
    });
  });
  return links;
}

std::vector<std::string> links_of(const Tile& tile) {
  std::vector<std::string> uris;
  for_each_leaf(tile, [&](const Tile& leaf) {
    if (!leaf.model_uri.empty() && !gltf::is_remote_uri(leaf.model_uri) && !gltf::is_data_uri(leaf.model_uri))
      uris.push_back(leaf.model_uri);
    const std::string_view json = json_in(leaf.model.span());
    if (json.find("ri\"") != std::string_view::npos) extend(uris, find_links(json).uris);
  });
  return uris;
}

Folder::Folder(Path path, const Path& root)
    : path_(path.empty() ? "." : std::move(path)), root_(root.empty() ? path_ : root) {}

std::string Folder::follow(const std::string& from, std::string_view uri) const {
  const std::vector<std::string> names = gltf::names_in_uri(uri);
  std::error_code missing;
  const auto found = std::ranges::find_if(
      names, [&](const std::string& name) { return fs::exists(path_ / inside_folder(from, name, uri), missing); });
  std::string path = inside_folder(from, found == names.end() ? names.front() : *found, uri);
  gltf::resolve_uri({path_, root_}, gltf::encode_uri(path));
  return path;
}

std::vector<std::string> Folder::expand(const std::string& from, std::string_view uri) const {
  const std::string pattern = inside_folder(from, gltf::names_in_uri(uri).front(), uri);
  const size_t slash = pattern.rfind('/', pattern.find('{'));
  std::vector<std::string> files = list(slash == std::string::npos ? "" : pattern.substr(0, slash + 1));
  std::erase_if(files, [&](const std::string& file) { return !matches_template(pattern, file); });
  return files;
}

std::vector<std::string> Folder::list(const std::string& under, const Path& skip) const {
  std::error_code unused;
  if (!fs::is_directory(path_ / under, unused) || (!under.empty() && fs::equivalent(path_ / under, skip, unused)))
    return {};
  std::vector<FolderEntry> entries = read_folder(path_ / under);
  std::erase_if(entries, [](const FolderEntry& entry) { return entry.name.starts_with('.'); });
  // With its slash, a folder sorts where its files do.
  for (FolderEntry& entry : entries) entry.name += entry.is_folder ? "/" : "";
  std::ranges::sort(entries, {}, &FolderEntry::name);
  const Ids folders = ids_where(all_ids(entries.size()), [&](Id i) { return entries[i].is_folder; });
  std::vector<std::vector<std::string>> nested(folders.size());
  parallel_for(folders.size(), 1, [&](size_t i) { nested[i] = list(under + entries[folders[i]].name, skip); });
  std::vector<std::string> files;
  auto next = nested.begin();
  for (const FolderEntry& entry : entries) {
    if (entry.is_folder) {
      extend(files, std::move(*next++));
    } else {
      files.push_back(under + entry.name);
    }
  }
  return files;
}

}  // namespace muster::tiles
