#include <algorithm>

#include "audit_output.hpp"
#include "base/error.hpp"
#include "console.hpp"
#include "optimizer/report_sum.hpp"
#include "report_output.hpp"

namespace muster::cli {
namespace {

using Rows = std::vector<std::vector<std::string>>;

void print_section(std::string_view title, Rows rows, std::string_view alignment, size_t top, size_t total) {
  if (rows.size() < 2) return;
  rows.resize(std::min(rows.size(), top + 1));
  print("\n" + bold(title));
  print_table(rows, alignment);
  if (total > top) print(text("  and {} more", grouped(total - top)));
}

void print_census(const Audit& audit, size_t top) {
  Rows rows = {{"generator", "files", "two-sided", "blended", "masked", "emissive strength"}};
  const auto add = [&](std::string name, const Census& census) {
    rows.push_back({std::move(name), grouped(census.files)});
    for (const uint64_t files : census.field_files) rows.back().push_back(grouped(files));
  };
  if (audit.generators.size() > 1) add("all", audit.total);
  for (const Census& census : audit.generators) add(generator_name(census.generator), census);
  print_section("Files with such materials", rows, "lrrrrr", top + 1, rows.size() - 1);
  const std::vector<std::string> findings = uniform_findings(audit);
  if (!findings.empty()) print("\n" + bold("One value throughout: a tool wrote that, and nobody chose it"));
  for (size_t i = 0; i < std::min(findings.size(), top); ++i) print("  " + printable(findings[i]));
  rows = {{"extension", "files"}};
  for (const auto& [name, files] : audit.total.extension_files) rows.push_back({name, grouped(files)});
  print_section("Extensions", rows, "lr", rows.size(), 0);
}

void print_files(const Audit& audit, size_t top) {
  Rows rows = {{"file", "draws", "by material", "reachable", "triangles", "texture memory"}};
  for (size_t i = 0; i < std::min(audit.files.size(), top); ++i) {
    const FileAudit& file = audit.files[i];
    rows.push_back({file.file, grouped(file.draws), grouped(file.draws_by_material),
                    file.deep ? grouped(file.deep->reachable_draws) : "?", grouped(file.triangles),
                    file.texture_bytes ? byte_size(*file.texture_bytes) : "?"});
  }
  print_section("Most draws", rows, "lrrrrr", top, audit.files.size());
  if (!audit.files.empty() && !audit.files.front().deep) print("  --deep fills in each ?");
}

void print_deep(const Audit& audit, size_t top) {
  const std::vector<DeepFile> files = most_open(audit);
  Report total;
  Rows repeats = {{"file", "such as", "copies", "break-even"}};
  Rows inside_out = {{"file", "object"}};
  Rows blending = {{"file", "material"}};
  Rows duplicates = {{"file", "object", "the same as"}};
  Rows fights = {{"file", "object", "against"}};
  uint64_t duplicate_count = 0;
  uint64_t fight_count = 0;
  for (const auto& [file, deep] : files) {
    optimizer::add_report(total, {.reasons = deep->reasons});
    for (const RepeatGroup& group : deep->repeats)
      repeats.push_back({*file, group.example, grouped(group.copies), grouped(group.break_even)});
    for (const std::string& name : deep->inside_out) inside_out.push_back({*file, name});
    for (const std::string& name : deep->needless_blending) blending.push_back({*file, name});
    for (const auto& [first, second] : deep->duplicates) duplicates.push_back({*file, second, first});
    for (const auto& [first, second] : deep->z_fighting)
      fights.push_back({*file, first, first == second ? "itself" : second});
    duplicate_count += deep->duplicate_count;
    fight_count += deep->z_fighting_count;
  }
  print_reasons("What optimize would leave", total.reasons);
  print_section("Repeats, and the copies from which instancing pays", repeats, "llrr", top, repeats.size() - 1);
  Rows open = {{"file", "openness", "border edges"}};
  for (const auto& [file, deep] : files) {
    if (deep->border_edges > 0) open.push_back({*file, text("{:.3f}", deep->openness()), grouped(deep->border_edges)});
  }
  print_section("Most open", open, "lrr", top, open.size() - 1);
  print_section("Inside out", inside_out, "ll", top, inside_out.size() - 1);
  print_section("Blended, though nothing can be seen through it", blending, "ll", top, blending.size() - 1);
  print_section("There twice", duplicates, "lll", top, duplicate_count);
  print_section("Faces that fight for depth", fights, "lll", top, fight_count);
}

}  // namespace

std::string generator_name(const std::string& generator) { return generator.empty() ? "(unnamed)" : generator; }

std::vector<DeepFile> most_open(const Audit& audit) {
  std::vector<DeepFile> files;
  for (const FileAudit& file : audit.files) {
    if (file.deep) files.emplace_back(&file.file, &*file.deep);
  }
  std::ranges::stable_sort(files, std::greater(), [](const DeepFile& file) { return file.second->openness(); });
  return files;
}

std::vector<std::string> uniform_findings(const Audit& audit) {
  std::vector<std::string> findings;
  findings.reserve(audit.total.uniform.size());
  for (const auto& [setting, value] : audit.total.uniform) {
    findings.push_back(text("{} is {} in all {}", setting, value, counted(audit.total.materials, "material")));
  }
  for (const Census& census : audit.generators) {
    for (const auto& entry : census.uniform) {
      if (std::ranges::count(audit.total.uniform, entry) > 0) continue;
      findings.push_back(text("{} is {} in all {} from {}", entry.first, entry.second,
                              counted(census.materials, "material"), generator_name(census.generator)));
    }
  }
  return findings;
}

void print_audit(const Audit& audit, size_t top) {
  print(bold(text("{}: {}, {}, {}", counted(audit.total.files, "file"), counted(audit.total.draws, "draw"),
                  counted(audit.total.materials, "material"), counted(audit.total.triangles, "triangle"))));
  print_census(audit, top);
  print_files(audit, top);
  print_deep(audit, top);
}

}  // namespace muster::cli
