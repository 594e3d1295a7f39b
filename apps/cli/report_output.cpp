#include "report_output.hpp"

#include "base/error.hpp"
#include "console.hpp"
#include "optimizer/report_sum.hpp"

namespace muster::cli {

void print_reasons(std::string_view title, const std::vector<DrawReason>& reasons) {
  if (reasons.empty()) return;
  print("\n" + bold(title));
  for (const DrawReason& reason : reasons) {
    std::string line = text("  {}: {}", counted(reason.draws, "draw"), reason.cause);
    if (!reason.remedy.empty()) line += "; " + reason.remedy;
    print(line);
    std::string examples;
    for (const std::string& name : reason.examples) examples += (examples.empty() ? "" : ", ") + printable(name);
    if (!examples.empty() && reason.id != "first") print("      such as " + examples);
    if (reason.for_sale > 0)
      print(text("      optimize --max-draws could save up to {}, for about {} more", grouped(reason.for_sale),
                 byte_size(reason.price_bytes)));
  }
}

void print_report(const Report& report, double milliseconds) {
  std::vector<std::vector<std::string>> rows = {{"", "before", "after"}};
  for (const auto& [name, field] : optimizer::kCounts) {
    const auto format = name.ends_with("ytes") ? byte_size : grouped;
    const std::string_view label = field == &Counts::download_bytes ? "download, about"
                                   : field == &Counts::gpu_bytes    ? "GPU memory"
                                                                    : name;
    rows.push_back({std::string(label), format(report.before.*field), format(report.after.*field)});
  }
  print_table(rows, "lrr");
  print(text("\n  Of {}: {} merged, {} instanced, {} left on their nodes.", counted(report.before.draws, "draw"),
             grouped(report.merged), grouped(report.instanced), grouped(report.left)));
  if (report.files > 1)
    print(text("  {}{}.", counted(report.files, "file"),
               report.resumed > 0 ? ", " + grouped(report.resumed) + " done by an earlier run" : ""));
  if (!report.allowed.empty())
    print(text("  {}: {}.", report.files > 1 ? "Bounds, such as" : "Bounds", report.allowed));
  for (const Copied& copied : report.copied)
    print(text("  {} copied byte for byte: {}.", counted(copied.files, "file"), copied.reason));
  print_reasons("Why these draws remain", report.reasons);
  if (report.after.bytes > report.before.bytes && !report.growth.empty()) {
    print("\n" + bold("Why it grew"));
    for (const Growth& growth : report.growth) print(text("  {}: {}", byte_size(growth.bytes), growth.cause));
  }
  if (const PropertyJoin& join = report.properties; join.rows > 0) {
    print("\n" + bold("Properties"));
    print(text("  {} of {} found no object, and {} no row", grouped(join.unmatched_rows()), counted(join.rows, "row"),
               counted(join.unmatched_objects, "object")));
    if (join.matched_rows.empty())
      print("  pass --properties-key with the column that holds the objects' names, or one of their extras");
  }
  if (!report.new_requirements.empty() || !report.notes.empty() || report.rigid_to_skin_saves > 0)
    print("\n" + bold("Notes"));
  if (report.rigid_to_skin_saves > 0)
    print(text("  leaving out --no-rigid-to-skin would save up to {}", counted(report.rigid_to_skin_saves, "draw")));
  for (const NewRequirement& need : report.new_requirements) {
    print(text("  viewers now need {}{}", need.extension,
               need.avoid_with.empty() ? "" : "; avoid that with " + need.avoid_with));
  }
  for (const std::string& note : report.notes) print("  " + printable(note));

  std::string passes;
  for (const PassTime& time : report.passes) {
    passes += text("{}{} {:.0f}", passes.empty() ? "" : ", ", time.pass, time.milliseconds);
  }
  print(text("\n{:.0f} ms{}: {}", milliseconds, report.files > 1 ? "; over all threads" : "", passes));
}

}  // namespace muster::cli
