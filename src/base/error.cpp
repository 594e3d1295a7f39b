#include "base/error.hpp"

#include <fmt/format.h>

#include <utility>

namespace muster {

Error::Error(std::string cause, std::string remedy) : cause_(std::move(cause)), remedy_(std::move(remedy)) {
  compose();
}

Error& Error::inside(std::string_view path) {
  place_ = std::string(path) + (place_.empty() || place_.front() == '[' ? "" : ".") + place_;
  compose();
  return *this;
}

Error& Error::in_file(std::string_view file) {
  if (file_.empty()) file_ = file;
  compose();
  return *this;
}

void Error::compose() {
  message_.clear();
  if (!file_.empty()) message_ += file_ + ": ";
  if (!place_.empty()) message_ += place_ + ": ";
  message_ += cause_;
  if (!remedy_.empty()) message_ += "; " + remedy_;
}

std::string vtext(fmt::string_view pattern, fmt::format_args arguments) { return fmt::vformat(pattern, arguments); }

}  // namespace muster
