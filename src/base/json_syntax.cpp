#include "base/json_syntax.hpp"

#include <algorithm>
#include <cctype>
#include <string>

namespace muster {
namespace {

/// The grammar of RFC 8259, section 6.
bool is_number(std::string_view word) {
  const auto take = [&](std::string_view choices) {
    const bool is_there = !word.empty() && choices.find(word.front()) != std::string_view::npos;
    word.remove_prefix(is_there ? 1 : 0);
    return is_there;
  };
  const auto take_digits = [&] {
    const size_t size = word.size();
    while (take("0123456789")) continue;
    return word.size() < size;
  };
  take("-");
  if (!(take("0") || take_digits()) || (take(".") && !take_digits())) return false;
  if (!take("eE")) return word.empty();
  take("+-");
  return take_digits() && word.empty();
}

class Scanner {
 public:
  explicit Scanner(std::string_view json) : json_(json) {}

  void scan() {
    while ((at_ = json_.find_first_not_of(" \t\r\n", at_)) != std::string_view::npos) {
      const char next = json_[at_];
      if (next == '/') refuse("JSON allows no comments", "remove this one");
      if (next == '\'') refuse("a string is in single quotes", "use double quotes");
      if (wanted_ == Wanted::separator && open_.empty()) refuse("text follows the closing bracket");
      if (next == '}' || next == ']') {
        close(next);
      } else if (wanted_ == Wanted::separator) {
        if (next != ',') refuse("a comma or a closing bracket is missing before this");
        comma_ = at_++;
        wanted_ = first_in(open_.back());
      } else if (wanted_ == Wanted::colon) {
        if (next != ':') refuse("a colon is missing after the key");
        ++at_;
        wanted_ = Wanted::value;
      } else {
        key_or_value(next);
      }
    }
  }

 private:
  enum class Wanted : uint8_t { value, item, key, colon, separator };

  static Wanted first_in(char closer) { return closer == '}' ? Wanted::key : Wanted::item; }

  [[noreturn]] void refuse(std::string_view cause, std::string remedy = {}) const {
    const std::string_view before = json_.substr(0, at_);
    const std::string_view line = before.substr(before.rfind('\n') + 1);
    const auto starts_character = [](char byte) { return (static_cast<unsigned char>(byte) & 0xc0U) != 0x80; };
    throw Error(text("invalid JSON at line {}, column {}: {}", std::ranges::count(before, '\n') + 1,
                     std::ranges::count_if(line, starts_character) + 1, cause),
                std::move(remedy));
  }

  void close(char bracket) {
    if (wanted_ == Wanted::value || wanted_ == Wanted::colon) refuse("a value is missing");
    if (comma_ != std::string_view::npos) {
      at_ = comma_;
      refuse("a trailing comma comes before a closing bracket", "remove it");
    }
    if (bracket != open_.back()) refuse(text("expected '{}', found '{}'", open_.back(), bracket));
    open_.pop_back();
    ++at_;
    wanted_ = Wanted::separator;
  }

  void key_or_value(char next) {
    comma_ = std::string_view::npos;
    if (wanted_ == Wanted::key && next != '"') refuse("expected a key in double quotes");
    wanted_ = wanted_ == Wanted::key ? Wanted::colon : Wanted::separator;
    if (next == '"') {
      string();
    } else if (next == '{' || next == '[') {
      open_ += next == '{' ? '}' : ']';
      wanted_ = first_in(open_.back());
      ++at_;
    } else {
      word();
    }
  }

  void string() {
    for (++at_; at_ < json_.size() && json_[at_] != '"'; ++at_) {
      if (static_cast<unsigned char>(json_[at_]) < ' ')
        refuse("a string holds a line break or control character", "close the string, or escape the character");
      if (json_[at_] != '\\' || at_ + 1 == json_.size()) continue;
      const auto is_hex = [](char digit) { return std::isxdigit(static_cast<unsigned char>(digit)) != 0; };
      const bool is_escape = json_[at_ + 1] == 'u'
                                 ? std::ranges::all_of(json_.substr(at_ + 2, 4), is_hex)
                                 : std::string_view("\"\\/bfnrt").find(json_[at_ + 1]) != std::string_view::npos;
      if (!is_escape) refuse("a backslash starts no escape", "write it twice, or in a path, as a forward slash");
      ++at_;
    }
    ++at_;
  }

  void word() {
    const size_t end = json_.find_first_of(" \t\r\n,]}/", at_);
    const std::string_view word = json_.substr(at_, end - at_);
    if (word.empty()) refuse("a value is missing");
    if (end != std::string_view::npos && !is_number(word) && word != "true" && word != "false" && word != "null")
      refuse("this is not a number, string, true, false or null (NaN and Infinity are not allowed)");
    at_ = end;
  }

  std::string_view json_;
  size_t at_ = 0;
  size_t comma_ = std::string_view::npos;  ///< set until a key or value follows it
  std::string open_;                       ///< the brackets that are still to come
  Wanted wanted_ = Wanted::value;
};

}  // namespace

void check_json_syntax(std::string_view json) { Scanner(json).scan(); }

}  // namespace muster
