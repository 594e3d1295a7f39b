#pragma once

#include <string>

#include "muster/audit.hpp"

namespace muster::cli {

struct OverBudget {
  std::string file;
  std::string budget;
  uint64_t value;
  uint64_t limit;
};

void print_audit(const Audit& audit, size_t top);
std::string audit_json(const Audit& audit, const std::vector<OverBudget>& over);
std::string audit_csv(const Audit& audit);
std::string audit_html(const Audit& audit);

using DeepFile = std::pair<const std::string*, const DeepAudit*>;

/// The files that were read deeply, most open first.
std::vector<DeepFile> most_open(const Audit& audit);

/// What is worth saying about the settings that never vary.
std::vector<std::string> uniform_findings(const Audit& audit);

std::string generator_name(const std::string& generator);

}  // namespace muster::cli
