#include <hwy/targets.h>

#include <algorithm>

#include "support.hpp"

namespace muster::test {
namespace {

TEST(Images, LosslessEncodingsKeepEveryTexelAtAnyWidth) {
  Random random(1);
  const int64_t all = hwy::SupportedTargets();
  for (const image::Encoding encoding : {image::Encoding::png, image::Encoding::lossless_webp}) {
    for (const bool keep_alpha : {false, true}) {
      for (const int width : {1, 2, 3, 5, 16, 17, 18, 64, 65, 66, 2100}) {
        // The widest has two strips. Each width gets another instruction set.
        hwy::SetSupportedTargetsForTest(width % 3 == 0   ? 0
                                        : width % 3 == 1 ? HWY_STATIC_TARGET
                                                         : HWY_STATIC_TARGET | (all & HWY_AVX2));
        const image::Pixels pixels(width, 70);
        for (size_t i = 0; i < pixels.bytes.size(); ++i)
          pixels.bytes.data()[i] = static_cast<uint8_t>(i % 4 == 3 && !keep_alpha ? 255 : random.whole(0, 255));
        const image::Pixels again = image::decode(image::encode(pixels, encoding, keep_alpha).span());
        EXPECT_TRUE(std::ranges::equal(again.bytes.share().span(), pixels.bytes.share().span())) << "width " << width;
      }
    }
  }
}

TEST(Images, APngDoesNotDependOnWhereTheEncoderIsInMemory) {
  Random random(1);
  for (int round = 0; round < 10; ++round) {
    const image::Pixels pixels(24, 24);
    std::generate_n(pixels.bytes.data(), pixels.bytes.size(), [&] { return random.whole(0, 1); });
    const Hash first = hash_bytes(image::encode(pixels, Encoding::png, true).span());
    std::vector<Buffer> ballast;
    for (int i = 0; i < 3000; ++i) {
      ballast.emplace_back(70'000);
      ASSERT_EQ(hash_bytes(image::encode(pixels, Encoding::png, true).span()), first);
    }
  }
}

TEST(Images, TheLowestAlphaIsFoundInAnyRow) {
  for (const int row : {0, 4, 7}) {
    for (const float alpha : {0.0F, 0.2F}) {
      const Bytes png =
          paint({8, 8}, Encoding::png, [&](int x, int y) { return vec4(1, 1, 1, x == 5 && y == row ? alpha : 0.6F); });
      EXPECT_EQ(image::decode(png.span(), image::Wanted::lowest_alpha).lowest_alpha(), 255 * alpha);
    }
  }
}

}  // namespace
}  // namespace muster::test
