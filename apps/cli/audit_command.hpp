#pragma once

#include <optional>
#include <string>

#include "console.hpp"
#include "muster/audit.hpp"

namespace muster::cli {

struct AuditCommand {
  std::vector<std::string> paths;
  AuditOptions options;
  std::optional<std::string> csv;   ///< a file, or empty for stdout
  std::optional<std::string> html;  ///< likewise
  size_t top = 10;
  std::optional<uint64_t> max_draws;
  std::optional<uint64_t> max_triangles;
  std::optional<uint64_t> max_materials;
  std::optional<uint64_t> max_bytes;
  std::optional<uint64_t> max_texture_bytes;

  ExitCode run(const Common& common) const;
};

}  // namespace muster::cli
