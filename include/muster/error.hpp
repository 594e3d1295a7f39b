#pragma once

#include <exception>
#include <string>
#include <string_view>

namespace muster {

/// Bad input or usage: the file, the place in it, the cause and, where there is one, the remedy.
class Error : public std::exception {
 public:
  explicit Error(std::string cause, std::string remedy = {});

  /// Puts a JSON path in front of the place, as the error travels outwards.
  Error& inside(std::string_view path);
  /// Names the file, unless one is named already.
  Error& in_file(std::string_view file);

  const std::string& file() const { return file_; }
  const std::string& place() const { return place_; }
  const std::string& cause() const { return cause_; }
  const std::string& remedy() const { return remedy_; }
  const char* what() const noexcept override { return message_.c_str(); }

 private:
  void compose();

  std::string file_;
  std::string place_;
  std::string cause_;
  std::string remedy_;
  std::string message_;
};

/// The result failed one of muster's own checks, and was not written.
class CheckFailure : public Error {
 public:
  using Error::Error;
};

}  // namespace muster
