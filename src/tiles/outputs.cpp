#include "tiles/outputs.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "gltf/uri.hpp"
#include "tiles/links.hpp"

namespace muster::tiles {
namespace {

namespace fs = std::filesystem;

Path folder_of(const Path& path) { return path.has_parent_path() ? path.parent_path() : "."; }

Path resolved(const Path& path) {
  std::error_code code;
  const Path real = fs::weakly_canonical(fs::absolute(path), code);
  return code ? fs::absolute(path) : real;
}

bool is_there(const Path& path) {
  std::error_code missing;
  return fs::exists(fs::symlink_status(path, missing));
}

bool is_on_disk_already(const OutputFile& file) {
  std::error_code missing;
  if (!fs::is_regular_file(file.path, missing) || fs::file_size(file.path, missing) != file.size()) return false;
  const Bytes whole = read_file(file.path);
  ByteSpan rest = whole.span();
  return std::ranges::all_of(file.pieces, [&](const Bytes& piece) {
    const size_t size = std::min(piece.size(), rest.size());
    return std::ranges::equal(piece.span(), std::exchange(rest, rest.subspan(size)).first(size));
  });
}

/// Resolved. Nothing for a model that is missing or broken.
std::set<Path> files_named_by(const Path& model) {
  std::set<Path> files;
  try {
    for (const std::string& uri : links_of(open_tile(read_file(model)))) {
      for (const std::string& name : gltf::names_in_uri(uri)) files.insert(resolved(folder_of(model) / name));
    }
  } catch (const Error&) {
    return files;
  }
  return files;
}

bool may_name_files(const std::string& name) {
  const std::string extension = extension_of(name);
  return is_model_extension(extension) || extension == ".b3dm" || extension == ".i3dm" || extension == ".cmpt";
}

}  // namespace

/// A rename replaces the entry in a folder, and not what a link there leads to.
Path Outputs::entry_of(const Path& path) {
  const auto [folder, is_new] = folders_.try_emplace(folder_of(path));
  if (is_new) folder->second = resolved(folder->first);
  return folder->second / path.filename();
}

bool Outputs::is_input(const Path& path) const {
  if (!is_there(path)) return false;
  if (rules_.is_input) return rules_.is_input(resolved(path));
  return std::ranges::any_of(inputs_, [&](const Path& input) { return is_same_file(path, input); });
}

bool Outputs::is_named_by_others(const Path& path, const Path& folder) {
  const auto [named, is_new] = neighbours_.try_emplace(folder);
  if (is_new && is_there(folder)) {
    for (const FolderEntry& entry : read_folder(folder)) {
      if (may_name_files(entry.name) && !claims_.contains(entry_of(folder / entry.name)))
        named->second.merge(files_named_by(folder / entry.name));
    }
  }
  return named->second.contains(resolved(path));
}

bool Outputs::is_free(const OutputFile& file, const Path& model, bool is_mirrored) {
  const std::scoped_lock lock(mutex_);
  if (!lock_ && !rules_.is_dry_run && !rules_.is_input) lock_.emplace(folder_of(model));
  const Path entry = entry_of(file.path);

  if (const auto claimed = claims_.find(entry); claimed != claims_.end() && claimed->second != file.path) return false;
  if (file.path == model) return false;
  bool is_ours = !is_there(file.path);
  isolated([&] {
    is_ours = is_ours ||
              (!is_input(file.path) &&
               (is_on_disk_already(file) || ((is_mirrored || files_named_by(model).contains(resolved(file.path))) &&
                                             !is_named_by_others(file.path, folder_of(model)))));
  });
  if (is_ours) claims_.emplace(entry, file.path);
  return is_ours;
}

void Outputs::protect(const Path& input) {
  const std::scoped_lock lock(mutex_);
  inputs_.insert(input);
}

void Outputs::claim(const Path& output) {
  const std::scoped_lock lock(mutex_);
  if (is_input(output)) {
    throw Error("this is part of the input, which muster never overwrites", "choose another output")
        .in_file(output.string());
  }
  const Path& first = claims_.try_emplace(entry_of(output), output).first->second;
  if (first != output) {
    throw Error(text("a link makes this the same file as {}", first.string()), "choose another output")
        .in_file(output.string());
  }
}

bool Outputs::try_claim(const OutputFile& side_file, const Path& model) { return is_free(side_file, model, false); }

void Outputs::claim_copy(const OutputFile& copy, const Path& model) {
  if (is_free(copy, model, static_cast<bool>(rules_.is_input))) return;
  throw Error(
      text("{} needs this name, and muster never overwrites the other file that has it", model.filename().string()),
      "choose another folder")
      .in_file(copy.path.string());
}

void Outputs::write(const std::vector<OutputFile>& files, std::span<const FileStamp> sources,
                    const Path& aside_folder) const {
  const auto check_sources = [&] { std::ranges::for_each(sources, &FileStamp::refuse_if_changed); };
  check_sources();
  if (rules_.is_dry_run) return;
  try {
    write_files(files, aside_folder);
  } catch (const Error&) {
    check_sources();  // bytes that are mapped from one cannot be written once it is cut short
    throw;
  }
}

}  // namespace muster::tiles
