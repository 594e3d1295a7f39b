#include "gltf/metadata.hpp"

#include <charconv>

#include "base/error.hpp"
#include "gltf/extensions.hpp"

namespace muster::gltf {
namespace {

/// The bytes in a type such as "UINT16" or "FLOAT64".
size_t size_of_type(std::string_view type) {
  size_t bits = 0;
  const size_t digits = std::min(type.find_first_of("0123456789"), type.size());
  std::from_chars(type.data() + digits, type.data() + type.size(), bits);
  if (bits != 8 && bits != 16 && bits != 32 && bits != 64) fail("\"{}\" is not a component type", type);
  return bits / 8;
}

class Column {
 public:
  Column(const Document& document, const Json& definition, const Json& column)
      : document_(document), definition_(definition), column_(column) {}

  Json read(size_t row) const {
    const std::string_view type = definition_["type"].string();
    if (!definition_["array"].boolean())
      return type == "SCALAR" || type == "STRING" || type == "BOOLEAN" ? element(row) : digest(row, row + 1);
    const size_t count = definition_["count"].id(0);
    return count > 0 ? digest(row * count, (row + 1) * count) : digest(offset("array", row), offset("array", row + 1));
  }

 private:
  ByteSpan bytes(const std::string& key, size_t begin, size_t end) const {
    const Id view = column_[key].id();
    if (view == kNone || begin > end || end > document_.views[view].bytes.size())
      throw Error("a row is past the end of its data").inside(key);
    return document_.views[view].bytes.span().subspan(begin, end - begin);
  }

  uint64_t whole(const std::string& key, size_t index, size_t size) const {
    uint64_t value = 0;
    std::memcpy(&value, bytes(key, index * size, (index + 1) * size).data(), size);
    return value;
  }

  size_t offset(const std::string& kind, size_t index) const {
    return whole(kind + "Offsets", index, size_of_type(column_[kind + "OffsetType"].string("UINT32")));
  }

  Json element(size_t index) const {
    const std::string_view type = definition_["type"].string();
    if (type == "STRING") return as_text(bytes("values", offset("string", index), offset("string", index + 1)));
    if (type == "BOOLEAN") return (whole("values", index / 8, 1) >> index % 8 & 1) != 0;
    const Json& schema = extension(document_.root, kMetadata)["schema"];
    const std::string_view component =
        type == "ENUM" ? schema["enums"][definition_["enumType"].string()]["valueType"].string("UINT16")
                       : definition_["componentType"].string();
    const size_t size = size_of_type(component);
    const uint64_t raw = whole("values", index, size);
    if (component.starts_with("FLOAT"))
      return size == 8 ? std::bit_cast<double>(raw) : std::bit_cast<float>(static_cast<uint32_t>(raw));
    const size_t unused = 64 - 8 * size;
    return component.starts_with("UINT") ? Json(raw) : Json(static_cast<int64_t>(raw << unused) >> unused);
  }

  Json digest(size_t begin, size_t end) const {
    const std::string_view type = definition_["type"].string();
    const size_t side = type.size() == 4 && type != "ENUM" ? static_cast<size_t>(type.back() - '0') : 1;
    const size_t width = type.starts_with("MAT") ? side * side : side;
    Hash hash = 0;
    for (size_t i = begin * width; i < end * width; ++i) hash = mix(hash, element(i).hash());
    return text("{} data {:016x}", type, hash);
  }

  const Document& document_;
  const Json& definition_;
  const Json& column_;
};

template <class Visit>
void for_each_column(const Document& document, Id table_id, size_t row, const Visit& visit) {
  const Json& metadata = extension(document.root, kMetadata);
  const Json& table = metadata["propertyTables"].at(table_id);
  within("extensions.EXT_structural_metadata.propertyTables", table_id, [&] {
    if (row >= table["count"].id(0)) return;
    const Json& definitions = metadata["schema"]["classes"][table["class"].string()]["properties"];
    size_t position = 0;
    for (const auto& [id, column] : table["properties"].members()) {
      // Columns are nearly always in the order of their definitions, which spares a search.
      const bool in_order = position < definitions.members().size() && definitions.members()[position].first == id;
      const Json& definition = in_order ? definitions.members()[position].second : definitions[id];
      ++position;
      if (!definition.is_object()) continue;
      visit(definition["name"].string(id), definition, [&] {
        const Json value = within(id, [&] { return Column(document, definition, column).read(row); });
        return value.hash() == definition["noData"].hash() ? Json() : value;
      });
    }
  });
}

}  // namespace

Json read_row(const Document& document, Id table, size_t row) {
  Json::Object values;
  bool has_last = false;
  for_each_column(document, table, row, [&](std::string_view name, const Json& definition, const auto& read) {
    Json value = read();
    // The object table marks a boolean as absent in the column after it.
    if (definition["description"].is_string() && definition["description"].string().starts_with(kPresenceColumn)) {
      if (std::exchange(has_last, false) && value == Json(false)) values.pop_back();
    } else if (has_last = !value.is_null(); has_last) {
      values.emplace_back(name, std::move(value));
    }
  });
  return values;
}

Json read_cell(const Document& document, Id table, size_t row, std::string_view property) {
  Json value;
  for_each_column(document, table, row, [&](std::string_view name, const Json&, const auto& read) {
    if (name == property) value = read();
  });
  return value;
}

}  // namespace muster::gltf
