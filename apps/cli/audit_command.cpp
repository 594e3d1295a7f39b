#include "audit_command.hpp"

#include <algorithm>

#include "audit_output.hpp"
#include "base/error.hpp"
#include "base/file.hpp"

namespace muster::cli {
namespace {

std::vector<OverBudget> check_budgets(const AuditCommand& command, const Audit& audit) {
  std::vector<OverBudget> over;
  for (const FileAudit& file : audit.files) {
    const auto check = [&](const char* budget, const std::optional<uint64_t>& limit, uint64_t value) {
      if (limit && value > *limit) over.push_back({file.file, budget, value, *limit});
    };
    check("--max-draws", command.max_draws, file.draws);
    check("--max-triangles", command.max_triangles, file.triangles);
    check("--max-materials", command.max_materials, file.materials);
    check("--max-bytes", command.max_bytes, file.bytes);
    check("--max-texture-bytes", command.max_texture_bytes, file.texture_bytes.value_or(0));
  }
  return over;
}

bool is_stdout(const std::optional<std::string>& target) { return target && (target->empty() || *target == "-"); }

/// The file is optional, so a model or folder that follows the option must not be taken for it.
void check_target(const char* option, const std::optional<std::string>& target) {
  if (!target || is_stdout(target)) return;
  const std::string extension = extension_of(*target);
  const std::array<std::string_view, 7> inputs = {".glb", ".gltf", ".json", ".b3dm", ".i3dm", ".cmpt", ".pnts"};
  std::error_code missing;
  if (std::ranges::count(inputs, extension) > 0 || std::filesystem::is_directory(*target, missing)) {
    throw Error(text("{} would write its report over {}", option, *target),
                text("put the paths to audit before {}", option));
  }
}

void deliver(const std::optional<std::string>& target, const Audit& audit, std::string (*format)(const Audit&)) {
  if (is_stdout(target)) {
    fmt::print("{}", format(audit));
  } else if (target) {
    write_files({{*target, {Bytes::from(format(audit))}}});
  }
}

}  // namespace

ExitCode AuditCommand::run(const Common& common) const {
  check_target("--csv", csv);
  check_target("--html", html);
  if (paths.empty()) throw Error("nothing to audit", "name a model, a tileset or a folder");
  const auto printers = std::ranges::count(std::array{common.json, is_stdout(csv), is_stdout(html)}, true);
  if (printers > 1) throw Error("only one of --json, --csv and --html can print", "give the others a file");
  AuditOptions chosen = options;
  chosen.threads = common.threads;
  chosen.deep = options.deep || max_texture_bytes.has_value();
  const Audit result = audit({paths.begin(), paths.end()}, chosen);
  const std::vector<OverBudget> over = check_budgets(*this, result);
  deliver(csv, result, audit_csv);
  deliver(html, result, audit_html);
  if (common.json) print(audit_json(result, over));
  if (printers == 0 && !common.quiet) print_audit(result, top);
  for (const OverBudget& entry : over)
    print_message(text("{}: {} is over {} {}", entry.file, entry.value, entry.budget, entry.limit));
  for (const Error& error : result.unreadable) print_message(error.what());
  return !result.unreadable.empty() ? kBadInput : over.empty() ? kDone : kCheckFailed;
}

}  // namespace muster::cli
