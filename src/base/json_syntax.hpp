#pragma once

#include <string_view>

#include "base/error.hpp"

namespace muster {

/// Throws an Error in plain words, with a line and column, if the text is not JSON. Text that is only cut short passes.
void check_json_syntax(std::string_view json);

/// Runs `parse`. The parser cannot say where a syntax error is, so after any Error the text is searched for one.
template <class Parse>
decltype(auto) locating_syntax_errors(std::string_view json, const Parse& parse) {
  try {
    return parse();
  } catch (const Error&) {
    check_json_syntax(json);
    throw;
  }
}

}  // namespace muster
