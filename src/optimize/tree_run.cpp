#include "optimize/tree_run.hpp"

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "optimize/content.hpp"
#include "optimize/journal.hpp"
#include "optimize/report_sum.hpp"

namespace muster::optimizer {
namespace {

namespace fs = std::filesystem;
using tiles::Entry;
using tiles::Role;

Hash hash_settings(const Path& input, const Options& o) {
  Hash hash = hash_of(MUSTER_VERSION, fs::weakly_canonical(input).string(), o.ids, o.dedup, o.prune, o.instance, o.fold,
                      o.atlas, o.single_side, o.merge, o.reorder, o.cell_size, o.texture_budget, o.page_size,
                      o.single_side_openness.value_or(-1), o.compression, o.verify, o.quantize.value_or(0),
                      o.texture_format, o.rigid_to_skin);
  for (const std::string& pattern : o.keep) hash = mix(hash, pattern);
  return hash;
}

/// A file's size and time; null if it is missing.
Json stamp_of(const Path& path) {
  std::error_code code;
  const auto size = fs::file_size(path, code);
  return code ? Json() : Json::array({size, fs::last_write_time(path, code).time_since_epoch().count()});
}

class TreeRun {
 public:
  TreeRun(const Path& input, const Path& output, const Options& options)
      : output_(output), options_(options), tree_(tiles::list_tree(input, options.root, output)), shared_(tree_) {
    if (tree_.entries.empty() && tree_.problems.empty())
      throw Error("the folder holds no model or tile").in_file(input.string());
    if (options.dry_run) return;
    refuse_overlap();
    journal_.emplace(output / text(".muster-{}-of-{}", shard(), options.shard_count), hash_settings(input, options));
  }

  Report run() {
    if (shard() == 0) total_.failures = tree_.problems;
    std::vector<const Entry*> contents;
    std::vector<const Entry*> tilesets;
    for (size_t i = shard(); i < tree_.entries.size(); i += options_.shard_count) {
      (tree_.entries[i].role == Role::tileset ? tilesets : contents).push_back(&tree_.entries[i]);
    }
    count_ = contents.size() + tilesets.size();
    // Tilesets come last, so that no client finds one whose tiles are not there yet.
    for (const auto* entries : {&contents, &tilesets}) {
      parallel_queue(entries->size(), [&](size_t i) { finish(process(*(*entries)[i])); });
    }
    if (journal_) journal_->close();
    std::ranges::stable_sort(total_.failures, {}, &Error::file);
    return std::move(total_);
  }

 private:
  size_t shard() const { return options_.shard % options_.shard_count; }

  void refuse_overlap() const {
    const Path from = fs::weakly_canonical(tree_.folder.path());
    const Path to = fs::weakly_canonical(fs::absolute(output_));
    const std::string prefix = to.lexically_relative(from).generic_string() + "/";
    const bool holds_input =
        std::ranges::any_of(tree_.entries, [&](const Entry& entry) { return entry.path.starts_with(prefix); });
    const Path input_in_output = from.lexically_relative(to);
    const bool is_around_input = !input_in_output.empty() && *input_in_output.begin() != "..";
    const auto lands_in_input = [&](const Entry& entry) {
      return entry.path.starts_with(input_in_output.generic_string() + "/");
    };
    std::error_code missing;
    if (fs::equivalent(from, to, missing) || holds_input ||
        (is_around_input && std::ranges::any_of(tree_.entries, lands_in_input))) {
      throw Error("the output would overwrite the input", "choose another folder").in_file(output_.string());
    }
    if (fs::exists(to, missing) && !fs::is_directory(to, missing))
      throw Error("the output must be a folder").in_file(output_.string());
  }

  /// The record of an earlier run, if what it read and wrote is as it was.
  std::optional<Json> resume(const Entry& entry) const {
    std::optional<Json> record = journal_ ? journal_->find(entry.path) : std::nullopt;
    if (!record) return record;
    const auto is_current = [](const Json::Member& file) { return stamp_of(file.first) == file.second; };
    if (!std::ranges::all_of((*record)["read"].members(), is_current) ||
        !std::ranges::all_of((*record)["written"].members(), is_current))
      return std::nullopt;
    record->edit("report").edit("resumed") = entry.is_drawn() ? 1 : 0;
    return record;
  }

  Content make_content(const Entry& entry, Stopwatch& clock) {
    const Path output = output_ / entry.path;
    const std::string input = (tree_.folder.path() / entry.path).string();
    Content failed;
    Bytes bytes;
    try {
      bytes = tree_.read(entry.path);
      failed = copy_content(bytes, output, entry.is_drawn() ? "failed" : "");
      if (!entry.is_drawn()) return failed;
      return in_file(input, [&] {
        return optimize_content({bytes, entry.role, &tree_.folder, entry.path, &shared_}, output, options_, clock);
      });
    } catch (Error& error) {
      failed.report.failed_checks = dynamic_cast<CheckFailure*>(&error) != nullptr ? 1 : 0;
      failed.report.failures.push_back(error.in_file(input));
    }
    try {
      failed.copies = tiles::links_of(tiles::open_tile(bytes));
    } catch (const Error&) {
      failed.copies.clear();  // too broken to name anything
    }
    return failed;
  }

  /// Adds the files that the content still names. Another tile may be writing one; they are only ever whole.
  void add_copies(const Entry& entry, Content& content, Json& record) {
    std::vector<OutputFile> files;
    for (const std::string& uri : content.copies) {
      try {
        const std::string path = tree_.folder.follow(entry.path, uri);
        if (std::ranges::binary_search(tree_.entries, path, {}, &Entry::path)) continue;
        const Bytes bytes = tree_.read(path);
        content.sources.push_back(fs::weakly_canonical(tree_.folder.path() / path));
        record.edit("copies").edit(path) = bytes.size();
        const std::scoped_lock lock(mutex_);
        if (!written_copies_.contains(path)) files.push_back({output_ / path, {bytes}});
      } catch (Error& error) {
        if (content.report.failures.empty())
          content.report.failures.push_back(error.in_file((tree_.folder.path() / entry.path).string()));
      }
    }
    content.files.insert(content.files.begin(), files.begin(), files.end());
  }

  std::pair<Report, Json> process(const Entry& entry) {
    if (std::optional<Json> record = resume(entry)) return {report_from_json((*record)["report"]), std::move(*record)};
    Stopwatch clock;
    Json record;
    const Path input = tree_.folder.path() / entry.path;
    record.edit("read").edit(input.string()) = stamp_of(input);
    Content content = make_content(entry, clock);
    Report& report = content.report;
    report.files = entry.is_drawn() ? 1 : 0;
    report.before.bytes = static_cast<uint64_t>(record["read"][input.string()].at(0).integer());
    report.after.bytes = 0;
    for (const OutputFile& file : content.files) report.after.bytes += file.size();
    add_copies(entry, content, record);
    for (const Path& source : content.sources) record.edit("read").edit(source.string()) = stamp_of(source);
    if (!journal_) return {std::move(report), std::move(record)};

    write_files(content.files, journal_->folder());
    if (!content.files.empty())
      record.edit("written").edit(content.files.back().path.string()) = stamp_of(content.files.back().path);
    record.edit("report") = to_json(report);
    if (report.failures.empty()) journal_->record(entry.path, record);
    report.passes.push_back({"write", clock.lap()});
    return {std::move(report), std::move(record)};
  }

  void finish(std::pair<Report, Json> result) {
    auto& [report, record] = result;
    const std::scoped_lock lock(mutex_);
    // A file that several tiles name is counted once.
    for (const auto& [path, stamp] : std::span(record["read"].members()).subspan(1)) {
      if (read_files_.insert(path).second) report.before.bytes += static_cast<uint64_t>(stamp.at(0).integer());
    }
    for (const auto& [path, size] : record["copies"].members()) {
      if (written_copies_.insert(path).second) report.after.bytes += static_cast<uint64_t>(size.integer());
    }
    add_report(total_, report);
    if (options_.progress) options_.progress(++done_, count_);
  }

  const Path& output_;
  const Options& options_;
  tiles::Tree tree_;
  SharedImages shared_;
  std::optional<Journal> journal_;
  std::mutex mutex_;
  std::set<std::string> read_files_;
  std::set<std::string> written_copies_;
  Report total_;
  size_t done_ = 0;
  size_t count_ = 0;
};

}  // namespace

Report optimize_tree(const Path& input, const Path& output, const Options& options) {
  return TreeRun(input, output, options).run();
}

}  // namespace muster::optimizer
