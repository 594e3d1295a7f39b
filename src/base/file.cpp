#include "base/file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <cstdio>
#include <system_error>

#include "base/error.hpp"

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
  explicit Descriptor(const Path& path) : number_(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
    if (number_ < 0) fail_on(path, "open");
  }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { ::close(number_); }
  int number() const { return number_; }

 private:
  int number_;
};

void write_pieces(const OutputFile& file, const Path& aside) {
  std::FILE* stream = std::fopen(aside.c_str(), "wb");
  if (stream == nullptr) fail_on(file.path, "write");
  const bool written = std::ranges::all_of(file.pieces, [&](const Bytes& piece) {
    return piece.empty() || std::fwrite(piece.data(), 1, piece.size(), stream) == piece.size();
  });
  const int code = errno;
  if (std::fclose(stream) != 0 || !written) fail_on(file.path, "write", written ? errno : code);
}

}  // namespace

Bytes read_file(const Path& path) {
  const Descriptor file(path);
  struct stat status{};
  if (::fstat(file.number(), &status) != 0) fail_on(path, "read");
  if (!S_ISREG(status.st_mode)) throw Error("not a regular file").in_file(path.string());
  const auto size = static_cast<size_t>(status.st_size);
  if (size < kSmallestMappedFile) {
    const Buffer buffer(size);
    if (::read(file.number(), buffer.data(), size) != status.st_size) fail_on(path, "read");
    return buffer.share();
  }
  void* mapping = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.number(), 0);
  if (mapping == MAP_FAILED) fail_on(path, "map");
  return {{static_cast<const uint8_t*>(mapping), [mapping, size](const uint8_t*) { ::munmap(mapping, size); }}, size};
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

void write_files(const std::vector<OutputFile>& files) {
  std::vector<Path> asides;
  std::error_code code;
  try {
    for (const OutputFile& file : files) {
      if (file.path.has_parent_path()) std::filesystem::create_directories(file.path.parent_path(), code);
      asides.push_back(file.path.parent_path() / text(".{}.{}.part", file.path.filename().string(), ::getpid()));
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

std::string extension_of(const Path& path) {
  std::string extension = path.extension().string();
  for (char& c : extension) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return extension;
}

bool is_terminal(int descriptor) { return ::isatty(descriptor) == 1; }

}  // namespace muster
