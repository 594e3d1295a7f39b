#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "muster/error.hpp"
#include "muster/report.hpp"

namespace muster {

enum class Compression : uint8_t { keep, none, meshopt, draco };

/// docs/optimize.md explains each option.
struct Options {
  bool ids = true;
  bool dedup = true;
  bool prune = true;
  bool instance = true;
  bool fold = true;
  bool atlas = true;
  bool merge = true;
  bool reorder = true;

  /// Nodes whose names match one of these shell patterns stay nodes, with their meshes.
  std::vector<std::string> keep;
  /// In the model's units; 0 means 150 m, whichever unit the model seems to be in.
  double cell_size = 0;
  /// The output may hold this many times the input's texels.
  double texture_budget = 2;
  int page_size = 4096;
  Compression compression = Compression::keep;

  /// URIs may reach anywhere under this folder; by default, only under the model's own.
  std::filesystem::path root;
  /// 0 uses every core.
  unsigned threads = 0;
  /// Do everything but write.
  bool dry_run = false;
};

/// Optimizes a .glb or .gltf file into a .glb or .gltf file. Throws Error, and then leaves `output` as it was.
Report optimize(const std::filesystem::path& input, const std::filesystem::path& output, const Options& options = {});

struct Optimized {
  std::vector<uint8_t> glb;
  Report report;
};

/// Optimizes the bytes of a .glb or .gltf. Its URIs are looked up in `options.root`, if that is set. Throws Error.
Optimized optimize(std::span<const uint8_t> model, const Options& options = {});

}  // namespace muster
