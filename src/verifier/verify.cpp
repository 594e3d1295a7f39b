#include "muster/verify.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "gltf/read.hpp"
#include "tiles/content_extensions.hpp"
#include "verifier/compare.hpp"
#include "verifier/tile_compare.hpp"

namespace muster {
namespace {

using tiles::Entry;
using verifier::File;

Json parse_tileset(const Bytes& file) { return Json::parse(tiles::json_in(tiles::open_tile(file).whole.span())); }

/// The glTF extensions in those of `entries` that the tree has.
tiles::ExtensionLists list_content_extensions(const tiles::Tree& tree, const std::vector<Entry>& entries) {
  tiles::ExtensionLists lists;
  for (const Entry& entry : entries) {
    std::error_code missing;
    if (!entry.is_drawn() || !std::filesystem::exists(tree.folder.path() / entry.path, missing)) continue;
    in_file(entry.path, [&] {
      const tiles::Tile tile = tiles::open_tile(tree.read(entry.path));
      tiles::for_each_leaf(tile, [&](const tiles::Tile& leaf) {
        if (tiles::why_untouchable(leaf).empty()) lists.add(gltf::read_json(leaf.model).document.root);
      });
    });
  }
  return lists;
}

/// A tileset that lists the extensions of its contents must list those that they have gained.
void compare_content_lists(const tiles::Tree& before, const tiles::Tree& after, Json tileset, Verdict& verdict) {
  if (!gltf::extension(tileset, tiles::kContentGltf).is_object()) return;
  const tiles::ExtensionLists old = list_content_extensions(before, before.entries);
  tiles::ExtensionLists gained = list_content_extensions(after, before.entries);
  std::erase_if(gained.used, [&](const std::string& name) { return old.used.contains(name); });
  std::erase_if(gained.required, [&](const std::string& name) { return old.required.contains(name); });
  if (gained.complete(gltf::edit_extension(tileset, tiles::kContentGltf)))
    verifier::add_difference(verdict, "extension", std::string(tiles::kContentGltf),
                             "it omits an extension that the tiles now use");
}

Verdict verify_entry(const tiles::Tree& before, const tiles::Tree& after, const Entry& entry,
                     const std::string& after_path, const VerifyOptions& options) {
  Verdict verdict;
  std::error_code missing;
  if (!std::filesystem::exists(after.folder.path() / after_path, missing)) {
    verifier::add_difference(verdict, "tile", {}, "the file is gone");
    return verdict;
  }
  const auto open = [](const tiles::Tree& tree, const std::string& path) {
    const Path full = tree.folder.path() / path;
    return File{in_file(full.string(), [&] { return tree.read(path); }),
                {full.parent_path(), tree.folder.root()},
                full.string()};
  };
  const File first = open(before, entry.path);
  const File second = open(after, after_path);
  if (entry.is_drawn()) return verifier::compare_files(first, second, entry.role, options, entry.path);
  const auto content = [&](const File& file) {
    return in_file(file.name, [&] {
      if (entry.role != tiles::Role::tileset) return hash_bytes(tiles::open_tile(file.bytes).whole.span());
      Json tileset = parse_tileset(file.bytes);
      if (gltf::extension(tileset, tiles::kContentGltf).is_object()) {
        for (const char* list : {"extensionsUsed", "extensionsRequired"})
          gltf::edit_extension(tileset, tiles::kContentGltf).take(list);
      }
      return tileset.hash();
    });
  };
  if (content(first) != content(second)) verifier::add_difference(verdict, "tile", {}, "the file has changed");
  if (entry.role == tiles::Role::tileset && verdict.same())
    compare_content_lists(before, after, parse_tileset(second.bytes), verdict);
  return verdict;
}

Verdict verify_trees(const Path& before, const Path& after, const VerifyOptions& options) {
  const tiles::Tree first = tiles::list_tree(before, options.root, after);
  if (!first.problems.empty()) throw Error(first.problems.front());
  if (first.entries.empty()) throw Error("the folder holds no model or tile").in_file(before.string());
  const bool is_folder = std::filesystem::is_directory(after);
  if (!is_folder) read_file(after);
  const tiles::Tree second{tiles::Folder(is_folder ? after : after.parent_path(), options.root)};
  std::vector<Verdict> verdicts(first.entries.size());
  parallel_queue(verdicts.size(), [&](size_t i) {
    const Entry& entry = first.entries[i];
    const bool is_renamed = !is_folder && entry.path == before.filename();
    verdicts[i] = verify_entry(first, second, entry, is_renamed ? after.filename().string() : entry.path, options);
  });
  Verdict total;
  for (size_t i = 0; i < verdicts.size(); ++i)
    verifier::add_verdict(total, std::move(verdicts[i]), first.entries[i].path);
  return total;
}

}  // namespace

Verdict verify(const Path& before, const Path& after, const VerifyOptions& options) {
  if (tiles::is_tree(before) != tiles::is_tree(after))
    fail("{} and {} must both be models, or both tilesets or folders", before.string(), after.string());
  const auto open = [&](const Path& path) {
    return File{read_file(path), gltf::Location::of_file(path, options.root), path.string()};
  };
  Verdict verdict;
  with_threads(options.threads, [&] {
    if (tiles::is_tree(before)) {
      verdict = verify_trees(before, after, options);
    } else {
      const File first = open(before);
      verdict = verifier::compare_files(first, open(after), tiles::Role::model, options, after.filename().string());
    }
  });
  return verdict;
}

}  // namespace muster
