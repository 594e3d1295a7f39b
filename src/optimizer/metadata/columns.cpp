#include "optimizer/metadata/columns.hpp"

#include <algorithm>
#include <deque>

#include "base/error.hpp"
#include "gltf/extensions.hpp"
#include "gltf/metadata.hpp"

namespace muster::optimizer {
namespace {

bool is_id_character(char c) {
  return c == '_' || (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

bool is_scalar(const Json& value) { return value.is_string() || value.is_number() || value.is_bool(); }

bool fits_a_double(const Json& value) {
  return value.is_integer() ? std::abs(value.number()) < 0x1p53 : Json(value.number()) == value;
}

Bytes bits_of(size_t rows, const Values& values, bool (*is_set)(const Json&)) {
  std::vector<uint8_t> bits((rows + 7) / 8);
  for (const auto& [row, value] : values) bits[row / 8] |= static_cast<uint8_t>(is_set(*value) ? 1U << row % 8 : 0);
  return Bytes::from(std::move(bits));
}

template <class T>
Bytes numbers_of(size_t rows, const Values& values, T absent) {
  std::vector<T> numbers(rows, absent);
  for (const auto& [row, value] : values) {
    if constexpr (std::is_integral_v<T>) {
      numbers[row] = static_cast<T>(value->integer());
    } else {
      numbers[row] = value->number();
    }
  }
  return Bytes::from(std::move(numbers));
}

Json scalar_definition(std::string_view component, Json no_data) {
  Json definition = Json::object({{"type", "SCALAR"}, {"componentType", component}});
  if (!no_data.is_null()) definition.edit("noData") = std::move(no_data);
  return definition;
}

}  // namespace

bool is_property_id(std::string_view key) {
  return !key.empty() && std::ranges::all_of(key, is_id_character) && (key.front() < '0' || key.front() > '9');
}

std::string TableWriter::claim_id(std::string_view wanted) {
  std::string base(wanted);
  std::ranges::replace_if(base, std::not_fn(is_id_character), '_');
  if (!is_property_id(base)) base.insert(0, "_");
  if (ids_.add(hash_of(base)).is_new) return base;
  for (size_t suffix = ids_.size();; ++suffix) {
    if (std::string id = text("{}_{}", base, suffix); ids_.add(hash_of(id)).is_new) return id;
  }
}

Json& TableWriter::add_column(const std::string& id, const std::string& name, std::string_view description,
                              Json definition, Bytes data) {
  if (name != id) definition.edit("name") = name;
  if (!description.empty()) definition.edit("description") = description;
  definitions_.emplace_back(id, std::move(definition));
  return columns_.emplace_back(id, Json::object({{"values", append(document_.views, gltf::View{std::move(data)})}}))
      .second;
}

void TableWriter::add_strings(const std::string& id, const std::string& name,
                              const std::vector<std::pair<Id, std::string_view>>& values,
                              std::string_view description) {
  Json definition = Json::object({{"type", "STRING"}});
  std::string absent;
  if (values.size() < rows_) {
    for (size_t tries = 1; std::ranges::any_of(values, [&](const auto& entry) { return entry.second == absent; });
         ++tries) {
      absent = tries == 1 ? "(absent)" : text("(absent {:x})", hash_of(tries, values.size()));
    }
    definition.edit("noData") = absent;
  }
  std::string characters;
  std::vector<uint32_t> offsets = {0};
  offsets.reserve(rows_ + 1);
  for (size_t row = 0, next = 0; row < rows_; ++row) {
    characters += next < values.size() && values[next].first == row ? values[next++].second : absent;
    if (characters.size() > UINT32_MAX) throw Error(text("the column \"{}\" is over 4 GiB", name), "pass --no-ids");
    offsets.push_back(static_cast<uint32_t>(characters.size()));
  }
  Json& column = add_column(id, name, description, std::move(definition), Bytes::from(std::move(characters)));
  column.edit("stringOffsets") = append(document_.views, gltf::View{Bytes::from(std::move(offsets))});
}

void TableWriter::add_integers(const std::string& id, const std::vector<int32_t>& values, int32_t absent,
                               std::string_view description) {
  add_column(id, id, description, scalar_definition("INT32", absent), Bytes::from(values));
}

void TableWriter::add_booleans(const std::string& id, const std::string& name, const Values& values) {
  const Json definition = Json::object({{"type", "BOOLEAN"}});
  add_column(id, name, {}, definition, bits_of(rows_, values, [](const Json& value) { return value.boolean(); }));
  if (values.size() == rows_) return;
  const std::string companion = claim_id("muster_has_" + id);
  add_column(companion, companion, text("{}{}", gltf::kPresenceColumn, id), definition,
             bits_of(rows_, values, [](const Json&) { return true; }));
}

Values TableWriter::add_numbers(const std::string& id, const std::string& name, const Values& values) {
  const auto all = [&](const auto& test) {
    return std::ranges::all_of(values, [&](const auto& entry) { return test(*entry.second); });
  };
  const auto add_as = [&]<class T>(std::string_view component, T absent) {
    add_column(id, name, {}, scalar_definition(component, values.size() < rows_ ? Json(absent) : Json()),
               numbers_of(rows_, values, absent));
  };
  constexpr double kNoNumber = std::numeric_limits<double>::lowest();
  Values inexact;
  if (all([](const Json& value) { return value.is_integer() && std::abs(value.number()) <= INT32_MAX; })) {
    add_as("INT32", int32_t{INT32_MIN});
  } else if (all([](const Json& value) { return value.is_integer() && value.integer() != INT64_MIN; }) &&
             !all(fits_a_double)) {
    add_as("INT64", int64_t{INT64_MIN});
  } else {
    add_as("FLOAT64", kNoNumber);
    std::ranges::copy_if(values, std::back_inserter(inexact), [](const auto& entry) {
      return !fits_a_double(*entry.second) || entry.second->number() == kNoNumber;
    });
  }
  return inexact;
}

// CesiumJS evaluates a style on every row, and stops drawing if it compares an absent value. So where only the rows of
// groups lack one, they get a default.
void TableWriter::add_default(const Values& values, Json value) {
  Json& definition = definitions_.back().second;
  if (definition.has("noData") && values.size() >= objects_ && values[objects_ - 1].first == objects_ - 1)
    definition.edit("default") = std::move(value);
}

Values TableWriter::add(const std::string& id, const std::string& name, const Values& values) {
  Values scalars;
  Values rest;
  std::ranges::partition_copy(values, std::back_inserter(scalars), std::back_inserter(rest),
                              [](const auto& entry) { return is_scalar(*entry.second); });
  const auto all = [&](bool (Json::*test)() const) {
    return !scalars.empty() && std::ranges::all_of(scalars, [&](const auto& entry) { return (entry.second->*test)(); });
  };
  if (all(&Json::is_bool)) {
    add_booleans(id, name, scalars);
  } else if (all(&Json::is_number)) {
    extend(rest, add_numbers(id, name, scalars));
    add_default(scalars, 0);
  } else {
    const bool is_json = scalars.empty() && !values.empty();
    std::deque<std::string> texts;
    std::vector<std::pair<Id, std::string_view>> strings;
    strings.reserve(values.size());
    for (const auto& [row, value] : is_json ? values : scalars) {
      strings.emplace_back(row, value->is_string() ? value->string() : texts.emplace_back(value->dump()));
      if (!is_json && !value->is_string()) rest.emplace_back(row, value);
    }
    if (is_json) rest.clear();
    add_strings(id, name, strings, is_json ? "JSON" : "");
    add_default(scalars, "");
  }
  return rest;
}

Id TableWriter::finish(std::string class_name) {
  Json& metadata = gltf::edit_extension(document_.root, gltf::kMetadata);
  if (metadata.has("schemaUri")) {
    throw Error("the metadata schema is remote, so no object table can be added to it",
                "embed the schema, or pass --no-ids")
        .inside("extensions.EXT_structural_metadata.schemaUri");
  }
  Json& schema = metadata.edit("schema");
  if (!schema.has("id")) schema.edit("id") = "muster";
  while (schema["classes"].has(class_name)) class_name += '_';
  schema.edit("classes").edit(class_name) =
      Json::object({{"description", "muster object table, format 1"}, {"properties", std::move(definitions_)}});
  return append(
      metadata.edit("propertyTables").edit_items(),
      Json::object(
          {{"name", "objects"}, {"class", class_name}, {"count", rows_}, {"properties", std::move(columns_)}}));
}

}  // namespace muster::optimizer
