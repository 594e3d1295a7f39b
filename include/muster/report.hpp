#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "muster/error.hpp"

namespace muster {

/// What a model costs. Draws and triangles cover all its scenes.
struct Counts {
  uint64_t draws = 0;
  uint64_t materials = 0;
  uint64_t textures = 0;  ///< images
  uint64_t texels = 0;
  uint64_t triangles = 0;
  uint64_t bytes = 0;           ///< with external files
  uint64_t download_bytes = 0;  ///< the same under gzip; estimated from samples of a large file
  uint64_t gpu_bytes = 0;       ///< vertices, indices, and textures with their mip levels
};

struct PassTime {
  std::string pass;
  double milliseconds = 0;
};

/// Why some of the remaining draws exist. Each draw is counted under exactly one reason.
struct DrawReason {
  std::string id;
  std::string cause;
  std::string remedy;
  uint64_t draws = 0;
  std::vector<std::string> examples;  ///< names of a few objects
  /// The most of these draws that `Options::max_draws` could buy, and about what they would add to the file.
  uint64_t for_sale = 0;
  uint64_t price_bytes = 0;
};

/// An extension that the output requires and the input did not.
struct NewRequirement {
  std::string extension;
  std::string avoid_with;
};

/// Files that were copied byte for byte.
struct Copied {
  std::string reason;
  uint64_t files = 0;
};

/// How many names a pattern of `keep` or `keep_materials` matched.
struct PatternUse {
  std::string option;  ///< the flag and its pattern, as in "--keep door_*"
  uint64_t matches = 0;
  std::string near_miss;  ///< a name that it nearly matches; may be empty
};

/// About how many bytes one cause added to the files that grew.
struct Growth {
  std::string cause;
  uint64_t bytes = 0;
};

/// What came of `Options::properties`.
struct PropertyJoin {
  uint64_t rows = 0;
  std::vector<uint32_t> matched_rows;  ///< the numbers of those that found an object, in order
  uint64_t unmatched_objects = 0;

  uint64_t unmatched_rows() const { return rows - matched_rows.size(); }
};

struct Report {
  Counts before;
  Counts after;
  /// Of the input's draws; the three add up to `before.draws`.
  uint64_t merged = 0;
  uint64_t instanced = 0;
  uint64_t left = 0;
  uint64_t single_sided = 0;         ///< triangles that lost a back face that could not be seen
  uint64_t rigid_to_skin_saves = 0;  ///< with the option off, the most draws that it would save
  std::vector<DrawReason> reasons;   ///< costliest first
  std::vector<NewRequirement> new_requirements;
  std::vector<std::string> notes;
  std::vector<PassTime> passes;  ///< summed over all threads for a tileset or folder

  uint64_t files = 0;    ///< models and tiles
  uint64_t resumed = 0;  ///< those that an interrupted run had finished
  std::vector<Copied> copied;
  std::vector<Error> failures;
  uint64_t failed_checks = 0;  ///< the failures that were a CheckFailure
  std::vector<PatternUse> patterns;
  std::vector<Growth> growth;  ///< largest first
  std::string allowed;         ///< the loss that the output records, or one file of it; empty if there is none
  PropertyJoin properties;
};

}  // namespace muster
