#include "verifier/tile_compare.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "gltf/extensions.hpp"
#include "gltf/read.hpp"
#include "gltf/validate.hpp"
#include "verifier/compare.hpp"

namespace muster::verifier {
namespace {

using tiles::Container;
using tiles::Tile;

std::vector<Tile> leaves_of(const File& file) {
  std::vector<Tile> leaves;
  in_file(file.name, [&] {
    const Tile tile = tiles::open_tile(file.bytes);
    tiles::for_each_leaf(tile, [&](const Tile& leaf) { leaves.push_back(leaf); });
  });
  return leaves;
}

gltf::Document read_model(const File& file, const Tile& leaf) {
  return in_file(file.name, [&] {
    gltf::Location location = file.location;
    location.skips_lost_side_files = true;
    gltf::Document document = gltf::read(leaf.model, location);
    gltf::check_positions(document);
    return document;
  });
}

/// What follows a tile's magic, version and length.
Bytes body_of(const Tile& leaf) {
  const size_t start = std::min<size_t>(leaf.whole.size(), 12);
  return leaf.whole.slice(start, leaf.whole.size() - start);
}

/// Padding aside.
bool same_binary(const Bytes& a, const Bytes& b) {
  const size_t shared = std::min(a.size(), b.size());
  return std::max(a.size(), b.size()) - shared < 8 &&
         std::ranges::equal(a.span().first(shared), b.span().first(shared));
}

std::string compare_tables(const Tile& before, const Tile& after) {
  if (before.container != after.container) return "it is in another kind of container";
  if (before.model_uri != after.model_uri) return "it names another model";
  Json first = before.features.parse();
  Json second = after.features.parse();
  if (first["BATCH_LENGTH"].is_number() && first["BATCH_LENGTH"].number() == 0) {
    first.take("BATCH_LENGTH");
    second.take("BATCH_LENGTH");
  }
  if (first.hash() != second.hash() || !same_binary(before.features.binary, after.features.binary))
    return "its feature table has changed";
  const Json batch = before.batch.parse();
  const Json new_batch = after.batch.parse();
  for (const auto& [key, column] : batch.members()) {
    if (column != new_batch[key]) return text("\"{}\" in its batch table has changed", key);
  }
  return batch.members().empty() || same_binary(before.batch.binary, after.batch.binary)
             ? ""
             : "the binary part of its batch table has changed";
}

bool has_feature_ids(const gltf::Document& document) {
  return document.declares_extension(gltf::kMeshFeatures) || document.declares_extension(gltf::kInstanceFeatures);
}

}  // namespace

Verdict compare_files(const File& before, const File& after, tiles::Role role, const VerifyOptions& options,
                      const std::string& picture_stem) {
  Verdict verdict;
  const std::vector<Tile> firsts = leaves_of(before);
  const std::vector<Tile> seconds = leaves_of(after);
  if (firsts.size() != seconds.size())
    add_difference(verdict, "tile", {}, text("it held {} tiles and holds {}", firsts.size(), seconds.size()));
  for (size_t i = 0; i < std::min(firsts.size(), seconds.size()); ++i) {
    const Tile& a = firsts[i];
    const Tile& b = seconds[i];
    if (const std::string detail = in_file(after.name, [&] { return compare_tables(a, b); }); !detail.empty())
      add_difference(verdict, "tile", {}, detail);
    const bool is_tile = a.container != Container::bare || role != tiles::Role::model;
    if (is_tile && !tiles::why_untouchable(a).empty()) {
      const bool is_same = a.model.empty() && a.container != Container::i3dm ? same_binary(body_of(a), body_of(b))
                                                                             : same_binary(a.model, b.model);
      if (!is_same)
        add_difference(verdict, "tile", {}, "its content has changed, and is not glTF 2.0 that could be compared");
      continue;
    }
    gltf::Document first;
    gltf::Document second;
    in_parallel([&] { first = read_model(before, a); }, [&] { second = read_model(after, b); });
    // A client of 3D Tiles resolves a click by the tile's own ids if it has any, and never by its nodes.
    const Json batch_length = a.features.parse()["BATCH_LENGTH"];
    const bool has_batch_ids = batch_length.is_object() || batch_length.is_array() || batch_length.number() > 0;
    const bool by_ids = a.container == Container::i3dm || role == tiles::Role::instanced_model || has_batch_ids ||
                        (is_tile && has_feature_ids(first));
    const std::string stem = firsts.size() > 1 ? text("{}.{}", picture_stem, i) : picture_stem;
    // Images and poses are read as the two are compared.
    in_file(before.name == after.name ? before.name : before.name + " or " + after.name, [&] {
      add_verdict(verdict,
                  compare({first, a.batch.parse(), !by_ids, is_tile}, {second, b.batch.parse(), !by_ids, is_tile},
                          options, stem),
                  {});
    });
  }
  verdict.files = 1;
  return verdict;
}

}  // namespace muster::verifier
