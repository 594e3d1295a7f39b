#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "muster/report.hpp"

namespace muster {

struct AuditOptions {
  /// Read geometry and images too, and run the optimizer's planners.
  bool deep = false;
  /// URIs may reach anywhere under this folder; by default, only under the model's, tileset's or library's own.
  std::filesystem::path root;
  /// 0 uses every core.
  unsigned threads = 0;
};

/// The material settings that are counted.
inline constexpr std::array<std::string_view, 4> kAuditFields = {"doubleSided", "blend", "mask", "emissiveStrength"};
using FieldCounts = std::array<uint64_t, kAuditFields.size()>;

/// The settings that are checked for having one value throughout.
inline constexpr std::array<std::string_view, 5> kAuditSettings = {"doubleSided", "alphaMode", "metallicFactor",
                                                                   "roughnessFactor", "emissiveStrength"};

/// The lowest and highest value of each setting; true is 1, and OPAQUE, MASK and BLEND are 0, 1 and 2.
struct SettingRanges {
  std::array<float, kAuditSettings.size()> low;
  std::array<float, kAuditSettings.size()> high;

  SettingRanges();
  void add(const SettingRanges& other);
};

/// Copies of one shape and material.
struct RepeatGroup {
  std::string example;
  uint64_t copies = 0;
  uint64_t break_even = 0;  ///< the copies from which a draw of instances costs less than merging them
};

/// Two objects, by name.
using ObjectPair = std::array<std::string, 2>;

struct DeepAudit {
  uint64_t reachable_draws = 0;
  std::vector<DrawReason> reasons;
  std::vector<RepeatGroup> repeats;  ///< the largest few
  uint64_t edges = 0;
  uint64_t border_edges = 0;
  std::vector<std::string> inside_out;         ///< names of objects
  std::vector<std::string> needless_blending;  ///< names of materials
  /// Objects that have the same triangles in the same place as an earlier one, and the first few with those.
  uint64_t duplicate_count = 0;
  std::vector<ObjectPair> duplicates;
  /// Pairs of other objects whose faces lie on each other and differ in look, and the first few.
  uint64_t z_fighting_count = 0;
  std::vector<ObjectPair> z_fighting;

  double openness() const { return edges == 0 ? 0 : static_cast<double>(border_edges) / static_cast<double>(edges); }
};

struct FileAudit {
  std::string file;
  std::string generator;
  uint64_t draws = 0;  ///< of the default scene
  uint64_t draws_by_material = 0;
  uint64_t triangles = 0;
  uint64_t materials = 0;
  uint64_t bytes = 0;
  std::optional<uint64_t> texture_bytes;  ///< in a GPU's memory; unknown without reading the images
  FieldCounts fields{};
  SettingRanges settings;
  std::vector<std::string> extensions;
  std::optional<DeepAudit> deep;
};

struct Census {
  std::string generator;
  uint64_t files = 0;
  uint64_t materials = 0;
  uint64_t draws = 0;
  uint64_t triangles = 0;
  FieldCounts field_files{};
  FieldCounts field_materials{};
  std::map<std::string, uint64_t> extension_files;
  /// Settings with one value in every material of three or more files: a tool wrote that, and nobody chose it.
  std::vector<std::pair<std::string, std::string>> uniform;
};

struct Audit {
  std::vector<FileAudit> files;  ///< most draws first
  std::vector<Error> unreadable;
  Census total;
  std::vector<Census> generators;  ///< most files first
};

/// Takes models, tiles, tilesets and folders. Changes nothing.
Audit audit(const std::vector<std::filesystem::path>& paths, const AuditOptions& options = {});

}  // namespace muster
