#include "optimizer/report_sum.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

namespace muster::optimizer {
namespace {

constexpr std::array<std::pair<std::string_view, uint64_t Report::*>, 7> kTotals = {
    {{"files", &Report::files},
     {"resumed", &Report::resumed},
     {"merged", &Report::merged},
     {"instanced", &Report::instanced},
     {"left", &Report::left},
     {"singleSided", &Report::single_sided},
     {"rigidToSkinSaves", &Report::rigid_to_skin_saves}}};

/// Adds each of `more` to the item of the same key, or to the end.
template <class T, class Key, class Join>
void join_by(std::vector<T>& items, const std::vector<T>& more, Key key, const Join& join) {
  for (const T& item : more) {
    const auto found = std::ranges::find(items, std::invoke(key, item), key);
    if (found == items.end()) {
      items.push_back(item);
    } else {
      join(*found, item);
    }
  }
}

template <class T, class Key>
void unite(std::vector<T>& items, const std::vector<T>& more, Key key) {
  join_by(items, more, key, [](const T&, const T&) {});
  std::ranges::sort(items, {}, key);
}

std::vector<std::string> strings_of(const Json& array) {
  std::vector<std::string> strings;
  for (const Json& item : array.items()) strings.emplace_back(item.string());
  return strings;
}

}  // namespace

void add_report(Report& total, const Report& part) {
  for (const auto& [name, field] : kCounts) {
    total.before.*field += part.before.*field;
    total.after.*field += part.after.*field;
  }
  for (const auto& [name, field] : kTotals) total.*field += part.*field;
  join_by(total.reasons, part.reasons, &DrawReason::id, [](DrawReason& sum, const DrawReason& more) {
    sum.draws += more.draws;
    sum.for_sale += more.for_sale;
    sum.price_bytes += more.price_bytes;
    unite(sum.examples, more.examples, std::identity());
    sum.examples.resize(std::min(sum.examples.size(), kExamples));
  });
  std::ranges::sort(total.reasons, [](const DrawReason& a, const DrawReason& b) {
    return std::tie(b.draws, a.id) < std::tie(a.draws, b.id);
  });
  join_by(total.copied, part.copied, &Copied::reason, [](Copied& sum, const Copied& more) { sum.files += more.files; });
  std::ranges::sort(total.copied, {}, &Copied::reason);
  join_by(total.passes, part.passes, &PassTime::pass,
          [](PassTime& sum, const PassTime& more) { sum.milliseconds += more.milliseconds; });
  unite(total.new_requirements, part.new_requirements, &NewRequirement::extension);
  join_by(total.patterns, part.patterns, &PatternUse::option, [](PatternUse& sum, const PatternUse& more) {
    sum.matches += more.matches;
    sum.near_miss = std::max(sum.near_miss, more.near_miss);
  });
  join_by(total.growth, part.growth, &Growth::cause, [](Growth& sum, const Growth& more) { sum.bytes += more.bytes; });
  std::ranges::sort(total.growth, [](const Growth& a, const Growth& b) {
    return std::tie(b.bytes, a.cause) < std::tie(a.bytes, b.cause);
  });
  std::vector<uint32_t> matched;
  std::ranges::set_union(total.properties.matched_rows, part.properties.matched_rows, std::back_inserter(matched));
  total.properties = {std::max(total.properties.rows, part.properties.rows), std::move(matched),
                      total.properties.unmatched_objects + part.properties.unmatched_objects};
  total.allowed = std::max(total.allowed, part.allowed);
  unite(total.notes, part.notes, std::identity());
  total.failures.insert(total.failures.end(), part.failures.begin(), part.failures.end());
  total.failed_checks += part.failed_checks;
}

Json to_json(const Error& error) {
  return Json::object(
      {{"file", error.file()}, {"place", error.place()}, {"cause", error.cause()}, {"remedy", error.remedy()}});
}

Json to_json(const DrawReason& reason) {
  return Json::object({{"id", reason.id},
                       {"draws", reason.draws},
                       {"cause", reason.cause},
                       {"remedy", reason.remedy},
                       {"forSale", reason.for_sale},
                       {"priceBytes", reason.price_bytes},
                       {"examples", Json::array_of(reason.examples)}});
}

Json to_json(const Report& report) {
  Json json;
  for (const auto& [name, field] : kCounts) {
    json.edit("before").edit(name) = report.before.*field;
    json.edit("after").edit(name) = report.after.*field;
  }
  for (const auto& [name, field] : kTotals) json.edit(name) = report.*field;
  json.edit("reasons") = Json::map(report.reasons, [](const DrawReason& reason) { return to_json(reason); });
  json.edit("newRequirements") = Json::map(report.new_requirements, [](const NewRequirement& need) {
    return Json::object({{"extension", need.extension}, {"avoidWith", need.avoid_with}});
  });
  if (const PropertyJoin& join = report.properties; join.rows > 0) {
    json.edit("properties") = Json::object({{"rows", join.rows},
                                            {"unmatchedRows", join.unmatched_rows()},
                                            {"unmatchedObjects", join.unmatched_objects},
                                            {"matchedRows", Json::array_of(join.matched_rows)}});
  }
  json.edit("allowed") = report.allowed;
  json.edit("notes") = Json::array_of(report.notes);
  json.edit("copied") = Json::map(report.copied, [](const Copied& copied) {
    return Json::object({{"reason", copied.reason}, {"files", copied.files}});
  });
  json.edit("patterns") = Json::map(report.patterns, [](const PatternUse& use) {
    return Json::object({{"option", use.option}, {"matches", use.matches}, {"nearMiss", use.near_miss}});
  });
  json.edit("growth") = Json::map(report.growth, [](const Growth& growth) {
    return Json::object({{"cause", growth.cause}, {"bytes", growth.bytes}});
  });
  json.edit("failures") = Json::map(report.failures, [](const Error& error) { return to_json(error); });
  json.edit("ms") = Json::object();
  for (const PassTime& time : report.passes)
    json.edit("ms").edit(time.pass) = std::round(100 * time.milliseconds) / 100;
  return json;
}

Report report_from_json(const Json& json) {
  const auto whole = [](const Json& number) { return static_cast<uint64_t>(number.integer()); };
  const auto words = [](const Json& string) { return std::string(string.string()); };
  Report report;
  for (const auto& [name, field] : kCounts) {
    report.before.*field = whole(json["before"][name]);
    report.after.*field = whole(json["after"][name]);
  }
  for (const auto& [name, field] : kTotals) report.*field = whole(json[name]);
  for (const Json& item : json["reasons"].items()) {
    report.reasons.push_back({words(item["id"]), words(item["cause"]), words(item["remedy"]), whole(item["draws"]),
                              strings_of(item["examples"]), whole(item["forSale"]), whole(item["priceBytes"])});
  }
  for (const Json& item : json["newRequirements"].items())
    report.new_requirements.push_back({words(item["extension"]), words(item["avoidWith"])});
  for (const Json& item : json["copied"].items())
    report.copied.push_back({words(item["reason"]), whole(item["files"])});
  for (const Json& item : json["patterns"].items())
    report.patterns.push_back({words(item["option"]), whole(item["matches"]), words(item["nearMiss"])});
  for (const Json& item : json["growth"].items()) report.growth.push_back({words(item["cause"]), whole(item["bytes"])});
  report.properties = {whole(json["properties"]["rows"]), {}, whole(json["properties"]["unmatchedObjects"])};
  for (const Json& row : json["properties"]["matchedRows"].items()) report.properties.matched_rows.push_back(row.id());
  report.allowed = words(json["allowed"]);
  report.notes = strings_of(json["notes"]);
  return report;
}

}  // namespace muster::optimizer
