#pragma once

#include <fmt/base.h>

#include <cstddef>
#include <new>
#include <string>
#include <string_view>

#include "muster/error.hpp"

namespace muster {

std::string vtext(fmt::string_view pattern, fmt::format_args arguments);

/// fmt::format without its header's compile time.
template <class... Args>
std::string text(fmt::format_string<Args...> pattern, const Args&... arguments) {
  return vtext(pattern.get(), fmt::make_format_args(arguments...));
}

template <class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> pattern, const Args&... arguments) {
  throw Error(vtext(pattern.get(), fmt::make_format_args(arguments...)));
}

/// Runs `body`; an Error from it gains `key` in its JSON path.
template <class Body>
decltype(auto) within(std::string_view key, const Body& body) {
  try {
    return body();
  } catch (Error& error) {
    error.inside(key);
    throw;
  }
}

/// Runs `body`; an Error from it gains `key[index]` in its JSON path.
template <class Body>
decltype(auto) within(std::string_view key, size_t index, const Body& body) {
  try {
    return body();
  } catch (Error& error) {
    error.inside(text("{}[{}]", key, index));
    throw;
  }
}

/// Runs `body`; an Error from it names `file`, and so does a lack of memory.
template <class Body>
decltype(auto) in_file(std::string_view file, const Body& body) {
  try {
    return body();
  } catch (Error& error) {
    error.in_file(file);
    throw;
  } catch (const std::bad_alloc&) {
    throw Error("out of memory", "split the model, or lower --threads").in_file(file);
  }
}

}  // namespace muster
