// An audit as JSON and as CSV.

#include <algorithm>

#include "audit_output.hpp"
#include "base/error.hpp"
#include "base/parallel.hpp"
#include "optimizer/report_sum.hpp"

namespace muster::cli {
namespace {

constexpr size_t kMostOpenListed = 100;

Json to_json(const Census& census) {
  Json json = Json::object({{"files", census.files},
                            {"materials", census.materials},
                            {"draws", census.draws},
                            {"triangles", census.triangles},
                            {"extensions", Json::object()},
                            {"uniform", Json::object()}});
  for (size_t i = 0; i < kAuditFields.size(); ++i) {
    json.edit("fields").edit(kAuditFields[i]) =
        Json::object({{"files", census.field_files[i]}, {"materials", census.field_materials[i]}});
  }
  for (const auto& [name, files] : census.extension_files) json.edit("extensions").edit(name) = files;
  for (const auto& [setting, value] : census.uniform) json.edit("uniform").edit(setting) = value;
  return json;
}

Json to_json(const DeepAudit& deep) {
  const auto repeat = [](const RepeatGroup& group) {
    return Json::object({{"example", group.example}, {"copies", group.copies}, {"breakEven", group.break_even}});
  };
  const auto pair = [](const ObjectPair& names) { return Json::array_of(names); };
  return Json::object(
      {{"reachableDraws", deep.reachable_draws},
       {"reasons", Json::map(deep.reasons, [](const DrawReason& reason) { return optimizer::to_json(reason); })},
       {"repeats", Json::map(deep.repeats, repeat)},
       {"openness", deep.openness()},
       {"borderEdges", deep.border_edges},
       {"insideOut", Json::array_of(deep.inside_out)},
       {"needlessBlending", Json::array_of(deep.needless_blending)},
       {"duplicateCount", deep.duplicate_count},
       {"duplicates", Json::map(deep.duplicates, pair)},
       {"zFightingCount", deep.z_fighting_count},
       {"zFighting", Json::map(deep.z_fighting, pair)}});
}

/// Straight to text, as a library has tens of thousands.
void write_row(const FileAudit& file, std::string& out) {
  out += "{\"file\":";
  write_json_string(out, file.file);
  out += ",\"generator\":";
  write_json_string(out, file.generator);
  const auto member = [&](std::string_view key, const Json& value) {
    out.append(",\"").append(key).append("\":");
    value.write(out);
  };
  member("draws", file.draws);
  member("drawsByMaterial", file.draws_by_material);
  member("triangles", file.triangles);
  member("materials", file.materials);
  member("bytes", file.bytes);
  member("textureBytes", file.texture_bytes ? Json(*file.texture_bytes) : Json());
  const Json deep = file.deep ? to_json(*file.deep) : Json();
  for (const auto& [key, value] : deep.members()) member(key, value);
  out += '}';
}

void add_deep_lists(const Audit& audit, Json& json) {
  for (const char* list : {"mostOpen", "insideOut", "needlessBlending"}) json.edit(list) = Json::array();
  for (const auto& [file, found] : most_open(audit)) {
    const DeepAudit& deep = *found;
    Json::Array& open = json.edit("mostOpen").edit_items();
    if (open.size() < kMostOpenListed)
      open.push_back(
          Json::object({{"file", *file}, {"openness", deep.openness()}, {"borderEdges", deep.border_edges}}));
    if (!deep.inside_out.empty())
      json.edit("insideOut")
          .edit_items()
          .push_back(Json::object({{"file", *file}, {"objects", Json::array_of(deep.inside_out)}}));
    if (deep.needless_blending.empty()) continue;
    json.edit("needlessBlending")
        .edit_items()
        .push_back(Json::object({{"file", *file}, {"materials", Json::array_of(deep.needless_blending)}}));
  }
}

/// A spreadsheet runs a cell that starts like a formula, quoted or not; an apostrophe keeps it text.
std::string csv_text(std::string_view value) {
  const size_t first = value.find_first_not_of(' ');
  const bool is_formula =
      first != std::string_view::npos && std::string_view("=+-@\t\r\n").find(value[first]) != std::string_view::npos;
  std::string cell = is_formula ? "\"'" : "\"";
  for (const char c : value) cell.append(c == '"' ? 2 : 1, c);
  return cell + '"';
}

std::string joined(const std::vector<std::string>& names) {
  std::string all;
  for (const std::string& name : names) all += (all.empty() ? "" : " | ") + name;
  return all;
}

}  // namespace

std::string audit_json(const Audit& audit, const std::vector<OverBudget>& over) {
  Json json = to_json(audit.total);
  json.edit("generators") = Json::map(audit.generators, [](const Census& census) {
    Json entry = to_json(census);
    entry.edit("generator") = census.generator;
    return entry;
  });
  json.edit("unreadable") = Json::map(audit.unreadable, [](const Error& error) { return optimizer::to_json(error); });
  json.edit("overBudget") = Json::map(over, [](const OverBudget& entry) {
    return Json::object(
        {{"file", entry.file}, {"budget", entry.budget}, {"value", entry.value}, {"limit", entry.limit}});
  });
  if (std::ranges::any_of(audit.files, [](const FileAudit& file) { return file.deep.has_value(); }))
    add_deep_lists(audit, json);
  std::string out = json.dump();
  out.reserve(out.size() + 256 * audit.files.size());
  out.back() = ',';
  out += "\"perFile\":[";
  constexpr size_t kRowsAtOnce = 512;
  std::vector<std::string> runs(audit.files.size() / kRowsAtOnce + 1);
  parallel_for(runs.size(), 1, [&](size_t run) {
    for (size_t i = run * kRowsAtOnce; i < std::min(audit.files.size(), (run + 1) * kRowsAtOnce); ++i) {
      if (i > 0) runs[run] += ',';
      write_row(audit.files[i], runs[run]);
    }
  });
  for (const std::string& run : runs) out += run;
  out += "]}";
  return out;
}

std::string audit_csv(const Audit& audit) {
  std::string out =
      "file,generator,draws,draws_by_material,triangles,materials,bytes,texture_bytes,two_sided,blended,masked,"
      "emissive_strength,"
      "extensions,reachable_draws,openness,inside_out,needless_blending,error\r\n";
  for (const FileAudit& file : audit.files) {
    out += text("{},{},{},{},{},{},{},{},{},{},{},{},{},", csv_text(file.file), csv_text(file.generator), file.draws,
                file.draws_by_material, file.triangles, file.materials, file.bytes,
                file.texture_bytes ? std::to_string(*file.texture_bytes) : "", file.fields[0], file.fields[1],
                file.fields[2], file.fields[3], csv_text(joined(file.extensions)));
    out += !file.deep ? ",,,,"
                      : text("{},{:.3f},{},{},", file.deep->reachable_draws, file.deep->openness(),
                             csv_text(joined(file.deep->inside_out)), csv_text(joined(file.deep->needless_blending)));
    out += "\r\n";
  }
  for (const Error& error : audit.unreadable)
    out += csv_text(error.file()) + std::string(17, ',') + csv_text(error.cause()) + "\r\n";
  return out;
}

}  // namespace muster::cli
