#pragma once

#include <limits>
#include <string_view>

#include "base/hash.hpp"
#include "muster/optimize.hpp"

namespace muster::optimizer {

/// An option, as the command line shows it.
struct OptionInfo {
  std::string_view flag;  ///< one that starts with "--no-" clears its bool, and any other sets it
  std::string_view value_name;
  std::string_view help;
  double least = -std::numeric_limits<double>::infinity();
  double most = std::numeric_limits<double>::infinity();
  std::string_view bare_value;  ///< what the flag means with no value; empty if it needs one
};

/// Calls `visit(info, member)` for each option that the output depends on. The command line, the range checks and the
/// fingerprint all come from this list.
template <class AnyOptions, class Visit>
void for_each_option(AnyOptions& options, const Visit& visit) {
  // This stops compiling when Options gains a member, which must then be listed, or said here not to matter.
  [[maybe_unused]] auto& [ids, dedup, prune, instance, fold, atlas, single_side, merge, reorder, keep, cell_size,
                          texture_budget, page_size, single_side_openness, compression, quantize, texture_format,
                          rigid_to_skin, root, threads, dry_run, verify, shard, shard_count, progress, keep_materials,
                          engine_names, max_draws, max_texture_size, texture_quality, simplify, simplify_clips,
                          cut_triangles, price_download, texture_progress, properties, properties_key] = options;
  using Info = OptionInfo;
  visit(Info{"--compress", "", "Geometry compression (default: keep the input's)"}, compression);
  visit(Info{"--quantize", "[DISTANCE]", "Store vertices in fewer bits, moving none by more than this (default: 0.001)",
             1e-12, 1e12, "0.001"},
        quantize);
  visit(
      Info{"--simplify", "[ERROR]",
           "Drop triangles, moving no surface by more than this length or percentage (default: auto)", 0, 1e12, "auto"},
      simplify);
  visit(Info{"--simplify-clips", "[ERROR]",
             "Drop and quantize keys, moving no vertex by more than this (default: auto)", 0, 1e12, "auto"},
        simplify_clips);
  visit(Info{"--cut-triangles", "", "Cut triangles where a texture repeats, so that it fits an atlas"}, cut_triangles);
  visit(Info{"--price-download", "", "Price draws in bytes after gzip or brotli, for the smallest download"},
        price_download);
  visit(Info{"--texture-format", "", "Convert the images (default: keep their formats)"}, texture_format);
  visit(Info{"--max-texture-size", "TEXELS", "Make textures with a longer side smaller", 1, 16384}, max_texture_size);
  visit(Info{"--texture-quality", "Q", "Encode lossy images at this quality, from 1 to 100", 1, 100}, texture_quality);
  visit(Info{"--max-draws", "N", "Spend the bytes that it takes to leave N draws, or exit 1", 1}, max_draws);
  visit(Info{"--verify", "", "Compare the result with the input, and write nothing if it differs"}, verify);
  visit(Info{"--keep", "PATTERN", "Leave nodes of this name as nodes; * and ? match anything; repeatable"}, keep);
  visit(Info{"--keep-material", "PATTERN", "Keep materials of this name apart, and named; repeatable"}, keep_materials);
  visit(Info{"--cell-size", "SIZE", "Width of a cell, in the model's units (default: 150 m)", 0}, cell_size);
  visit(Info{"--texture-budget", "TIMES", "Most texels, as a multiple of the input's (default: 2)", 1, 1e6},
        texture_budget);
  visit(Info{"--page-size", "TEXELS", "Longest side of an atlas page (default: 4096)", 64, 16384}, page_size);
  visit(Info{"--single-side-openness", "X", "Also single-side shells this open (0 to 1), and lone ones", 0, 1},
        single_side_openness);
  visit(Info{"--no-ids", "", "Write no feature ids or object table: merged objects lose their names"}, ids);
  visit(Info{"--no-dedup", "", "Keep duplicate images, samplers, materials and geometry"}, dedup);
  visit(Info{"--no-prune", "", "Keep what nothing uses"}, prune);
  visit(Info{"--no-instance", "", "Make no instances"}, instance);
  visit(Info{"--no-fold", "", "Keep materials of different factors apart"}, fold);
  visit(Info{"--no-atlas", "", "Keep textures as they are"}, atlas);
  visit(Info{"--no-single-side", "", "Keep hidden back faces, for viewers that cut sections"}, single_side);
  visit(Info{"--no-merge", "", "Merge nothing"}, merge);
  visit(Info{"--no-reorder", "", "Keep the order of triangles"}, reorder);
  visit(Info{"--no-rigid-to-skin", "", "Leave parts that move separately with their meshes"}, rigid_to_skin);
  visit(Info{"--no-engine-names", "", "Also merge the colliders and LODs that game engines find by name"},
        engine_names);
}

/// Throws Error for an option that is out of range.
void check_options(const Options& options);

/// Whether images are converted, resized or encoded anew.
inline bool recodes_images(const Options& options) {
  return options.texture_format != TextureFormat::keep || options.max_texture_size || options.texture_quality;
}

inline bool asks_for_ktx2(const Options& options) { return options.texture_format >= TextureFormat::ktx2; }

/// The same for options that give the same output.
Hash fingerprint(const Options& options);

}  // namespace muster::optimizer
