#pragma once

// The only place that calls the operating system directly.

#include <filesystem>
#include <string>
#include <vector>

#include "base/bytes.hpp"

namespace muster {

using Path = std::filesystem::path;

/// The file's contents, mapped or read as suits its size.
Bytes read_file(const Path& path);

/// A file to be written, as pieces that are never joined in memory.
struct OutputFile {
  Path path;
  std::vector<Bytes> pieces;

  size_t size() const;
  Bytes joined() const;
};

/// Writes every file aside, then renames them into place in order. On failure, earlier contents stay.
void write_files(const std::vector<OutputFile>& files);

/// In lower case, with its dot.
std::string extension_of(const Path& path);

bool is_terminal(int descriptor);

}  // namespace muster
