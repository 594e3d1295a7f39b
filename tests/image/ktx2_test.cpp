#include <hwy/targets.h>

#include "base/parallel.hpp"
#include "fuzz/targets.hpp"
#include "image/ktx2/uastc_block.hpp"
#include "image/mipmapped.hpp"
#include "support.hpp"

namespace muster::test {
namespace {

using image::Pixels;
using image::ktx2::Settings;

/// Decodes a file, and keeps both for the reference transcoder to check.
Pixels kept(const Bytes& file, std::string_view name) {
  const Pixels pixels = image::decode(file.span());
  const Path path = Path(MUSTER_TEST_OUTPUT_DIR) / "images" / text("{}.ktx2", name);
  save(path, file);
  save(Path(path).replace_extension("rgba"), pixels.bytes.share());
  return pixels;
}

/// Gradients, grain, hard edges, flat parts, and a disc of alpha.
Pixels medley(ivec2 size, bool has_alpha) {
  Random random(3);
  return pixels_of(size, [&](int x, int y) {
    vec4 colour = clouds(x, y);
    if (y % 64 < 16) colour = vec4(vec3(colour) + static_cast<float>(random.between(-0.05, 0.05)), 1);
    if (y % 64 >= 48) colour = (x + y / 3) % 50 < 3 ? vec4(0, 0, 0, 1) : vec4(0.9F, 0.7F, 0.2F, 1);
    if (has_alpha) colour.a = std::clamp(5 - glm::distance(vec2(x, y), vec2(40)) / 8, 0.0F, 1.0F);
    return colour;
  });
}

Bytes encoded(const Pixels& pixels, const Settings& settings) {
  return image::encode_ktx2(pixels, settings, {.is_srgb = settings.is_srgb});
}

class Ktx2 : public ::testing::TestWithParam<bool> {
 protected:
  static bool is_uastc() { return GetParam(); }
  static std::string name(std::string_view what) { return text("{}-{}", is_uastc() ? "uastc" : "etc1s", what); }
};

TEST_P(Ktx2, KeepsThePictureAndSaysWhatItHolds) {
  for (const bool has_alpha : {false, true}) {
    const Pixels source = medley({132, 76}, has_alpha);
    const Bytes file = encoded(source, {is_uastc(), has_alpha, has_alpha});
    const image::Info info = image::probe(file.span());
    EXPECT_EQ(std::tuple(info.plain, info.is_uastc, info.has_alpha, info.is_srgb),
              std::tuple(true, is_uastc(), has_alpha, has_alpha));
    EXPECT_GT(psnr(source, kept(file, name(has_alpha ? "alpha" : "opaque"))), is_uastc() ? 37 : 31);
  }
}

TEST_P(Ktx2, AnySizeBecomesWholeBlocks) {
  for (const ivec2 size : {ivec2(1, 1), ivec2(3, 50), ivec2(301, 4), ivec2(12, 12)}) {
    const Pixels decoded = kept(encoded(medley(size, false), {is_uastc()}), name(text("{}x{}", size.x, size.y)));
    EXPECT_EQ(ivec2(decoded.width, decoded.height), (size + 3) / 4 * 4);
    EXPECT_NEAR(decoded.at(0, 0)[1], 128, 24);
  }
}

TEST_P(Ktx2, FlatColoursStayAndTakeNextToNothing) {
  const Pixels source = pixels_of({256, 256}, [](int x, int) {
    return x < 64 ? vec4(1) : x < 128 ? vec4(0, 0, 0, 1) : vec4(0.3, 0.55, 0.71, 1);
  });
  const Bytes file = encoded(source, {.is_uastc = is_uastc(), .quality = 30});
  const Pixels decoded = kept(file, name("flat"));
  EXPECT_LT(file.size(), 1500);
  for (const int x : {30, 100, 200}) {
    for (size_t k = 0; k < 4; ++k)
      EXPECT_NEAR(decoded.at(x, 99)[k], source.at(x, 99)[k], is_uastc() || x < 128 ? 0 : 3);
  }
}

TEST_P(Ktx2, ALowerQualityIsSmallerAndWorse) {
  Random random(2);
  const Pixels source = pixels_of({128, 128}, [&](int x, int y) {
    return clouds(x / 8, y / 8) + vec4(vec3(static_cast<float>(random.between(-0.02, 0.02))), 0);
  });
  const Bytes fine = encoded(source, {.is_uastc = is_uastc(), .quality = 100});
  const Bytes coarse = encoded(source, {.is_uastc = is_uastc(), .quality = 1});
  EXPECT_LT(coarse.size(), fine.size() * 9 / 10);
  EXPECT_LT(psnr(source, kept(coarse, name("coarse"))), psnr(source, kept(fine, name("fine"))));
}

TEST_P(Ktx2, TheBytesAreTheSameOnAnyThreadsAndInstructionSet) {
  const Pixels source = medley({1028, 264}, true);
  const Pixels small = medley({100, 64}, true);
  const Settings settings{is_uastc(), true, true};
  const Bytes usual = encoded(source, settings);
  kept(usual, name("strips"));
  with_threads(1, [&] { EXPECT_TRUE(std::ranges::equal(encoded(source, settings).span(), usual.span())); });
  const Bytes widest = encoded(small, settings);
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    EXPECT_TRUE(std::ranges::equal(encoded(small, settings).span(), widest.span())) << hwy::TargetName(target);
    hwy::SetSupportedTargetsForTest(0);
  }
}

TEST_P(Ktx2, DamageIsAnErrorOrAnotherPicture) {
  const Bytes file = encoded(medley({40, 64}, true), {is_uastc(), true, true});
  for (const size_t size : {size_t{12}, size_t{100}, file.size() / 2, file.size() - 1})
    EXPECT_CONTAINS(error_of([&] { optimize(poster(file.slice(0, size)).glb().span()); }), "images[0]: damaged KTX2");
  Random random(5);
  int refused = 0;
  for (int round = 0; round < 400; ++round) {
    std::vector<uint8_t> bytes(file.span().begin(), file.span().end());
    bytes[static_cast<size_t>(random.whole(12, static_cast<int>(bytes.size()) - 1))] ^=
        static_cast<uint8_t>(1 << random.whole(0, 7));
    refused += error_of([&] { fuzz::ktx2(bytes); }).empty() ? 0 : 1;
  }
  EXPECT_GT(refused, 20);
}

INSTANTIATE_TEST_SUITE_P(Codecs, Ktx2, ::testing::Bool());

TEST(Etc1s, MoreColoursAndPatternsThanACodebookHoldsStillFit) {
  Random random(7);
  std::vector<vec4> colours(size_t{160} * 160);
  for (vec4& colour : colours) colour = random.colour();
  const Pixels source = pixels_of({640, 640}, [&](int x, int y) {
    const vec4& colour = colours[static_cast<size_t>(y) / 4 * 160 + static_cast<size_t>(x) / 4];
    return vec4(vec3(colour) + (random.chance(0.5) ? 1.0F : -1.0F) * 0.3F * std::fmod(100 * colour.r, 1.0F), 1);
  });
  EXPECT_GT(psnr(source, kept(image::ktx2::encode({&source, 1}, {.quality = 100}), "etc1s-crowded")), 27);
}

TEST(Uastc, EveryModeAndPatternDecodes) {
  using namespace image::ktx2;
  constexpr size_t kColumns = 60;
  Random random(9);
  std::vector<PackedBlock> blocks;
  for (size_t i = 0; i < kModes.size() * kColumns; ++i) {
    const auto& mode = kModes[i / kColumns];
    UastcBlock block{static_cast<uint8_t>(i / kColumns), static_cast<uint8_t>(i % patterns_of(i / kColumns).size()),
                     static_cast<uint8_t>(i % mode.channels)};
    for (uint8_t& value : block.endpoints)
      value = static_cast<uint8_t>(random.whole(0, (mode.radix << mode.endpoint_bits) - 1));
    for (auto& plane : block.weights) {
      for (uint8_t& weight : plane) weight = static_cast<uint8_t>(random.whole(0, (1 << mode.weight_bits) - 1));
    }
    const uint8_t red = block.endpoints[0];
    blocks.push_back(block.mode == kSolidMode
                         ? pack_solid({red, block.endpoints[1], block.endpoints[2], block.endpoints[3]})
                         : pack(block));
    if (block.mode == kSolidMode) {
      EXPECT_EQ(unpack(blocks.back())[5][0], red);
    }
  }
  // A file of that size, with these blocks in place of its own, and not under zstd.
  const Pixels blank = pixels_of({4 * kColumns, 4 * kModes.size()}, clouds);
  const Bytes usual = encode({&blank, 1}, {.is_uastc = true, .has_alpha = true});
  const Bytes data = Bytes::from(blocks);
  const size_t start = round_up(load<uint64_t>(usual.data() + 80), 16);
  std::vector<uint8_t> file(usual.data(), usual.data() + start);
  file.insert(file.end(), data.span().begin(), data.span().end());
  store(&file[44], uint32_t{0});
  store(&file[80], std::array<uint64_t, 2>{start, data.size()});
  EXPECT_EQ(load<Texel>(kept(Bytes::from(file), "uastc-modes").at(4, 0)), unpack(blocks[1])[0]);
}

TEST(MipLevels, ARectangleTakesNoColourFromItsNeighbour) {
  const Pixels page = pixels_of({176, 48}, [](int x, int) { return x < 48 ? vec4(1, 0, 0, 1) : vec4(0, 1, 0, 1); });
  const std::vector<image::AtlasRect> rects = {{{0, 0}, {48, 48}}, {{48, 0}, {128, 48}}};
  const auto mixed_texels = [](const std::vector<Pixels>& levels) {
    int count = 0;
    for (const Pixels& level : levels) {
      for (int x = 0; x < level.width; ++x) count += level.at(x, 0)[0] > 0 && level.at(x, 0)[1] > 0 ? 1 : 0;
    }
    return count;
  };
  const std::vector<Pixels> levels = image::mip_levels(page, {.is_srgb = true}, rects);
  EXPECT_EQ(levels.size(), 8);
  EXPECT_EQ(mixed_texels(levels), 0);
  EXPECT_GT(mixed_texels(image::mip_levels(page, {.is_srgb = true})), 0);
}

TEST(MipLevels, LeavesKeepTheirCoverageAndAGrilleOpensNoBlotches) {
  Random random(1);
  const Pixels page =
      pixels_of({768, 256}, [&](int x, int) { return vec4(0, 1, 0, random.chance(x < 512 ? 0.3 : 0.75) ? 1 : 0); });
  const std::vector<image::AtlasRect> rects = {
      {{0, 0}, {256, 256}, 0.5}, {{256, 0}, {256, 256}}, {{512, 0}, {256, 256}, 0.5}};
  const Pixels level = image::mip_levels(page, {}, rects).at(4);
  const auto coverage = [&](int left) {
    double sum = 0;
    for (int i = 0; i < 256; ++i) sum += level.at(left + i % 16, i / 16)[3] >= 128 ? 1 : 0;
    return sum / 256;
  };
  EXPECT_NEAR(coverage(0), 0.3, 0.05);
  EXPECT_EQ(coverage(16), 0);
  EXPECT_EQ(coverage(32), 1);
}

}  // namespace
}  // namespace muster::test
