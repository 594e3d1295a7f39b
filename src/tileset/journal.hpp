#pragma once

#include <fstream>
#include <map>
#include <mutex>
#include <optional>

#include "base/file.hpp"
#include "base/json.hpp"

namespace muster::tileset {

/// What a run over many files has finished, kept in a hidden folder of the output so that a killed run can resume.
/// Half-written files live there too, and `close` removes it all. Thread-safe.
class Journal {
 public:
  /// Waits for any other run that uses `folder`. Records of a run with other `settings` are ignored.
  Journal(Path folder, Hash settings);

  const Path& folder() const { return folder_; }

  /// What an earlier run recorded for this file.
  std::optional<Json> find(const std::string& file) const;
  void record(const std::string& file, Json result);
  void close();

 private:
  Path folder_;
  FolderLock lock_;
  Hash settings_;
  std::map<std::string, std::string> earlier_;
  std::mutex mutex_;
  std::ofstream out_;
};

}  // namespace muster::tileset
