#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "base/hash.hpp"
#include "base/id.hpp"

namespace muster {

/// A JSON value that keeps member order and 64-bit integers. Reading what is absent gives null; reading a value as
/// the wrong type throws an Error.
class Json {
 public:
  using Array = std::vector<Json>;
  using Member = std::pair<std::string, Json>;
  using Object = std::vector<Member>;

  Json() = default;
  Json(bool value) : value_(value) {}
  template <std::signed_integral T>
  Json(T value) : value_(static_cast<int64_t>(value)) {}
  template <std::unsigned_integral T>
  Json(T value) {
    if (static_cast<uint64_t>(value) > INT64_MAX) {
      value_ = static_cast<uint64_t>(value);
    } else {
      value_ = static_cast<int64_t>(value);
    }
  }
  Json(double value) : value_(value) {}
  Json(const char* value) : value_(std::string(value)) {}
  Json(std::string_view value) : value_(std::string(value)) {}
  Json(std::string value) : value_(std::move(value)) {}
  Json(Array value) : value_(std::move(value)) {}
  Json(Object value) : value_(std::move(value)) {}

  static Json object(std::initializer_list<Member> members = {}) { return Object(members); }
  static Json array(std::initializer_list<Json> items = {}) { return Array(items); }
  template <class Range>
  static Json array_of(const Range& items) {
    return Array(std::begin(items), std::end(items));
  }
  template <class Range, class Convert>
  static Json map(const Range& items, const Convert& convert) {
    Array converted;
    converted.reserve(std::size(items));
    for (const auto& item : items) converted.emplace_back(convert(item));
    return converted;
  }
  static Json parse(std::string_view source);

  bool is_null() const { return holds<std::monostate>(); }
  bool is_bool() const { return holds<bool>(); }
  bool is_integer() const { return holds<int64_t>(); }
  bool is_number() const { return holds<int64_t>() || holds<uint64_t>() || holds<double>(); }
  bool is_string() const { return holds<std::string>(); }
  bool is_array() const { return holds<Array>(); }
  bool is_object() const { return holds<Object>(); }

  bool boolean(bool absent = false) const;
  double number(double absent = 0) const;
  int64_t integer(int64_t absent = 0) const;
  /// A non-negative whole number below 2^32 - 1.
  Id id(Id absent = kNone) const;
  std::string_view string(std::string_view absent = {}) const;
  /// Empty unless this is an array.
  const Array& items() const;
  /// Empty unless this is an object.
  const Object& members() const;

  const Json& operator[](std::string_view key) const;
  const Json& at(size_t index) const;
  bool has(std::string_view key) const { return !(*this)[key].is_null(); }

  // A null turns into the container that is asked for.
  Array& edit_items();
  Object& edit_members();
  Json& edit(std::string_view key);
  Json* find(std::string_view key);
  /// Removes a member and returns its value.
  Json take(std::string_view key);
  /// Removes the member `key` if it is an empty object or array.
  void drop_if_empty(std::string_view key);

  bool operator==(const Json&) const = default;
  /// Ignores member order, and whether a number was written as an integer.
  Hash hash() const;
  void write(std::string& out) const;
  std::string dump() const;

 private:
  template <class T>
  bool holds() const {
    return std::holds_alternative<T>(value_);
  }
  [[noreturn]] void wrong_type(std::string_view wanted) const;

  std::variant<std::monostate, bool, int64_t, uint64_t, double, std::string, Array, Object> value_;
};

void write_json_string(std::string& out, std::string_view value);

}  // namespace muster
