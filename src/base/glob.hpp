#pragma once

#include <fnmatch.h>

#include <string>

namespace muster {

/// Shell patterns: `*`, `?` and `[abc]`. A name also matches itself, since exporters write names like "Wall [1234]".
inline bool glob_matches(const std::string& pattern, const std::string& name) {
  return pattern == name || ::fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
}

}  // namespace muster
