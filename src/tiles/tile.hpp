#pragma once

// The containers of 3D Tiles 1.0. They are opened at the edge, so that everything else sees plain glTF.

#include <functional>
#include <string>
#include <vector>

#include "base/bytes.hpp"
#include "base/json.hpp"

namespace muster::tiles {

/// `bare` is anything that is no container: glTF, JSON, a subtree or an image.
enum class Container : uint8_t { bare, b3dm, i3dm, pnts, cmpt, other };

struct Table {
  Bytes json;
  Bytes binary;

  /// Null if there is none.
  Json parse() const;
};

struct Tile {
  Container container = Container::bare;
  bool gzipped = false;
  bool is_regular = true;  ///< aligned, with today's header
  Bytes whole;             ///< unzipped
  Table features;
  Table batch;
  Bytes model;            ///< empty if there is none, or it is at `model_uri`
  std::string model_uri;  ///< of an i3dm
  std::vector<Tile> inner;
};

Tile open_tile(const Bytes& file);

/// The tile's parts in its container again, aligned, and zipped if it was.
Bytes pack_tile(const Tile& tile);

/// Visits the tile, or each one inside a composite.
template <class AnyTile, class Visit>
void for_each_leaf(AnyTile& tile, const Visit& visit) {
  if (tile.container != Container::cmpt) visit(tile);
  for (auto& inner : tile.inner) for_each_leaf(inner, visit);
}

/// The JSON in a model, subtree or tileset, also of glTF 1.0; empty for anything else.
std::string_view json_in(ByteSpan bytes);

/// Why muster leaves a tile as it is, before it is even read; empty if it does not.
std::string_view why_untouchable(const Tile& leaf);

}  // namespace muster::tiles
