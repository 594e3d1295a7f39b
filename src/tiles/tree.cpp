#include "tiles/tree.hpp"

#include <algorithm>
#include <map>

#include "base/error.hpp"
#include "gltf/container.hpp"
#include "gltf/uri.hpp"

namespace muster::tiles {
namespace {

bool is_plain_tile(std::string_view extension) { return extension == ".b3dm" || extension == ".pnts"; }
bool may_name_a_model(std::string_view extension) { return extension == ".i3dm" || extension == ".cmpt"; }

[[noreturn]] void fail_not_json(const Bytes& file) {
  if (file.empty()) throw Error("the file is empty", "export or download it again");
  gltf::refuse_failed_download(as_text(file.span()), "this");
  fail("this is not a JSON object");
}

class Walker {
 public:
  explicit Walker(Tree& tree) : tree_(tree) {}

  void add(const std::string& path, Role role) {
    const auto [entry, is_new] = roles_.try_emplace(path, role);
    entry->second = std::max(entry->second, role);
    const std::string extension = extension_of(path);
    if (is_new && !is_model_extension(extension) && !is_plain_tile(extension)) pending_.push_back(path);
  }

  /// Returns false, and adds nothing, if the file is JSON of another kind.
  bool add_if_tileset(const std::string& path) {
    if (roles_.contains(path)) return true;
    const Bytes file = open_tile(tree_.read(path)).whole;
    const std::string_view json = json_in(file.span());
    if (json.empty()) fail_not_json(file);
    if (!find_links(json).is_tileset) return false;
    add(path, Role::tileset);
    return true;
  }

  /// Opens the files that may name others, until there are no more.
  void finish() {
    while (!pending_.empty()) {
      const std::string path = std::move(pending_.back());
      pending_.pop_back();
      try {
        follow_links(path);
      } catch (const Error& error) {
        // Whoever opens a tile will report it.
        if (extension_of(path) != ".json") continue;
        roles_[path] = Role::support;
        complain(path, error);
      }
    }
  }

  std::map<std::string, Role>& roles() { return roles_; }

  void complain(const std::string& path, Error error) {
    tree_.problems.push_back(error.in_file((tree_.folder.path() / path).string()));
  }

 private:
  void add_links(const std::string& from, const std::vector<std::string>& uris, Role role) {
    for (const std::string& uri : uris) {
      try {
        const bool is_template = uri.find("{level}") != std::string::npos;
        for (const std::string& path :
             is_template ? tree_.folder.expand(from, uri) : std::vector{tree_.folder.follow(from, uri)})
          add(path, role);
      } catch (const Error& error) {
        complain(from, error);
      }
    }
  }

  // What a file is comes from its bytes: servers name tiles as they like.
  void follow_links(const std::string& path) {
    const Tile tile = open_tile(tree_.read(path));
    if (tile.container != Container::bare) {
      for_each_leaf(tile, [&](const Tile& leaf) {
        if (leaf.model.empty()) add_links(path, links_of(leaf), Role::instanced_model);
      });
      return;
    }
    const std::string_view json = json_in(tile.model.span());
    const std::string_view magic = as_text(tile.model.span()).substr(0, 4);
    const Links links = find_links(json);
    Role& role = roles_[path];
    if (links.is_tileset) {
      role = Role::tileset;
      add_links(path, links.uris, Role::tile);
    } else if (magic == "subt" || (!json.empty() && !links.has_asset)) {
      role = Role::support;
      add_links(path, links.uris, Role::support);
    } else if (json.empty() && extension_of(path) == ".json") {
      fail_not_json(tile.model);
    }
  }

  Tree& tree_;
  std::map<std::string, Role> roles_;
  std::vector<std::string> pending_;
};

void list_folder(Tree& tree, Walker& walker, const Path& skip) {
  for (std::string& path : tree.folder.list("", skip)) {
    const std::string extension = extension_of(path);
    if (is_model_extension(extension)) {
      tree.entries.push_back({std::move(path), Role::model});
    } else if (is_plain_tile(extension) || may_name_a_model(extension)) {
      walker.add(path, Role::tile);
    } else if (extension == ".json") {
      try {
        walker.add_if_tileset(path);
      } catch (const Error& error) {
        if (Path(path).stem() == "tileset") walker.complain(path, error);
      }
    }
  }
}

}  // namespace

Bytes Tree::read(const std::string& path) const {
  return read_file(gltf::resolve_uri({folder.path(), folder.root()}, gltf::encode_uri(path)));
}

bool is_tree(const Path& input) {
  std::error_code missing;
  return extension_of(input) == ".json" || std::filesystem::is_directory(input, missing);
}

Tree list_tree(const Path& input, const Path& root, const Path& skip) {
  std::error_code missing;
  const bool is_folder = std::filesystem::is_directory(input, missing);
  Tree tree{Folder(is_folder ? input : input.parent_path(), root)};
  Walker walker(tree);
  if (is_folder) {
    list_folder(tree, walker, skip);
  } else {
    in_file(input.string(), [&] {
      read_file(input);
      if (!walker.add_if_tileset(input.filename().string()))
        throw Error("this is not a tileset", "a model must end in .gltf or .glb");
    });
  }
  walker.finish();
  if (walker.roles().empty()) return tree;
  std::erase_if(tree.entries, [&](const Entry& entry) { return walker.roles().contains(entry.path); });
  for (const auto& [path, role] : walker.roles()) tree.entries.push_back({path, role});
  std::ranges::sort(tree.entries, {}, &Entry::path);
  return tree;
}

}  // namespace muster::tiles
