#pragma once

#include "base/bytes.hpp"
#include "muster/audit.hpp"

namespace muster::auditor {

/// Audits a model or tile from its JSON alone. Of a GLB, nothing else is read.
void skim_file(FileAudit& audit);

/// The same for a file in memory.
void skim_bytes(const Bytes& file, FileAudit& audit);

}  // namespace muster::auditor
