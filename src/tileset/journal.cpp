#include "tileset/journal.hpp"

#include "base/error.hpp"

namespace muster::tileset {

Journal::Journal(Path folder, Hash settings) : folder_(std::move(folder)), lock_(folder_), settings_(settings) {
  const Path path = folder_ / text("{:016x}.jsonl", settings_);
  // Outputs are about to change under the records of other settings.
  for (const FolderEntry& entry : read_folder(folder_)) {
    if (entry.name != path.filename()) std::filesystem::remove_all(folder_ / entry.name);
  }
  std::ifstream in(path);
  for (std::string line; std::getline(in, line);) {
    try {
      earlier_[std::string(Json::parse(line)["file"].string())] = line;
    } catch (const Error&) {
      continue;  // the line that the kill cut short
    }
  }
  out_.open(path, std::ios::app);
  out_ << '\n';
}

std::optional<Json> Journal::find(const std::string& file) const {
  const auto found = earlier_.find(file);
  return found == earlier_.end() ? std::nullopt : std::optional(Json::parse(found->second));
}

void Journal::record(const std::string& file, Json result) {
  result.edit("file") = file;
  const std::string line = result.dump() + '\n';
  const std::scoped_lock lock(mutex_);
  out_ << line << std::flush;
}

void Journal::close() {
  out_.close();
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

}  // namespace muster::tileset
