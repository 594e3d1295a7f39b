#include "tileset/shared_images.hpp"

#include <set>

#include "base/parallel.hpp"

namespace muster::tileset {
namespace {

constexpr uint64_t kMostTexelsHeld = uint64_t{64} << 20;

}  // namespace

const std::map<std::string, size_t>& SharedImages::all_users() {
  std::call_once(counted_, isolated, [&] {
    parallel_for(tree_.entries.size(), 8, [&](size_t i) {
      const tiles::Entry& entry = tree_.entries[i];
      std::set<std::string> named;
      std::vector<std::string> uris;
      // Faults are reported when the file's turn comes.
      const auto attempt = [](const auto& step) {
        try {
          step();
        } catch (const Error&) {
          return;
        }
      };
      attempt([&] { uris = tiles::links_of(tiles::open_tile(tree_.read(entry.path))); });
      for (const std::string& uri : uris) {
        attempt([&] { named.insert(tree_.folder.follow(entry.path, uri)); });
      }
      const std::scoped_lock lock(mutex_);
      for (const std::string& file : named) ++users_[file];
    });
  });
  return users_;
}

size_t SharedImages::users(const std::string& path) {
  const auto found = all_users().find(path);
  return found == users_.end() ? 1 : found->second;
}

image::Pixels SharedImages::decode(const std::string& path, ByteSpan bytes) {
  Decoded* entry = nullptr;
  if (users(path) > 1) {
    const std::scoped_lock lock(mutex_);
    const uint64_t texels = decoded_.contains(path) ? 0 : image::probe(bytes).texels();
    if (texels_held_ + texels <= kMostTexelsHeld) {
      texels_held_ += texels;
      entry = &decoded_[path];
    }
  }
  if (entry == nullptr) return image::decode(bytes);
  std::call_once(entry->done, [&] { entry->pixels = image::decode(bytes); });
  return entry->pixels;
}

std::optional<Bytes> SharedImages::recode_once(const std::string& path, Hash key,
                                               const std::function<std::optional<Bytes>()>& recode) {
  std::unique_lock lock(mutex_);
  Recoded& entry = recoded_[{path, key}];
  lock.unlock();
  std::call_once(entry.done, isolated, [&] { entry.bytes = recode(); });
  return entry.bytes;
}

}  // namespace muster::tileset
