#include "verify_command.hpp"

#include "base/error.hpp"

namespace muster::cli {
namespace {

Json to_json(const Verdict& verdict) {
  const auto convert = [](const Difference& difference) {
    return Json::object({{"file", difference.file},
                         {"kind", difference.kind},
                         {"object", difference.object},
                         {"detail", difference.detail},
                         {"triangles", difference.triangles}});
  };
  return Json::object({{"same", verdict.same()},
                       {"files", verdict.files},
                       {"triangles", verdict.triangles},
                       {"poses", verdict.poses},
                       {"allowed", verdict.allowed},
                       {"differenceCount", verdict.difference_count},
                       {"differences", Json::map(verdict.differences, convert)}});
}

void print_verdict(const Verdict& verdict) {
  const std::string scope =
      text("{}{}{}", verdict.files > 1 ? counted(verdict.files, "file") + ", " : "",
           counted(verdict.triangles, "triangle"), verdict.poses > 0 ? ", " + counted(verdict.poses, "pose") : "");
  print(bold(verdict.same() ? "The same" : counted(verdict.difference_count, "difference")) + " (" + scope + ")");
  if (!verdict.allowed.empty()) print("  allowing " + verdict.allowed);
  for (const Difference& difference : verdict.differences) {
    std::string line = "  ";
    for (const std::string* part : {&difference.file, &difference.object, &difference.kind})
      line += part->empty() ? "" : *part + ": ";
    print(printable(line + difference.detail +
                    (difference.triangles > 0 ? " (" + counted(difference.triangles, "triangle") + ")" : "")));
  }
  if (verdict.difference_count > verdict.differences.size())
    print(text("  and {} more", grouped(verdict.difference_count - verdict.differences.size())));
}

}  // namespace

ExitCode VerifyCommand::run(const Common& common) const {
  VerifyOptions chosen = options;
  chosen.threads = common.threads;
  const Verdict verdict = verify(before, after, chosen);
  if (common.json) {
    print_json(to_json(verdict));
  } else if (!common.quiet || !verdict.same()) {
    print_verdict(verdict);
  }
  return verdict.same() ? kDone : kCheckFailed;
}

}  // namespace muster::cli
