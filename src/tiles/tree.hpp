#pragma once

// The files of a tileset or a folder.

#include "muster/error.hpp"
#include "tiles/links.hpp"

namespace muster::tiles {

/// Where a file has several, the last counts.
enum class Role : uint8_t {
  model,            ///< one of a library
  tile,             ///< a tileset's content
  instanced_model,  ///< an i3dm's
  support,          ///< a subtree, schema or buffer
  tileset,
};

struct Entry {
  std::string path;
  Role role;

  bool is_drawn() const { return role < Role::support; }
};

struct Tree {
  Folder folder;
  std::vector<Entry> entries;   ///< sorted by path
  std::vector<Error> problems;  ///< files that are named but cannot be reached

  /// Refuses a symbolic link that leads outside the root.
  Bytes read(const std::string& path) const;
};

/// True for a folder, or a .json file.
bool is_tree(const Path& input);

/// Lists a tileset and all that it names, or the models, tiles and tilesets under a folder but outside `skip`.
Tree list_tree(const Path& input, const Path& root, const Path& skip = {});

}  // namespace muster::tiles
