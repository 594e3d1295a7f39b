#pragma once

// One file of any kind, from its bytes to the files that replace it.

#include "base/stopwatch.hpp"
#include "muster/optimize.hpp"
#include "optimizer/analyze/input.hpp"
#include "optimizer/metadata/properties.hpp"
#include "tiles/tree.hpp"

namespace muster::optimizer {

struct Content;

struct Source {
  Bytes bytes;
  tiles::Role role;
  const tiles::Folder* folder;  ///< null in memory
  std::string path;             ///< in that folder
  ImageLibrary* library;        ///< null for a lone file, whose images are all embedded
  const PropertyFile* properties;
  /// Asked for each file that would go beside the output, with the files that have been read.
  std::function<bool(const OutputFile&, const Content&)> claim;
};

struct Content {
  std::vector<OutputFile> files;  ///< the file itself comes last
  Report report;
  std::vector<FileStamp> sources;            ///< other files that were read
  std::vector<std::string> copies;           ///< URIs that the output still names, whose files must be copied beside it
  std::vector<std::string> used_extensions;  ///< of the models that were rewritten
  std::vector<std::string> required_extensions;
  std::vector<std::pair<std::string, Bytes>>
      shared_images;  ///< new ones that other models may name too, by their path in the folder
};

/// The options, less what the clients of such a tile could not read.
Options options_for(const gltf::Document& document, tiles::Container container, tiles::Role role, Options options);

/// `output` gives the format of a bare model, and the names of the files beside a .gltf.
Content optimize_content(const Source& source, const Path& output, const Options& options, Stopwatch& clock);

/// The file as it is, with the reason in its report.
Content copy_content(const Bytes& bytes, const Path& output, std::string_view reason);

}  // namespace muster::optimizer
