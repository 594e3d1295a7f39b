// Prints the milliseconds that any tool needs to turn IN into RESULT: reading the file, decoding the images that
// changed, encoding the new ones, and writing. It uses muster's codecs, on all cores.

#include <algorithm>
#include <cstdio>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "base/stopwatch.hpp"
#include "gltf/read.hpp"
#include "image/image.hpp"

namespace muster {
namespace {

std::vector<Bytes> images_only_in(const gltf::Document& document, const gltf::Document& other) {
  Numbering seen;
  for (const gltf::Image& image : other.images) seen.add(hash_bytes(image.bytes.span()));
  std::vector<Bytes> images;
  for (const gltf::Image& image : document.images) {
    if (seen.add(hash_bytes(image.bytes.span())).is_new && image::probe(image.bytes.span()).decodable)
      images.push_back(image.bytes);
  }
  return images;
}

double floor_of(const Path& input, const Path& result, const Path& scratch) {
  const gltf::Document before = gltf::read(input);
  const gltf::Document after = gltf::read(result);
  const std::vector<Bytes> sources = images_only_in(before, after);
  const std::vector<Bytes> pages = images_only_in(after, before);
  std::vector<image::Pixels> pixels;
  pixels.reserve(pages.size());
  for (const Bytes& page : pages) pixels.push_back(image::decode(page.span()));
  const Bytes output = read_file(result);

  std::array<double, 3> times{};
  for (double& time : times) {
    std::filesystem::remove(scratch);
    Stopwatch clock;
    [[maybe_unused]] const volatile Hash touched = hash_bytes(read_file(input).span());
    parallel_for(sources.size(), 1, [&](size_t i) { image::decode(sources[i].span()); });
    parallel_for(pages.size(), 1, [&](size_t i) {
      const image::Info info = image::probe(pages[i].span());
      image::encode(pixels[i], image::encoding_of(info), info.has_alpha);
    });
    write_files({{scratch, {output}}});
    time = clock.lap();
  }
  std::filesystem::remove(scratch);
  return std::ranges::min(times);
}

}  // namespace
}  // namespace muster

int main(int count, char** arguments) {
  try {
    if (count != 3) muster::fail("usage: muster-floor IN RESULT");
    std::printf("%.3f\n", muster::floor_of(arguments[1], arguments[2], std::string(arguments[2]) + ".floor"));
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
  }
}
