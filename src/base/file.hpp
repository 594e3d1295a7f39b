#pragma once

// Files, through the operating system directly.

#include <filesystem>
#include <string>
#include <vector>

#include "base/bytes.hpp"

namespace muster {

using Path = std::filesystem::path;

/// The file's contents, mapped or read as suits its size.
Bytes read_file(const Path& path);

/// A file's size and time of change, now. Both are 0 if it is missing.
struct FileStamp {
  explicit FileStamp(Path file);
  bool operator==(const FileStamp&) const = default;
  void refuse_if_changed() const;

  Path path;
  uint64_t size = 0;
  uint64_t modified = 0;
};

/// A file to be written, as pieces that are never joined in memory.
struct OutputFile {
  Path path;
  std::vector<Bytes> pieces;

  size_t size() const;
  Bytes joined() const;
};

/// Writes every file aside, then renames them into place in order. On failure, earlier contents stay.
/// Aside is beside each file, or in `aside_folder`.
void write_files(const std::vector<OutputFile>& files, const Path& aside_folder = {});

/// Up to `room.size()` bytes from the start of a file.
struct FileStart {
  size_t read;
  size_t file_size;
};
FileStart read_file_start(const std::string& path, std::span<uint8_t> room);

struct FolderEntry {
  std::string name;
  bool is_folder;  ///< false for a link to one
};
std::vector<FolderEntry> read_folder(const Path& path);

/// Creates a folder, and keeps other processes that lock it waiting.
class FolderLock {
 public:
  explicit FolderLock(const Path& path);
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;
  ~FolderLock();

 private:
  int descriptor_ = -1;
};

/// In lower case, with its dot.
std::string extension_of(std::string_view path);
inline std::string extension_of(const std::string& path) { return extension_of(std::string_view(path)); }
inline std::string extension_of(const Path& path) { return extension_of(path.string()); }
inline bool is_model_extension(std::string_view extension) { return extension == ".glb" || extension == ".gltf"; }

bool is_same_file(const Path& a, const Path& b);

bool is_terminal(int descriptor);

}  // namespace muster
