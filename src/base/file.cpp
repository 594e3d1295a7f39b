#include "base/file.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <system_error>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "base/signals.hpp"
#include "base/strings.hpp"

namespace muster {
namespace {

// Below this, reading beats setting up and tearing down a mapping.
constexpr size_t kSmallestMappedFile = size_t{256} << 10;

[[noreturn]] void fail_on(const Path& path, std::string_view action, int code = errno) {
  throw Error(text("cannot {}: {}", action, std::generic_category().message(code))).in_file(path.string());
}

class Descriptor {
 public:
  // Opening without blocking keeps a named pipe from hanging the run.
  explicit Descriptor(const char* path) : number_(::open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
    if (number_ < 0) fail_on(path, "open");
  }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { ::close(number_); }
  int number() const { return number_; }

 private:
  int number_;
};

Error changed_during_run(const Path& path) {
  return Error("the file changed or was cut short during the run", "run again once it is saved").in_file(path.string());
}

Bytes read_whole(const Descriptor& file, size_t size, const Path& path) {
  constexpr size_t kBytesPerTask = size_t{4} << 20;
  const Buffer buffer(size);
  parallel_for((size + kBytesPerTask - 1) / kBytesPerTask, 1, [&](size_t task) {
    for (size_t at = task * kBytesPerTask, end = std::min(at + kBytesPerTask, size); at < end;) {
      const ssize_t count = ::pread(file.number(), buffer.data() + at, end - at, static_cast<off_t>(at));
      if (count < 0) fail_on(path, "read");
      if (count == 0) throw changed_during_run(path);
      at += static_cast<size_t>(count);
    }
  });
  return buffer.share();
}

bool write_piece(ByteSpan piece, std::FILE* stream) {
  constexpr size_t kBytesBetweenLooks = size_t{16} << 20;
  for (size_t at = 0; at < piece.size() && !DeferredSignals::is_pending(); at += kBytesBetweenLooks) {
    const size_t size = std::min(kBytesBetweenLooks, piece.size() - at);
    if (std::fwrite(&piece[at], 1, size, stream) != size) return false;
  }
  return true;
}

void write_pieces(const OutputFile& file, const Path& aside) {
  if (DeferredSignals::is_pending()) fail_on(file.path, "write", EINTR);
  std::FILE* stream = std::fopen(aside.c_str(), "wb");
  if (stream == nullptr) fail_on(file.path, "write");
  const bool written =
      std::ranges::all_of(file.pieces, [&](const Bytes& piece) { return write_piece(piece.span(), stream); });
  const int code = errno;
  if (std::fclose(stream) != 0 || !written) fail_on(file.path, "write", written ? errno : code);
  if (DeferredSignals::is_pending()) fail_on(file.path, "write", EINTR);
}

}  // namespace

Bytes read_file(const Path& path) {
  const Descriptor file(path.c_str());
  struct stat status{};
  if (::fstat(file.number(), &status) != 0) fail_on(path, "read");
  if (!S_ISREG(status.st_mode)) throw Error("not a regular file").in_file(path.string());
  const auto size = static_cast<size_t>(status.st_size);
  if (size >= kSmallestMappedFile) {
    Bytes mapped = map_guarded(file.number(), size, text("muster: {}\n", changed_during_run(path).what()));
    if (!mapped.empty()) return mapped;
  }
  return read_whole(file, size, path);
}

FileStamp::FileStamp(Path file) : path(std::move(file)) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) return;
  size = static_cast<uint64_t>(status.st_size);
  modified =
      static_cast<uint64_t>(status.st_mtim.tv_sec) * 1'000'000'000 + static_cast<uint64_t>(status.st_mtim.tv_nsec);
}

void FileStamp::refuse_if_changed() const {
  if (FileStamp(path) != *this) throw changed_during_run(path);
}

size_t OutputFile::size() const {
  size_t total = 0;
  for (const Bytes& piece : pieces) total += piece.size();
  return total;
}

Bytes OutputFile::joined() const {
  const Buffer buffer(size());
  uint8_t* at = buffer.data();
  for (const Bytes& piece : pieces) at = std::ranges::copy(piece.span(), at).out;
  return buffer.share();
}

void write_files(const std::vector<OutputFile>& files, const Path& aside_folder) {
  static std::atomic<size_t> written = 0;
  const DeferredSignals deferred;
  std::vector<Path> asides;
  std::error_code code;
  try {
    for (const OutputFile& file : files) {
      if (file.path.has_parent_path()) std::filesystem::create_directories(file.path.parent_path(), code);
      const Path folder = aside_folder.empty() ? file.path.parent_path() : aside_folder;
      asides.push_back(folder / text(".muster-{}-{}.part", ::getpid(), written++));
      write_pieces(file, asides.back());
    }
    for (size_t i = 0; i < files.size(); ++i) {
      std::filesystem::rename(asides[i], files[i].path, code);
      if (code) fail_on(files[i].path, "write", code.value());
    }
  } catch (...) {
    for (const Path& aside : asides) std::filesystem::remove(aside, code);
    throw;
  }
}

FileStart read_file_start(const std::string& path, std::span<uint8_t> room) {
  const Descriptor file(path.c_str());
  const ssize_t count = ::read(file.number(), room.data(), room.size());
  if (count < 0) fail_on(path, "read");
  const auto size = static_cast<size_t>(count);
  return {size, size < room.size() ? size : static_cast<size_t>(::lseek(file.number(), 0, SEEK_END))};
}

// std::filesystem builds and splits a whole path for each entry, which is most of the time of an audit.
std::vector<FolderEntry> read_folder(const Path& path) {
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(::opendir(path.c_str()), ::closedir);
  if (!folder) fail_on(path, "list");
  std::vector<FolderEntry> entries;
  while (const dirent* entry = ::readdir(folder.get())) {
    const std::string name = entry->d_name;
    if (name == "." || name == "..") continue;
    const bool is_folder =
        entry->d_type == DT_UNKNOWN ? is_directory(symlink_status(path / name)) : entry->d_type == DT_DIR;
    entries.push_back({name, is_folder});
  }
  return entries;
}

FolderLock::FolderLock(const Path& path) {
  // The holder of the lock may remove the folder; a lock on that one is worth nothing.
  for (struct stat status{}; status.st_nlink == 0;) {
    if (descriptor_ >= 0) ::close(descriptor_);
    std::error_code code;
    std::filesystem::create_directories(path, code);
    descriptor_ = ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_DIRECTORY);
    if (descriptor_ < 0) fail_on(path.parent_path(), "write", code ? code.value() : errno);
    if (::flock(descriptor_, LOCK_EX) != 0 || ::fstat(descriptor_, &status) != 0) break;  // a file system without locks
  }
}

FolderLock::~FolderLock() { ::close(descriptor_); }

std::string extension_of(std::string_view path) {
  const size_t dot = path.find_last_of("./");
  return lower_case(dot != std::string_view::npos && path[dot] == '.' ? path.substr(dot) : "");
}

bool is_same_file(const Path& a, const Path& b) {
  std::error_code missing;
  return std::filesystem::equivalent(a, b, missing);
}

bool is_terminal(int descriptor) { return ::isatty(descriptor) == 1; }

}  // namespace muster
