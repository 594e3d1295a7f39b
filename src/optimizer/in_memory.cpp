#include "base/parallel.hpp"
#include "optimizer/content.hpp"
#include "optimizer/options.hpp"
#include "tiles/gzip.hpp"

namespace muster {

Optimized optimize(std::span<const uint8_t> model, const Options& options) {
  optimizer::check_options(options);
  Optimized optimized;
  with_threads(options.threads, [&] {
    Stopwatch clock;
    const optimizer::PropertyFile properties(options);
    optimizer::Content content = optimizer::optimize_content(
        {Bytes::borrow(model), tiles::Role::model, nullptr, {}, nullptr, &properties}, {}, options, clock);
    const OutputFile& file = content.files.back();
    optimized.report = std::move(content.report);
    optimized.report.files = 1;
    optimized.report.after.bytes = file.size();
    optimized.report.before.download_bytes = tiles::download_size({Bytes::borrow(model)});
    optimized.report.after.download_bytes = tiles::download_size(file.pieces);
    if (options.dry_run) return;
    optimized.bytes.reserve(file.size());
    for (const Bytes& piece : file.pieces)
      optimized.bytes.insert(optimized.bytes.end(), piece.data(), piece.data() + piece.size());
  });
  return optimized;
}

}  // namespace muster
