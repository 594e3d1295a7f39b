#include "optimizer/single_file.hpp"

#include <set>

#include "base/error.hpp"
#include "optimizer/content.hpp"
#include "tiles/gzip.hpp"
#include "tiles/outputs.hpp"

namespace muster::optimizer {
namespace {

void check_output_name(const Path& input, const Path& output, const Bytes& bytes) {
  const std::string extension = extension_of(output);
  const bool is_model = is_model_extension(extension);
  if (is_model == (tiles::open_tile(bytes).container == tiles::Container::bare) || extension == extension_of(input))
    return;
  throw Error(is_model ? "a tile keeps its container" : "the output must end in .glb or .gltf",
              is_model ? "end the output as the input ends" : "")
      .in_file(output.string());
}

/// The files that a tile still names, and those that they name, to go beside an output in another folder.
std::vector<OutputFile> copy_named_files(const tiles::Folder& folder, const std::string& from,
                                         const std::vector<std::string>& uris, const Path& to,
                                         std::set<std::string>& copied, std::vector<FileStamp>& sources) {
  std::vector<OutputFile> files;
  for (const std::string& uri : uris) {
    const std::string path = folder.follow(from, uri);
    if (is_same_file(folder.path() / path, to / path) || !copied.insert(path).second) continue;
    const Bytes bytes = read_file(sources.emplace_back(std::filesystem::canonical(folder.path() / path)).path);
    if (is_model_extension(extension_of(path)))
      extend(files, copy_named_files(folder, path, tiles::links_of(tiles::open_tile(bytes)), to, copied, sources));
    files.push_back({to / path, {bytes}});
  }
  return files;
}

}  // namespace

Report optimize_file(const Path& input, const Path& output, const Options& options) {
  Stopwatch clock;
  tiles::Outputs outputs({.is_dry_run = options.dry_run});
  outputs.protect(input);
  outputs.claim(output);
  const FileStamp stamp(input);
  const Bytes bytes = read_file(input);
  if (!output.empty()) check_output_name(input, output, bytes);
  const auto protect_sources = [&](const Content& content) {
    for (const FileStamp& source : content.sources) outputs.protect(source.path);
  };
  const auto claim = [&](const OutputFile& file, const Content& content) {
    protect_sources(content);
    return outputs.try_claim(file, output);
  };
  const PropertyFile properties(options);
  const tiles::Folder folder(input.parent_path(), options.root);
  const std::string name = input.filename().string();
  Content content =
      optimize_content({bytes, tiles::Role::model, &folder, name, nullptr, &properties, claim}, output, options, clock);

  std::set<std::string> copied;
  std::vector<OutputFile> files =
      copy_named_files(folder, name, content.copies, output.parent_path(), copied, content.sources);
  protect_sources(content);
  outputs.claim(output);  // now that all inputs are known
  for (size_t i = 0; !output.empty() && i < files.size(); ++i) outputs.claim_copy(files[i], output);
  extend(files, std::move(content.files));

  Report& report = content.report;
  report.files = 1;
  report.before.bytes = report.after.bytes = 0;
  content.sources.push_back(stamp);
  std::set<Path> counted;
  for (const FileStamp& source : content.sources) {
    if (!counted.insert(source.path).second) continue;
    report.before.bytes += source.size;
    report.before.download_bytes += tiles::download_size({source == stamp ? bytes : read_file(source.path)});
  }
  for (const OutputFile& file : files) {
    report.after.bytes += file.size();
    report.after.download_bytes += tiles::download_size(file.pieces);
  }
  outputs.write(files, content.sources);
  if (!options.dry_run) report.passes.push_back({"write", clock.lap()});
  return std::move(report);
}

}  // namespace muster::optimizer
