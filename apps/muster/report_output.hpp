#pragma once

#include "base/json.hpp"
#include "muster/report.hpp"

namespace muster::cli {

Json to_json(const Report& report);
void print_report(const Report& report);

}  // namespace muster::cli
