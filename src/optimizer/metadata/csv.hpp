#pragma once

#include <functional>
#include <span>

#include "base/json.hpp"

namespace muster::optimizer {

/// The records of a CSV file, as spreadsheets save it, each an object by the header's names. A column holds numbers or
/// booleans only if all its cells do. `choose_key` is given the names, and returns the one whose cells stay text.
Json::Array read_csv(std::string_view source,
                     const std::function<std::string(std::span<const std::string>)>& choose_key);

}  // namespace muster::optimizer
