#include "base/error.hpp"

#include <fmt/format.h>

#include <utility>

namespace muster {

Error::Error(std::string cause, std::string remedy) { say({{}, {}, std::move(cause), std::move(remedy)}); }

Error& Error::inside(std::string_view path) {
  const bool needs_dot = !place().empty() && place().front() != '[';
  return say({file(), std::string(path) + (needs_dot ? "." : "") + place(), cause(), remedy()});
}

Error& Error::in_file(std::string_view file) {
  return words_->file.empty() ? say({std::string(file), place(), cause(), remedy()}) : *this;
}

Error& Error::say(Words words) {
  constexpr size_t kLongestPlace = 200;
  if (!words.file.empty()) words.message += words.file + ": ";
  if (!words.place.empty())
    words.message += words.place.substr(0, kLongestPlace) + (words.place.size() > kLongestPlace ? "...: " : ": ");
  words.message += words.cause;
  if (!words.remedy.empty()) words.message += "; " + words.remedy;
  words_ = std::make_shared<const Words>(std::move(words));
  return *this;
}

std::string vtext(fmt::string_view pattern, fmt::format_args arguments) { return fmt::vformat(pattern, arguments); }

}  // namespace muster
