#pragma once

// The files that tilesets, tiles and models name.

#include <string>
#include <vector>

#include "base/file.hpp"
#include "tiles/tile.hpp"

namespace muster::tiles {

struct Links {
  bool is_tileset = false;
  bool has_asset = false;         ///< as a model does, and no schema or subtree
  std::vector<std::string> uris;  ///< local ones only, as they are written
};

/// Every URI in a JSON document, outside extras and metadata.
Links find_links(std::string_view json);

/// Those of a whole tile, whatever it holds.
std::vector<std::string> links_of(const Tile& tile);

/// A folder of files that name each other. Paths are relative to it, with forward slashes.
class Folder {
 public:
  /// Symbolic links may lead anywhere under `root`, or by default under the folder.
  Folder(Path path, const Path& root);

  const Path& path() const { return path_; }
  const Path& root() const { return root_; }

  /// The file that `uri` names in `from`. Throws if it is missing, or outside the folder.
  std::string follow(const std::string& from, std::string_view uri) const;
  /// The files that an implicit tileset's URI template matches.
  std::vector<std::string> expand(const std::string& from, std::string_view uri) const;
  /// All files under `under`, which is empty or ends in a slash, sorted; hidden folders and `skip` are left out.
  std::vector<std::string> list(const std::string& under, const Path& skip = {}) const;

 private:
  Path path_;
  Path root_;
};

}  // namespace muster::tiles
