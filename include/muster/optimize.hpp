#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "muster/error.hpp"
#include "muster/report.hpp"

namespace muster {

enum class Compression : uint8_t { keep, none, meshopt, draco };

/// `core` turns WebP and KTX2 into PNG, and keeps the rest. `ktx2` is `etc1s` for colours, and `uastc` for data.
enum class TextureFormat : uint8_t { keep, webp, jpeg, png, core, ktx2, etc1s, uastc };

enum class Preset : uint8_t { web, engine };

/// How far something may move.
struct Distance {
  enum class Unit : uint8_t {
    length,    ///< in the model's units
    percent,   ///< of the model's size
    automatic  ///< muster chooses, so that it hardly shows; `amount` is ignored
  };

  Distance(double how_far = 0, Unit in = Unit::length) : amount(how_far), unit(in) {}
  static Distance percent(double share) { return {share, Unit::percent}; }
  static Distance automatic() { return {1, Unit::automatic}; }

  double amount;
  Unit unit;
};

/// docs/optimize.md and docs/bounded.md explain each option.
struct Options {
  bool ids = true;
  bool dedup = true;
  bool prune = true;
  bool instance = true;
  bool fold = true;
  bool atlas = true;
  bool single_side = true;
  bool merge = true;
  bool reorder = true;

  /// Nodes whose names match one of these shell patterns stay nodes, with their meshes.
  std::vector<std::string> keep;
  /// In the model's units; 0 means 150 m, whichever unit the model seems to be in.
  double cell_size = 0;
  /// The output may hold this many times the input's texels.
  double texture_budget = 2;
  int page_size = 4096;
  /// If set, shells with at most this share of border edges count as closed, even one that is most of its scene.
  std::optional<double> single_side_openness;
  Compression compression = Compression::keep;
  /// If set, vertices are stored in fewer bits, and none moves farther than this.
  std::optional<Distance> quantize;
  TextureFormat texture_format = TextureFormat::keep;
  /// Parts that move separately become one skinned draw, with a joint for each, where that pays.
  bool rigid_to_skin = true;

  /// URIs may reach anywhere under this folder; by default, only under the model's own.
  std::filesystem::path root;
  /// 0 uses every core.
  unsigned threads = 0;
  /// Do everything but write.
  bool dry_run = false;
  /// Compare the result with the input as `verify` does, and throw CheckFailure rather than write one that differs.
  bool verify = false;

  /// Of a tileset or folder, do only every `shard_count`th file. Shard N is shard 0, so count from either 0 or 1.
  unsigned shard = 0;
  unsigned shard_count = 1;
  /// Told how many files of a tileset or folder are done, from one thread at a time.
  std::function<void(size_t done, size_t total)> progress;

  /// Materials whose names match one of these shell patterns keep their names, and merge with no other.
  std::vector<std::string> keep_materials;
  /// Nodes that game engines read by name, such as colliders and LODs, stay nodes, with their meshes.
  bool engine_names = true;
  /// If set, spends the bytes that it takes to leave each model this many draws, or else throws CheckFailure.
  std::optional<uint64_t> max_draws;
  /// If set, textures with a longer side are made smaller, before they are packed into atlases.
  std::optional<int> max_texture_size;
  /// If set, from 1 to 100: lossy images are encoded at this quality, where that makes them smaller.
  std::optional<int> texture_quality;
  /// If set, meshes lose the triangles that they can while their surfaces stay this close.
  std::optional<Distance> simplify;
  /// If set, clips lose the keys and bits that they can while every vertex stays this close.
  std::optional<Distance> simplify_clips;
  /// Triangles may be cut where a texture repeats, so that one copy of it fits an atlas.
  bool cut_triangles = false;
  /// Draws are priced in bytes after gzip or brotli, and geometry is stored to suit those.
  bool price_download = false;
  /// Told how many texels of a lone model are encoded as KTX2, from one thread at a time. The total grows once, between
  /// its atlases and its other images.
  std::function<void(size_t done, size_t total)> texture_progress;
  /// If set, a CSV or JSON table whose columns the objects get as properties.
  std::filesystem::path properties;
  /// The column that says which object a row is for; by default `name`, or else the first.
  std::string properties_key;
};

/// Options to start from; set any of them afterwards.
Options options_of(Preset preset);

/// Optimizes a .glb, .gltf or tile into a file, or a tileset.json or folder into a folder. Throws Error, and then
/// leaves an output file as it was. A broken file in a tileset or folder is copied, and listed in the report's
/// `failures`.
Report optimize(const std::filesystem::path& input, const std::filesystem::path& output, const Options& options = {});

struct Optimized {
  std::vector<uint8_t> bytes;  ///< a GLB, or a tile of the kind that came in
  Report report;
};

/// Optimizes the bytes of a .glb, .gltf or tile. Its URIs are looked up in `options.root`, if that is set. Throws
/// Error.
Optimized optimize(std::span<const uint8_t> model, const Options& options = {});

}  // namespace muster
