#include "muster/optimize.hpp"

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "gltf/read.hpp"
#include "optimize/pipeline.hpp"

namespace muster {
namespace {

void refuse_overwriting(const Path& output, const Path& input) {
  std::error_code missing;
  if (std::filesystem::equivalent(output, input, missing)) {
    throw Error("this is part of the input, which muster never overwrites", "choose another output")
        .in_file(output.string());
  }
}

}  // namespace

Report optimize(const Path& input, const Path& output, const Options& options) {
  optimizer::check_options(options);
  if (!(options.dry_run && output.empty()) && extension_of(output) != ".glb" && extension_of(output) != ".gltf") {
    throw Error("the output must end in .glb or .gltf").in_file(output.string());
  }
  refuse_overwriting(output, input);
  Report report;
  with_threads(options.threads, [&] {
    Stopwatch clock;
    gltf::Document document = gltf::read(input, options.root);
    const gltf::Serialized result =
        in_file(input.string(), [&] { return optimizer::run_passes(document, options, output, clock, report); });
    for (const OutputFile& file : result.files) {
      for (const Path& source : document.source_files) refuse_overwriting(file.path, source);
    }
    if (options.dry_run) return;
    write_files(result.files);
    report.passes.push_back({"write", clock.lap()});
  });
  return report;
}

Optimized optimize(std::span<const uint8_t> model, const Options& options) {
  optimizer::check_options(options);
  Optimized optimized;
  with_threads(options.threads, [&] {
    Stopwatch clock;
    gltf::Document document = gltf::read(Bytes::borrow(model), {options.root, options.root});
    const gltf::Serialized result = optimizer::run_passes(document, options, {}, clock, optimized.report);
    if (options.dry_run) return;
    optimized.glb.reserve(result.size());
    for (const Bytes& piece : result.files.back().pieces)
      optimized.glb.insert(optimized.glb.end(), piece.data(), piece.data() + piece.size());
  });
  return optimized;
}

}  // namespace muster
