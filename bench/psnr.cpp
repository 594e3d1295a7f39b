// Prints the PSNR of the second image against the first.

#include <fmt/base.h>

#include "base/file.hpp"
#include "image/image.hpp"

int main(int count, char** arguments) {
  if (count != 3) return 2;
  try {
    const auto pixels_in = [](const char* path) { return muster::image::decode(muster::read_file(path).span()); };
    fmt::println("{}", muster::image::psnr(pixels_in(arguments[1]), pixels_in(arguments[2])));
  } catch (...) {
    return 2;
  }
}
