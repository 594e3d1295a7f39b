#include "optimizer/metadata/properties.hpp"

#include <fmt/ranges.h>
#include <iconv.h>
#include <simdutf.h>
#include <set>

#include "base/error.hpp"
#include "base/file.hpp"
#include "gltf/container.hpp"
#include "optimizer/metadata/csv.hpp"
#include "scene/survey.hpp"

namespace muster::optimizer {
namespace {

bool has_one_name(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b, [](unsigned char x, unsigned char y) { return std::tolower(x) == std::tolower(y); });
}

/// Spreadsheets on Windows also save UTF-16, and its own code page.
std::string to_utf8(const Bytes& bytes) {
  const std::string_view source = as_text(bytes.span());
  const bool is_wide = source.starts_with("\xff\xfe") || source.starts_with("\xfe\xff");
  const std::unique_ptr<void, int (*)(iconv_t)> converter(
      iconv_open("UTF-8", is_wide                                                ? "UTF-16"
                          : simdutf::validate_utf8(source.data(), source.size()) ? "UTF-8"
                                                                                 : "CP1252"),
      iconv_close);
  std::string out(3 * source.size(), '\0');
  std::array places = {const_cast<char*>(source.data()), out.data()};
  std::array sizes = {source.size(), out.size()};
  if (iconv(converter.get(), &places[0], &sizes[0], &places[1], &sizes[1]) == SIZE_MAX || source.starts_with("PK\3\4"))
    throw Error("it is not text", "save the table as CSV in UTF-8");
  out.resize(out.size() - sizes[1]);
  return out.starts_with("\xef\xbb\xbf") ? out.substr(3) : out;
}

std::string text_of(const Json& key) {
  return key.is_string() ? std::string(key.string()) : key.is_null() ? "" : key.dump();
}

const Json& extra_of(const gltf::Document& document, const gltf::Node& node, std::string_view key) {
  const Json& own = node.rest["extras"][key];
  return !own.is_null() || node.mesh == kNone ? own : document.meshes[node.mesh].rest["extras"][key];
}

/// By node: its extra `key`, or with none its name by the object table's rule; or else that of its parent.
std::vector<std::string> keys_of_nodes(const gltf::Document& document, const scene::Survey& survey,
                                       std::string_view key) {
  std::vector<std::string> keys(document.nodes.size());
  for (const Id id : survey.order) {
    const gltf::Node& node = document.nodes[id];
    const bool takes_name = key.empty() && !node.name.empty() && !node.rest["extras"].has("name");
    keys[id] = takes_name ? node.name : text_of(extra_of(document, node, key.empty() ? "name" : key));
    if (keys[id].empty() && survey.nodes[id].parent != kNone) keys[id] = keys[survey.nodes[id].parent];
  }
  return keys;
}

}  // namespace

PropertyFile::PropertyFile(const Options& options) : is_key_chosen_(!options.properties_key.empty()) {
  if (options.properties.empty()) return;
  const auto choose_key = [&](std::span<const std::string> names) {
    const auto found = std::ranges::find_if(names, [&](const std::string& name) {
      return has_one_name(name, is_key_chosen_ ? options.properties_key : "name");
    });
    const auto first = std::ranges::find_if_not(names, &std::string::empty);
    if (found == names.end() && (is_key_chosen_ || first == names.end()))
      throw Error(text("it has no column \"{}\"", options.properties_key),
                  text("pass --properties-key with one of: {}", fmt::join(names, ", ")));
    return key_ = found != names.end() ? *found : *first;
  };
  in_file(options.properties.string(), [&] {
    const std::string source = to_utf8(read_file(options.properties));
    gltf::refuse_failed_download(source, "the table");
    hash_ = hash_of(source, options.properties_key);
    const bool is_json = extension_of(options.properties) == ".json";
    const Json table = is_json ? Json::parse(source) : Json(read_csv(source, choose_key));
    if (table.is_object()) key_ = options.properties_key;
    for (const auto& [name, record] : table.members()) add(name, record);
    if (is_json && !table.items().empty()) {
      std::vector<std::string> names;
      for (const Json::Member& member : table.at(0).members()) names.push_back(member.first);
      choose_key(names);
    }
    for (size_t i = 0; i < table.items().size(); ++i) add(table.at(i)[key_], table.at(i));
    if (rows_.empty()) throw Error("the table has no rows");
  });
}

void PropertyFile::add(const Json& key, Json record) {
  if (!record.is_object())
    throw Error("a row is not an object", "give an array of objects, or an object of them by name");
  record.take(key_);
  std::erase_if(record.edit_members(), [](const Json::Member& member) { return member.second.is_null(); });
  const std::string name = text_of(key);
  // A row with no key is one that finds no partner.
  const auto [number, is_new] = keys_.add(name.empty() ? hash_of(rows_.size(), true) : hash_of(name));
  if (is_new)
    rows_.push_back(std::move(record));
  else if (rows_[number].hash() != record.hash())
    throw Error(text("two different rows are for \"{}\"", name),
                "remove one, or pass --properties-key with a column that tells objects apart");
}

bool PropertyFile::join(gltf::Document& document, Report& report) const {
  if (rows_.empty()) return false;
  const scene::Survey survey = scene::survey(document);
  const auto has_key = [&](const gltf::Node& node) { return !extra_of(document, node, key_).is_null(); };
  // Exporters often name a node by its GUID.
  const std::vector<std::string> keys =
      keys_of_nodes(document, survey, is_key_chosen_ && std::ranges::any_of(document.nodes, has_key) ? key_ : "");
  const auto row_of = [&](Id node) { return keys[node].empty() ? kNone : keys_.find(hash_of(keys[node])); };
  const Ids partners = ids_where(survey.order, [&](Id node) {
    return row_of(node) != kNone &&
           (document.nodes[node].rest["extras"].is_object() || !document.nodes[node].rest.has("extras"));
  });

  // What the model has is never replaced, and `name` would replace its name.
  std::set<std::string> clashes;
  for (const Id node : partners) {
    for (const auto& [name, value] : rows_[row_of(node)].members()) {
      const Json& own = extra_of(document, document.nodes[node], name);
      if (name == "name" || (!own.is_null() && own.hash() != value.hash())) clashes.insert(name);
    }
  }
  for (const std::string& name : clashes)
    report.notes.push_back(
        text("the objects have another \"{0}\" than the table, whose column is now \"table_{0}\"", name));
  std::vector<bool> is_served(document.nodes.size());
  std::set<uint32_t> matched;
  for (const Id node : partners) {
    is_served[node] = true;
    matched.insert(row_of(node));
    for (const auto& [name, value] : rows_[row_of(node)].members()) {
      Json& extra = document.nodes[node].rest.edit("extras").edit(clashes.contains(name) ? "table_" + name : name);
      if (extra.is_null()) extra = value;
    }
  }
  PropertyJoin& join = report.properties = {rows_.size(), {matched.begin(), matched.end()}};
  for (const Id node : survey.order) {
    if (survey.nodes[node].parent != kNone && is_served[survey.nodes[node].parent]) is_served[node] = true;
    join.unmatched_objects += document.nodes[node].mesh != kNone && !is_served[node] ? 1 : 0;
  }
  return !partners.empty();
}

}  // namespace muster::optimizer
