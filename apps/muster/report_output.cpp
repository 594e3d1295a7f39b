#include "report_output.hpp"

#include <cmath>

#include "base/error.hpp"
#include "console.hpp"

namespace muster::cli {
namespace {

constexpr std::array<std::pair<std::string_view, uint64_t Counts::*>, 6> kCounts = {{{"draws", &Counts::draws},
                                                                                     {"materials", &Counts::materials},
                                                                                     {"textures", &Counts::textures},
                                                                                     {"texels", &Counts::texels},
                                                                                     {"triangles", &Counts::triangles},
                                                                                     {"bytes", &Counts::bytes}}};

Json to_json(const Counts& counts) {
  Json json;
  for (const auto& [name, field] : kCounts) json.edit(name) = counts.*field;
  return json;
}

void print_reasons(const std::vector<DrawReason>& reasons) {
  if (reasons.empty()) return;
  print("\n" + bold("Why these draws remain"));
  for (const DrawReason& reason : reasons) {
    std::string line = text("  {}: {}", counted(reason.draws, "draw"), reason.cause);
    if (!reason.remedy.empty()) line += "; " + reason.remedy;
    print(line);
    std::string examples;
    for (const std::string& name : reason.examples) examples += (examples.empty() ? "" : ", ") + printable(name);
    if (!examples.empty() && reason.id != "first") print("      such as " + examples);
  }
}

}  // namespace

Json to_json(const Report& report) {
  Json json = Json::object({{"before", to_json(report.before)},
                            {"after", to_json(report.after)},
                            {"merged", report.merged},
                            {"instanced", report.instanced},
                            {"left", report.left},
                            {"reasons", Json::array()},
                            {"newRequirements", Json::array()},
                            {"notes", Json::array_of(report.notes)},
                            {"ms", Json::object()}});
  for (const DrawReason& reason : report.reasons) {
    json.edit("reasons").edit_items().push_back(Json::object({{"id", reason.id},
                                                              {"draws", reason.draws},
                                                              {"cause", reason.cause},
                                                              {"remedy", reason.remedy},
                                                              {"examples", Json::array_of(reason.examples)}}));
  }
  for (const NewRequirement& need : report.new_requirements) {
    json.edit("newRequirements")
        .edit_items()
        .push_back(Json::object({{"extension", need.extension}, {"avoidWith", need.avoid_with}}));
  }
  for (const PassTime& time : report.passes)
    json.edit("ms").edit(time.pass) = std::round(100 * time.milliseconds) / 100;
  return json;
}

void print_report(const Report& report) {
  std::vector<std::vector<std::string>> rows = {{"", "before", "after"}};
  for (const auto& [name, field] : kCounts) {
    const auto format = name == "bytes" ? byte_size : grouped;
    rows.push_back({std::string(name), format(report.before.*field), format(report.after.*field)});
  }
  print_table(rows, "lrr");
  print(text("\n  Of {}: {} merged, {} instanced, {} left on their nodes.", counted(report.before.draws, "draw"),
             grouped(report.merged), grouped(report.instanced), grouped(report.left)));
  print_reasons(report.reasons);
  if (!report.new_requirements.empty() || !report.notes.empty()) print("\n" + bold("Notes"));
  for (const NewRequirement& need : report.new_requirements) {
    print(text("  viewers now need {}{}", need.extension,
               need.avoid_with.empty() ? "" : "; avoid that with " + need.avoid_with));
  }
  for (const std::string& note : report.notes) print("  " + printable(note));
  double total = 0;
  std::string passes;
  for (const PassTime& time : report.passes) {
    total += time.milliseconds;
    passes += text("{}{} {:.0f}", passes.empty() ? "" : ", ", time.pass, time.milliseconds);
  }
  print(text("\n{:.0f} ms: {}", total, passes));
}

}  // namespace muster::cli
