#pragma once

#include <map>
#include <mutex>

#include "optimizer/analyze/input.hpp"
#include "tiles/tree.hpp"

namespace muster::tileset {

/// The image files of a tileset or library, which several of its models may name. Thread-safe.
class SharedImages final : public optimizer::ImageLibrary {
 public:
  explicit SharedImages(const tiles::Tree& tree) : tree_(tree) {}

  /// How many files of the tree name this one. The first call reads them all.
  size_t users(const std::string& path) override;

  /// Those counts, for every file that is named.
  const std::map<std::string, size_t>& all_users();

  /// Decodes a shared image once, while a fixed amount of memory lasts.
  image::Pixels decode(const std::string& path, ByteSpan bytes) override;

  std::optional<Bytes> recode_once(const std::string& path, Hash key,
                                   const std::function<std::optional<Bytes>()>& recode) override;

 private:
  struct Decoded {
    std::once_flag done;
    image::Pixels pixels;
  };

  struct Recoded {
    std::once_flag done;
    std::optional<Bytes> bytes;
  };

  const tiles::Tree& tree_;
  std::once_flag counted_;
  std::mutex mutex_;
  std::map<std::string, size_t> users_;
  std::map<std::string, Decoded> decoded_;
  std::map<std::pair<std::string, Hash>, Recoded> recoded_;
  uint64_t texels_held_ = 0;
};

}  // namespace muster::tileset
