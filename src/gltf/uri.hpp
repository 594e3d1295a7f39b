#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/file.hpp"

namespace muster::gltf {

/// Where a model's URIs lead. With no folder, only data URIs can be loaded.
struct Location {
  Path folder;
  Path root;                                            ///< no URI may leave it; the folder itself if empty
  std::map<std::string, Bytes, std::less<>> unwritten;  ///< by URI: files that are not on disk yet
  bool skips_lost_side_files = false;                   ///< so that a comparison can report them

  static Location of_file(const Path& file, const Path& root = {});
};

bool is_data_uri(std::string_view uri);
/// True for a scheme such as https, which muster never fetches.
bool is_remote_uri(std::string_view uri);

Bytes decode_data_uri(std::string_view uri);

/// The names that a local URI may stand for, likeliest first: some exporters do not encode, and some add a query.
std::vector<std::string> names_in_uri(std::string_view uri);

/// The existing file that `uri` names. Refuses one outside the root, also through a link.
Path resolve_uri(const Location& location, std::string_view uri);

/// Whether a string that may be anything is the URI of a file under the root.
bool names_a_file(const Location& location, std::string_view text);

/// Both must be resolved already.
bool is_inside(const Path& path, const Path& root);

std::string percent_decoded(std::string_view uri);
std::string encode_uri(std::string_view name);

}  // namespace muster::gltf
