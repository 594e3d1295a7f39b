#include "base/process.hpp"

#include <unistd.h>

#include <filesystem>

namespace muster {

void become_sibling(std::string_view name, char** arguments) {
  execv((std::filesystem::read_symlink("/proc/self/exe").parent_path() / name).c_str(), arguments);
}

}  // namespace muster
