#include "muster/audit.hpp"

#include <algorithm>
#include <limits>
#include <mutex>

#include "auditor/deep.hpp"
#include "auditor/skim.hpp"
#include "base/error.hpp"
#include "base/grouping.hpp"
#include "base/parallel.hpp"
#include "tiles/tree.hpp"

namespace muster {
namespace {

constexpr uint64_t kFewestFilesToCompare = 3;

struct Input {
  Id root;
  bool is_tile;
};

/// The value as a file spells it; empty for one that says nothing about the exporter.
std::string spelled(size_t setting, float value) {
  const std::string_view name = kAuditSettings[setting];
  if (name == "doubleSided") return value > 0 ? "true" : "";
  if (name == "alphaMode") return value > 1 ? "BLEND" : value > 0 ? "MASK" : "";
  return name == "emissiveStrength" && value == 1 ? "" : text("{}", value);
}

Census take_census(const std::vector<FileAudit>& files, const Ids& members) {
  Census census{.files = members.size()};
  SettingRanges settings;
  uint64_t files_with_materials = 0;
  for (const Id member : members) {
    const FileAudit& file = files[member];
    census.materials += file.materials;
    census.draws += file.draws;
    census.triangles += file.triangles;
    files_with_materials += file.materials > 0 ? 1 : 0;
    settings.add(file.settings);
    for (size_t i = 0; i < kAuditFields.size(); ++i) {
      census.field_files[i] += file.fields[i] > 0 ? 1 : 0;
      census.field_materials[i] += file.fields[i];
    }
    for (const std::string& extension : file.extensions) ++census.extension_files[extension];
  }
  for (size_t i = 0; files_with_materials >= kFewestFilesToCompare && i < kAuditSettings.size(); ++i) {
    std::string value = settings.low[i] == settings.high[i] ? spelled(i, settings.low[i]) : "";
    if (!value.empty()) census.uniform.emplace_back(kAuditSettings[i], std::move(value));
  }
  return census;
}

void list_inputs(const Path& path, const AuditOptions& options, Audit& audit, std::vector<Input>& inputs,
                 std::vector<Path>& roots) {
  if (!tiles::is_tree(path)) {
    audit.files.push_back({path.string()});
    inputs.push_back({append(roots, options.root), false});
    return;
  }
  tiles::Tree tree = tiles::list_tree(path, options.root);
  if (tree.entries.empty() && tree.problems.empty())
    throw Error("the folder holds no model or tile").in_file(path.string());
  extend(audit.unreadable, std::move(tree.problems));
  const Id root = append(roots, tree.folder.root());
  const std::string prefix = tree.folder.path() == "." ? "" : (tree.folder.path() / "").string();
  audit.files.reserve(audit.files.size() + tree.entries.size());
  for (const tiles::Entry& entry : tree.entries) {
    if (!entry.is_drawn()) continue;
    audit.files.push_back({prefix + entry.path});
    inputs.push_back({root, entry.role != tiles::Role::model});
  }
}

void read_files(const std::vector<Path>& paths, const AuditOptions& options, Audit& audit) {
  std::vector<Input> inputs;
  std::vector<Path> roots;
  for (const Path& path : paths) {
    try {
      list_inputs(path, options, audit, inputs, roots);
    } catch (const Error& error) {
      audit.unreadable.push_back(error);
    }
  }
  std::mutex mutex;
  const auto read_one = [&](size_t i) {
    FileAudit& file = audit.files[i];
    try {
      in_file(file.file, [&] {
        auditor::skim_file(file);
        if (options.deep) auditor::audit_deeply(file, roots[inputs[i].root], inputs[i].is_tile);
      });
    } catch (const Error& error) {
      file.file.clear();
      const std::scoped_lock lock(mutex);
      audit.unreadable.push_back(error);
    }
  };
  if (options.deep) {
    parallel_queue(inputs.size(), read_one);
  } else {
    parallel_for(inputs.size(), 16, read_one);
  }
  std::erase_if(audit.files, [](const FileAudit& file) { return file.file.empty(); });
}

}  // namespace

SettingRanges::SettingRanges() : low(), high() {
  low.fill(std::numeric_limits<float>::max());
  high.fill(std::numeric_limits<float>::lowest());
}

void SettingRanges::add(const SettingRanges& other) {
  for (size_t i = 0; i < low.size(); ++i) {
    low[i] = std::min(low[i], other.low[i]);
    high[i] = std::max(high[i], other.high[i]);
  }
}

Audit audit(const std::vector<Path>& paths, const AuditOptions& options) {
  Audit result;
  with_threads(options.threads, [&] { read_files(paths, options, result); });
  std::ranges::stable_sort(result.unreadable, {}, &Error::file);
  Ids order = all_ids(result.files.size());
  result.total = take_census(result.files, order);
  for (const Ids& members : group_by(order, [&](Id file) { return hash_of(result.files[file].generator); })) {
    result.generators.push_back(take_census(result.files, members));
    result.generators.back().generator = result.files[members.front()].generator;
  }
  std::ranges::sort(result.generators, [](const Census& a, const Census& b) {
    return std::tie(b.files, a.generator) < std::tie(a.files, b.generator);
  });

  std::vector<std::pair<uint64_t, uint64_t>> costs;
  costs.reserve(order.size());
  for (const FileAudit& file : result.files) costs.emplace_back(file.draws, file.triangles);
  std::ranges::stable_sort(order, std::greater(), [&](Id file) { return costs[file]; });
  std::vector<FileAudit> sorted;
  sorted.reserve(order.size());
  for (const Id file : order) sorted.push_back(std::move(result.files[file]));
  result.files = std::move(sorted);
  return result;
}

}  // namespace muster
