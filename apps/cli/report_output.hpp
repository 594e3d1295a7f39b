#pragma once

#include <string_view>

#include "muster/report.hpp"

namespace muster::cli {

void print_report(const Report& report, double milliseconds);
void print_reasons(std::string_view title, const std::vector<DrawReason>& reasons);

}  // namespace muster::cli
