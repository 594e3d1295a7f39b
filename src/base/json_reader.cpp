#include "base/json_reader.hpp"

#include "base/json_syntax.hpp"

namespace muster {
namespace {

constexpr int kMaxDepth = 512;

Json to_number(JsonValue value) {
  using simdjson::ondemand::number_type;
  switch (expect(value.get_number_type(), "a number")) {
    case number_type::signed_integer: return expect(value.get_int64(), "a number");
    case number_type::unsigned_integer: return expect(value.get_uint64(), "a number");
    default: return expect(value.get_double(), "a number");
  }
}

}  // namespace

void fail_json(simdjson::error_code code, std::string_view wanted) {
  if (code == simdjson::INCORRECT_TYPE) fail("expected {}", wanted);
  if (code == simdjson::UTF8_ERROR) throw Error("the JSON is not UTF-8", "save it as UTF-8");
  if (code == simdjson::INCOMPLETE_ARRAY_OR_OBJECT || code == simdjson::UNCLOSED_STRING) {
    throw Error("the JSON is cut short", "export or download the file again");
  }
  if (code == simdjson::NUMBER_ERROR) fail("invalid JSON: a number is malformed or too large");
  fail("invalid JSON: {}", simdjson::error_message(code));
}

Json to_json(JsonValue value, int depth) {
  using simdjson::ondemand::json_type;
  if (depth > kMaxDepth) fail("the JSON nests deeper than {} levels", kMaxDepth);
  switch (expect(value.type(), "a value")) {
    case json_type::object: {
      Json::Object members;
      for_each_member(
          value, [&](std::string_view key, JsonValue item) { members.emplace_back(key, to_json(item, depth + 1)); });
      return members;
    }
    case json_type::array: {
      Json::Array items;
      for_each_item(value, [&](JsonValue item) { items.push_back(to_json(item, depth + 1)); });
      return items;
    }
    case json_type::string: return expect(value.get_string(true), "a string");
    case json_type::number: return to_number(value);
    case json_type::boolean: return expect(value.get_bool(), "true or false");
    case json_type::null:
      if (expect(value.is_null(), "null")) return {};
      break;
    default: break;
  }
  fail("invalid JSON: not a value (NaN and Infinity are not allowed)");
}

JsonReader::JsonReader(std::string_view source, size_t readable) {
  simdjson::padded_string_view padded(source, readable);
  if (readable < source.size() + simdjson::SIMDJSON_PADDING) {
    copy_ = simdjson::padded_string(source);
    padded = copy_;
  }
  root_ = expect(parser_.iterate(padded), "JSON");
}

void JsonReader::expect_end() {
  if (!root_.at_end()) fail("invalid JSON: text follows the closing bracket");
}

Json Json::parse(std::string_view source) {
  // Inside an array, a scalar is a value like any other.
  const std::string wrapped = "[" + std::string(source) + "]";
  return locating_syntax_errors(source, [&] {
    JsonReader reader(wrapped, wrapped.size());
    Array values;
    for (auto item : expect(reader.root().get_array(), "JSON")) values.push_back(to_json(expect(item, "JSON")));
    reader.expect_end();
    if (values.size() != 1) fail("invalid JSON: expected one value");
    return std::move(values.front());
  });
}

}  // namespace muster
