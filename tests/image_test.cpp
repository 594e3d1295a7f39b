#include <algorithm>

#include "support.hpp"

namespace muster::test {
namespace {

TEST(Images, LosslessEncodingsKeepEveryTexelAtAnyWidth) {
  Random random(1);
  for (const image::Encoding encoding : {image::Encoding::png, image::Encoding::lossless_webp}) {
    for (const bool keep_alpha : {false, true}) {
      for (int width = 1; width <= 9; ++width) {
        const image::Pixels pixels(width, 70);
        for (size_t i = 0; i < pixels.bytes.size(); ++i)
          pixels.bytes.data()[i] = static_cast<uint8_t>(i % 4 == 3 && !keep_alpha ? 255 : random.whole(0, 255));
        const image::Pixels again = image::decode(image::encode(pixels, encoding, keep_alpha).span());
        EXPECT_TRUE(std::ranges::equal(again.bytes.share().span(), pixels.bytes.share().span())) << "width " << width;
      }
    }
  }
}

}  // namespace
}  // namespace muster::test
