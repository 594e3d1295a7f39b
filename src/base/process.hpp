#pragma once

#include <string_view>

namespace muster {

/// Replaces this process with a program from the same folder as its own. Returns only if there is no such program.
void become_sibling(std::string_view name, char** arguments);

}  // namespace muster
