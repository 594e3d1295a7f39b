#pragma once

// For the few source files that parse JSON straight into their own types: simdjson is slow to compile.

#include <simdjson.h>

#include <string_view>

#include "base/error.hpp"
#include "base/json.hpp"

namespace muster {

using JsonValue = simdjson::ondemand::value;

[[noreturn]] void fail_json(simdjson::error_code code, std::string_view wanted);

template <class T>
T expect(simdjson::simdjson_result<T> result, std::string_view wanted) {
  if (result.error() != simdjson::SUCCESS) fail_json(result.error(), wanted);
  return std::move(result).value_unsafe();
}

Json to_json(JsonValue value, int depth = 0);

/// Calls `body(key, value)` for each member of an object.
template <class Value, class Body>
void for_each_member(Value& object, const Body& body) {
  for (auto result : expect(object.get_object(), "an object")) {
    auto field = expect(std::move(result), "a member");
    std::string_view key = field.escaped_key();
    if (key.find('\\') != std::string_view::npos) key = expect(field.unescaped_key(true), "a key");
    within(key, [&] { body(key, field.value()); });
  }
}

/// Calls `body(value)` for each item of an array.
template <class Body>
void for_each_item(JsonValue array, const Body& body) {
  size_t index = 0;
  for (auto item : expect(array.get_array(), "an array")) {
    within("", index++, [&] { body(expect(item, "a value")); });
  }
}

/// A parser over text that outlives it. `readable` counts the bytes that may be read from the start of `source`;
/// with enough to spare after its end, nothing is copied.
class JsonReader {
 public:
  JsonReader(std::string_view source, size_t readable);
  simdjson::ondemand::document& root() { return root_; }
  void expect_end();

 private:
  simdjson::padded_string copy_;
  simdjson::ondemand::parser parser_;
  simdjson::ondemand::document root_;
};

}  // namespace muster
