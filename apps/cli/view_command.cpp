#include "view_command.hpp"

#include "base/error.hpp"
#include "base/parallel.hpp"

namespace muster::cli {

ExitCode ViewCommand::run(const Common& common,
                          const std::function<Json(const ViewCommand&, const Common&)>& show) const {
  Json result;
  with_threads(common.threads, [&] { result = show(*this, common); });
  if (common.json) {
    print_json(result);
  } else if (!common.quiet) {
    for (const Json& file : result["files"].items()) {
      print(text("{}: {}, {}", printable(file["file"].string()),
                 counted(static_cast<uint64_t>(file["draws"].integer()), "draw"),
                 counted(static_cast<uint64_t>(file["triangles"].integer()), "triangle")));
    }
    print(text("{:.1f} ms a frame on {}", result["ms"]["frame"].number(), printable(result["device"].string())));
  }
  return kDone;
}

}  // namespace muster::cli
