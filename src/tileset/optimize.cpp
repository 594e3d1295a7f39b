#include "muster/optimize.hpp"

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "optimizer/options.hpp"
#include "optimizer/single_file.hpp"
#include "tiles/tree.hpp"
#include "tileset/tree_run.hpp"

namespace muster {

Report optimize(const Path& input, const Path& output, const Options& options) {
  optimizer::check_options(options);
  if (output.empty() && !options.dry_run) throw Error("no output was named", "add -o OUT, or --dry-run");
  const bool is_tree = tiles::is_tree(input);
  if (is_tree && (extension_of(output) == ".glb" || extension_of(output) == ".json")) {
    throw Error("the output of a tileset or folder is a folder").in_file(output.string());
  }
  if (!is_tree && options.shard_count > 1) fail("--shard needs a tileset or a folder");
  Report report;
  with_threads(options.threads, [&] {
    report = is_tree ? tileset::optimize_tree(input, output, options)
                     : in_file(input.string(), [&] { return optimizer::optimize_file(input, output, options); });
  });
  return report;
}

}  // namespace muster
