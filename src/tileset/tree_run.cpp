#include "tileset/tree_run.hpp"

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "gltf/document.hpp"
#include "gltf/uri.hpp"
#include "optimizer/content.hpp"
#include "optimizer/markers.hpp"
#include "optimizer/options.hpp"
#include "optimizer/report_sum.hpp"
#include "tiles/content_extensions.hpp"
#include "tiles/gzip.hpp"
#include "tiles/outputs.hpp"
#include "tileset/journal.hpp"
#include "tileset/shared_images.hpp"

namespace muster::tileset {
namespace {

namespace fs = std::filesystem;
using optimizer::Content;
using tiles::Entry;
using tiles::Role;

// Over many files the errors of samples cancel, so each gets few.
constexpr size_t kSampleBytes = size_t{16} << 10;

Json to_json(const FileStamp& stamp) { return Json::array({stamp.size, stamp.modified}); }

Json extensions_of(const Content& content) {
  return Json::object({{"extensionsUsed", Json::array_of(content.used_extensions)},
                       {"extensionsRequired", Json::array_of(content.required_extensions)}});
}

/// Counts a buffer, image or other file that models name.
void add_named_file(const Bytes& bytes, Counts& counts) {
  const image::Info image = image::probe(bytes.span());
  counts.bytes += bytes.size();
  counts.download_bytes += image.texels() > 0 ? bytes.size() : tiles::download_size({bytes}, kSampleBytes);
  counts.textures += image.texels() > 0 ? 1 : 0;
  counts.texels += image.texels();
  counts.gpu_bytes += image.gpu_bytes();
}

class TreeRun {
 public:
  TreeRun(const Path& input, const Path& output, const Options& options)
      : output_(output),
        options_(options),
        tree_(tiles::list_tree(input, options.root, output)),
        shared_(tree_),
        outputs_({options.dry_run, [this](const Path& path) { return is_input(path); }}) {
    if (tree_.entries.empty() && tree_.problems.empty())
      throw Error("the folder holds no model or tile").in_file(input.string());
    if (options.dry_run) return;
    refuse_overlap();
    for (const Entry& entry : tree_.entries) outputs_.claim(output / entry.path);
    journal_.emplace(
        output / text(".muster-{}-of-{}", shard(), options.shard_count),
        hash_of(optimizer::fingerprint(options), properties_.hash(), fs::weakly_canonical(input).string()));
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
    parallel_queue(contents.size(), [&](size_t i) { finish(process(*contents[i])); });
    parallel_queue(tilesets.size(), [&](size_t i) { finish(process(*tilesets[i])); });
    if (journal_) journal_->close();
    std::ranges::stable_sort(total_.failures, {}, &Error::file);
    return std::move(total_);
  }

 private:
  size_t shard() const { return options_.shard % options_.shard_count; }

  /// An output folder inside the input is left out of the run, but the models in it are not ours to replace.
  void refuse_replacing_a_source(const Entry& entry) const {
    const Path output = output_ / entry.path;
    std::error_code missing;
    if (entry.role != Role::model || !fs::is_regular_file(output, missing)) return;
    const Bytes found = read_file(output);
    const Bytes whole = tiles::is_gzip(found.span()) ? tiles::gunzip(found.span()) : found;
    if (tiles::json_in(whole.span()).find(text(R"("generator":"{})", optimizer::kGeneratorPrefix)) !=
            std::string_view::npos ||
        std::ranges::equal(found.span(), tree_.read(entry.path).span()))
      return;
    throw Error("this model in the input's folder is no output of muster's, and would be overwritten",
                "choose another folder")
        .in_file(output.string());
  }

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
    if (gltf::is_inside(to, from))
      std::ranges::for_each(tree_.entries, [&](const Entry& entry) { refuse_replacing_a_source(entry); });
    if (fs::exists(to, missing) && !fs::is_directory(to, missing))
      throw Error("the output must be a folder").in_file(output_.string());
  }

  /// Inputs cannot be outside the root, so only an output that is inside needs them listed.
  bool is_input(const Path& resolved) {
    if (!gltf::is_inside(resolved, fs::weakly_canonical(fs::absolute(tree_.folder.root())))) return false;
    std::call_once(inputs_listed_, isolated, [&] {
      std::error_code broken;
      const auto add = [&](const Path& path) { inputs_.insert(fs::weakly_canonical(fs::absolute(path), broken)); };
      for (const Entry& entry : tree_.entries) add(tree_.folder.path() / entry.path);
      for (const auto& [path, users] : shared_.all_users()) add(tree_.folder.path() / path);
    });
    return inputs_.contains(resolved);
  }

  /// A tile's own buffer must not take the name of a file that is, or may be, copied from the input. Other shards write
  /// too, so that is decided from the input alone.
  bool claim_side_file(const Entry& entry, const OutputFile& file, const Content& content) {
    const Path name = file.path.lexically_relative(output_);
    const Path twin = tree_.folder.path() / name;
    const Path model = Path(name).replace_extension(Path(entry.path).extension());
    std::error_code missing;
    if (model != entry.path && fs::exists(tree_.folder.path() / model, missing)) return false;
    if (fs::exists(twin, missing)) {
      const bool is_read = std::ranges::any_of(
          content.sources, [&](const FileStamp& source) { return is_same_file(source.path, twin); });
      if (!is_read || shared_.users(name.generic_string()) > 1) return false;
    }
    return outputs_.try_claim(file, output_ / entry.path);
  }

  /// Of the models that the whole run rewrites. A shard works out those of the others without writing them.
  const tiles::ExtensionLists& content_extensions() {
    std::call_once(extensions_listed_, isolated, [&] {
      parallel_for(tree_.entries.size(), 1, [&](size_t i) {
        if (i % options_.shard_count == shard() || !tree_.entries[i].is_drawn()) return;
        Stopwatch unused;
        const Content content = make_content(tree_.entries[i], unused, {});
        const std::scoped_lock lock(mutex_);
        extensions_.add(extensions_of(content));
      });
    });
    return extensions_;
  }

  void list_content_extensions(Content& content) {
    tiles::Tile tile = tiles::open_tile(content.files.back().joined());
    const std::string_view source = tiles::json_in(tile.whole.span());
    if (source.find(tiles::kContentGltf) == std::string_view::npos) return;
    Json tileset = Json::parse(source);
    if (!gltf::extension(tileset, tiles::kContentGltf).is_object() ||
        !content_extensions().complete(gltf::edit_extension(tileset, tiles::kContentGltf)))
      return;
    tile.model = Bytes::from(tileset.dump() + '\n');
    content.files.back().pieces = {tiles::pack_tile(tile)};
  }

  /// The record of an earlier run, if what it read and wrote is as it was.
  std::optional<Json> resume(const Entry& entry) const {
    std::optional<Json> record = journal_ ? journal_->find(entry.path) : std::nullopt;
    if (!record || entry.role == Role::tileset) return std::nullopt;  // a tileset depends on its tiles
    const auto is_current = [](const Json::Member& file) { return to_json(FileStamp(file.first)) == file.second; };
    if (!std::ranges::all_of((*record)["read"].members(), is_current) ||
        !std::ranges::all_of((*record)["written"].members(), is_current))
      return std::nullopt;
    record->edit("report").edit("resumed") = entry.is_drawn() ? 1 : 0;
    return record;
  }

  Content make_content(const Entry& entry, Stopwatch& clock, const decltype(optimizer::Source::claim)& claim) {
    const Path output = output_ / entry.path;
    const std::string input = (tree_.folder.path() / entry.path).string();
    Content failed;
    Bytes bytes;
    try {
      bytes = tree_.read(entry.path);
      failed = optimizer::copy_content(bytes, output, entry.is_drawn() ? "failed" : "");
      failed.report.before.download_bytes = tiles::download_size({bytes}, kSampleBytes);
      if (!entry.is_drawn()) return failed;
      Content content = in_file(input, [&] {
        return optimizer::optimize_content(
            {bytes, entry.role, &tree_.folder, entry.path, &shared_, &properties_, claim}, output, options_, clock);
      });
      content.report.before.download_bytes = failed.report.before.download_bytes;
      return content;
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

  bool is_copied(const std::string& path) {
    const std::scoped_lock lock(mutex_);
    return written_copies_.contains(path);
  }

  /// Adds the files that the content still names. Another tile may be writing one; they are only ever whole.
  void add_copies(const Entry& entry, Content& content, Json& record) {
    std::vector<OutputFile> files;
    for (const std::string& uri : content.copies) {
      try {
        const std::string path = tree_.folder.follow(entry.path, uri);
        if (std::ranges::binary_search(tree_.entries, path, {}, &Entry::path)) continue;
        content.sources.emplace_back(fs::weakly_canonical(tree_.folder.path() / path));
        const OutputFile copy{output_ / path, {tree_.read(path)}};
        record.edit("copies").edit(path) = copy.size();
        // A link in the output may lead back to the file itself.
        if (options_.dry_run || is_copied(path) || is_same_file(copy.path, tree_.folder.path() / path)) continue;
        outputs_.claim_copy(copy, output_ / entry.path);
        files.push_back(copy);
      } catch (Error& error) {
        if (content.report.failures.empty())
          content.report.failures.push_back(error.in_file((tree_.folder.path() / entry.path).string()));
      }
    }
    for (const auto& [path, bytes] : content.shared_images) {
      Report counts;
      add_named_file(bytes, counts.after);
      record.edit("made").edit(path).edit("after") = optimizer::to_json(counts)["after"];
      const OutputFile image{output_ / path, {bytes}};
      if (options_.dry_run || is_copied(path) || std::ranges::count(files, image.path, &OutputFile::path) > 0) continue;
      outputs_.claim_copy(image, output_ / entry.path);
      files.push_back(image);
    }
    content.files.insert(content.files.begin(), files.begin(), files.end());
  }

  std::pair<Report, Json> process(const Entry& entry) {
    if (std::optional<Json> record = resume(entry))
      return {optimizer::report_from_json((*record)["report"]), std::move(*record)};
    Stopwatch clock;
    Json record;
    const FileStamp input(tree_.folder.path() / entry.path);
    Content content = make_content(entry, clock, [&](const OutputFile& file, const Content& so_far) {
      return claim_side_file(entry, file, so_far);
    });
    if (entry.role == Role::tileset && content.report.failures.empty()) list_content_extensions(content);
    content.sources.insert(content.sources.begin(), input);
    record.edit("extensions") = extensions_of(content);
    Report& report = content.report;
    report.files = entry.is_drawn() ? 1 : 0;
    report.before.bytes = input.size;
    report.after.bytes = 0;
    for (const OutputFile& file : content.files) {
      report.after.bytes += file.size();
      report.after.download_bytes += tiles::download_size(file.pieces, kSampleBytes);
    }
    add_copies(entry, content, record);
    for (const FileStamp& source : content.sources) record.edit("read").edit(source.path.string()) = to_json(source);
    if (!journal_) return {std::move(report), std::move(record)};

    outputs_.write(content.files, content.sources, journal_->folder());
    if (!content.files.empty())
      record.edit("written").edit(content.files.back().path.string()) = to_json(FileStamp(content.files.back().path));
    record.edit("report") = optimizer::to_json(report);
    if (report.failures.empty()) journal_->record(entry.path, record);
    report.passes.push_back({"write", clock.lap()});
    return {std::move(report), std::move(record)};
  }

  void finish(std::pair<Report, Json> result) {
    auto& [report, record] = result;
    const std::scoped_lock lock(mutex_);
    // A file that several tiles name is counted once.
    for (const auto& [path, stamp] : std::span(record["read"].members()).subspan(1)) {
      if (read_files_.insert(path).second) add_named_file(read_file(path), report.before);
    }
    for (const auto& [path, size] : record["copies"].members()) {
      if (written_copies_.insert(path).second) add_named_file(read_file(tree_.folder.path() / path), report.after);
    }
    for (const auto& [path, counts] : record["made"].members()) {
      if (written_copies_.insert(path).second) optimizer::add_report(report, optimizer::report_from_json(counts));
    }
    if (record["extensions"]["extensionsUsed"] != Json::array()) extensions_.add(record["extensions"]);
    optimizer::add_report(total_, report);
    if (options_.progress) options_.progress(++done_, count_);
  }

  const Path& output_;
  const Options& options_;
  optimizer::PropertyFile properties_{options_};
  tiles::Tree tree_;
  SharedImages shared_;
  tiles::Outputs outputs_;
  std::optional<Journal> journal_;
  std::once_flag inputs_listed_;
  std::set<Path> inputs_;  ///< resolved
  std::once_flag extensions_listed_;
  tiles::ExtensionLists extensions_;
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

}  // namespace muster::tileset
