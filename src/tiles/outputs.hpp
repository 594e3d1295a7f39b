#pragma once

// The one place that knows every path that a run writes, and holds it against the inputs and the other outputs.

#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <span>

#include "base/file.hpp"

namespace muster::tiles {

/// Paths are compared with their links resolved. Thread-safe.
class Outputs {
 public:
  struct Rules {
    bool is_dry_run = false;
    /// Set by a run over a tileset or folder, which has too many inputs to list: whether a resolved path is one.
    /// Such a run mirrors its input, and has a lock of its own.
    std::function<bool(const Path&)> is_input;
  };

  Outputs() = default;
  explicit Outputs(Rules rules) : rules_(std::move(rules)) {}

  void protect(const Path& input);

  /// For a file that the user asked for. Throws if it is an input, or if a link makes it another output.
  void claim(const Path& output);

  /// For a file that `model` names. False if the path is taken: by an input, another output, or an existing file that
  /// is not the old model's alone. The model's folder stays locked from then on, so that two runs cannot mix their
  /// files.
  bool try_claim(const OutputFile& side_file, const Path& model);

  /// For a file that `model` names, and that cannot take another name. Throws if the path is taken.
  void claim_copy(const OutputFile& copy, const Path& model);

  /// Writes files that were claimed, unless one of `sources` has changed since it was read.
  void write(const std::vector<OutputFile>& files, std::span<const FileStamp> sources,
             const Path& aside_folder = {}) const;

 private:
  Path entry_of(const Path& path);
  bool is_input(const Path& path) const;
  bool is_named_by_others(const Path& path, const Path& folder);
  bool is_free(const OutputFile& file, const Path& model, bool is_mirrored);

  Rules rules_;
  std::mutex mutex_;
  std::set<Path> inputs_;
  std::map<Path, Path> folders_;               ///< resolved, by name
  std::map<Path, Path> claims_;                ///< the path as it was given, by its entry in a resolved folder
  std::map<Path, std::set<Path>> neighbours_;  ///< by folder: what the models that this run leaves there name
  std::optional<FolderLock> lock_;
};

}  // namespace muster::tiles
