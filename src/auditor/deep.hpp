#pragma once

#include "muster/audit.hpp"

namespace muster::auditor {

/// Reads the whole file, and adds what the optimizer's planners make of it. URIs stay under `root`, if that is set.
void audit_deeply(FileAudit& audit, const std::filesystem::path& root, bool is_tile);

}  // namespace muster::auditor
