#pragma once

#include "base/json.hpp"
#include "muster/report.hpp"

namespace muster::optimizer {

/// The objects that a reason names.
inline constexpr size_t kExamples = 3;

/// Adds `part` to `total`. The order of adding changes nothing but that of the passes.
void add_report(Report& total, const Report& part);

Json to_json(const Error& error);
Json to_json(const DrawReason& reason);
Json to_json(const Report& report);
/// Leaves out the failures.
Report report_from_json(const Json& json);

inline constexpr std::array<std::pair<std::string_view, uint64_t Counts::*>, 8> kCounts = {
    {{"draws", &Counts::draws},
     {"materials", &Counts::materials},
     {"textures", &Counts::textures},
     {"texels", &Counts::texels},
     {"triangles", &Counts::triangles},
     {"bytes", &Counts::bytes},
     {"downloadBytes", &Counts::download_bytes},
     {"gpuBytes", &Counts::gpu_bytes}}};

}  // namespace muster::optimizer
