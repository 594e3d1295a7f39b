#include "base/json.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "base/error.hpp"

namespace muster {
namespace {

const Json& null_json() {
  static const Json null;
  return null;
}

template <class Number>
void write_number(std::string& out, Number value) {
  std::array<char, 32> digits{};
  out.append(digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr);
}

}  // namespace

void Json::wrong_type(std::string_view wanted) const {
  const std::string found = is_array() ? "an array" : is_object() ? "an object" : is_string() ? "a string" : dump();
  fail("expected {}, found {}", wanted, found);
}

bool Json::boolean(bool absent) const {
  if (is_null()) return absent;
  if (!is_bool()) wrong_type("true or false");
  return std::get<bool>(value_);
}

double Json::number(double absent) const {
  if (is_null()) return absent;
  if (holds<int64_t>()) return static_cast<double>(std::get<int64_t>(value_));
  if (holds<uint64_t>()) return static_cast<double>(std::get<uint64_t>(value_));
  if (!holds<double>()) wrong_type("a number");
  return std::get<double>(value_);
}

int64_t Json::integer(int64_t absent) const {
  if (is_null()) return absent;
  if (is_integer()) return std::get<int64_t>(value_);
  const double value = number();
  if (value != std::floor(value) || std::abs(value) > 0x1p62) wrong_type("a whole number");
  return static_cast<int64_t>(value);
}

Id Json::id(Id absent) const {
  if (is_null()) return absent;
  const int64_t value = integer();
  if (value < 0 || value >= int64_t{kNone}) wrong_type("a whole number from 0 to 4294967294");
  return static_cast<Id>(value);
}

std::string_view Json::string(std::string_view absent) const {
  if (is_null()) return absent;
  if (!is_string()) wrong_type("a string");
  return std::get<std::string>(value_);
}

const Json::Array& Json::items() const {
  static const Array none;
  return is_array() ? std::get<Array>(value_) : none;
}

const Json::Object& Json::members() const {
  static const Object none;
  return is_object() ? std::get<Object>(value_) : none;
}

const Json& Json::operator[](std::string_view key) const {
  if (!is_object()) return null_json();
  for (const auto& [name, value] : members()) {
    if (name == key) return value;
  }
  return null_json();
}

const Json& Json::at(size_t index) const { return index < items().size() ? items()[index] : null_json(); }

Json::Array& Json::edit_items() {
  if (is_null()) value_ = Array();
  if (!is_array()) wrong_type("an array");
  return std::get<Array>(value_);
}

Json::Object& Json::edit_members() {
  if (is_null()) value_ = Object();
  if (!is_object()) wrong_type("an object");
  return std::get<Object>(value_);
}

Json* Json::find(std::string_view key) {
  if (!is_object()) return nullptr;
  for (auto& [name, value] : edit_members()) {
    if (name == key) return &value;
  }
  return nullptr;
}

Json& Json::edit(std::string_view key) {
  if (Json* found = find(key)) return *found;
  return edit_members().emplace_back(std::string(key), Json()).second;
}

Json Json::take(std::string_view key) {
  Json* found = find(key);
  if (found == nullptr) return {};
  Json value = std::move(*found);
  std::erase_if(edit_members(), [&](const Member& member) { return member.first == key; });
  return value;
}

void Json::drop_if_empty(std::string_view key) {
  const Json& value = (*this)[key];
  if (value.items().empty() && value.members().empty()) take(key);
}

Hash Json::hash() const {
  if (is_number()) return hash_of('n', number());
  if (is_string()) return hash_of('s', string());
  if (is_bool()) return hash_of('b', boolean());
  Hash hash = hash_of(value_.index());
  for (const Json& item : items()) hash = mix(hash, item.hash());
  for (const auto& [name, value] : members()) hash += mix(value.hash(), name);
  return hash;
}

void Json::write(std::string& out) const {
  std::visit(
      [&]<class T>(const T& value) {
        if constexpr (std::is_same_v<T, std::monostate>) {
          out += "null";
        } else if constexpr (std::is_same_v<T, bool>) {
          out += value ? "true" : "false";
        } else if constexpr (std::is_same_v<T, std::string>) {
          write_json_string(out, value);
        } else if constexpr (std::is_same_v<T, Array>) {
          out += '[';
          for (const Json& item : value) {
            if (&item != value.data()) out += ',';
            item.write(out);
          }
          out += ']';
        } else if constexpr (std::is_same_v<T, Object>) {
          out += '{';
          for (const Member& member : value) {
            if (&member != value.data()) out += ',';
            write_json_string(out, member.first);
            out += ':';
            member.second.write(out);
          }
          out += '}';
        } else if constexpr (std::is_same_v<T, double>) {
          if (!std::isfinite(value)) fail("a number is infinite or NaN");
          write_number(out, value + 0.0);
        } else {
          write_number(out, value);
        }
      },
      value_);
}

std::string Json::dump() const {
  std::string out;
  write(out);
  return out;
}

void write_json_string(std::string& out, std::string_view value) {
  out += '"';
  const auto is_special = [](char c) { return c == '"' || c == '\\' || static_cast<unsigned char>(c) < 0x20; };
  while (!value.empty()) {
    const auto plain = static_cast<size_t>(std::ranges::find_if(value, is_special) - value.begin());
    out += value.substr(0, plain);
    if (plain == value.size()) break;
    const char c = value[plain];
    out += c == '"' || c == '\\' ? std::string{'\\', c} : text("\\u{:04x}", static_cast<int>(c));
    value.remove_prefix(plain + 1);
  }
  out += '"';
}

}  // namespace muster
