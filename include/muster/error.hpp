#pragma once

#include <exception>
#include <memory>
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

  const std::string& file() const { return words_->file; }
  const std::string& place() const { return words_->place; }
  const std::string& cause() const { return words_->cause; }
  const std::string& remedy() const { return words_->remedy; }
  const char* what() const noexcept override { return words_->message.c_str(); }

 private:
  struct Words {
    std::string file;
    std::string place;
    std::string cause;
    std::string remedy;
    std::string message;
  };

  Error& say(Words words);

  std::shared_ptr<const Words> words_;  // shared, so that copying an error cannot throw
};

/// The result failed one of muster's own checks, and was not written.
class CheckFailure : public Error {
 public:
  using Error::Error;
};

}  // namespace muster
