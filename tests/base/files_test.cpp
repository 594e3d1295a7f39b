#include <sys/resource.h>

#include <algorithm>
#include <csignal>
#include <thread>

#include "base/signals.hpp"
#include "edit.hpp"
#include "gltf/container.hpp"
#include "gltf/read.hpp"
#include "gltf/write.hpp"
#include "samples/scenes.hpp"
#include "support.hpp"

namespace muster::test {
namespace {

namespace fs = std::filesystem;

Builder small_town() { return samples::town(1, {.houses = 4, .facades = 2, .facade_size = 16, .trees = 3}); }

std::string refusal(const Bytes& bytes) {
  return error_of([&] { optimize(bytes.span()); });
}

std::string refusal(std::string_view content) { return refusal(Bytes::from(std::string(content))); }

std::string refusal_after(const std::function<void(Json&)>& change) {
  return refusal(edited(small_town().glb(), change));
}

TEST(BadInput, SaysWhatTheFileIsInstead) {
  EXPECT_CONTAINS(refusal(""), "empty");
  EXPECT_CONTAINS(refusal("version https://git-lfs.github.com/spec/v1\n"), "git lfs pull");
  EXPECT_CONTAINS(refusal("\n<!DOCTYPE html>"), "HTML");
  EXPECT_CONTAINS(refusal(R"({"asset": {"version": "1.0"}, "nodes": {}})"), "asset.version: this is not glTF 2.0");
  EXPECT_CONTAINS(refusal(R"({"asset": {"version": "2.0"}, "nodes": [{)"), "cut short");
  EXPECT_CONTAINS(refusal(small_town().glb().slice(0, 4000)), "cut short");
  EXPECT_CONTAINS(
      refusal(R"({"asset": {"version": "2.0"}, "extras": )" + std::string(9000, '[') + std::string(9000, ']') + "}"),
      "deeper than");
}

TEST(BadInput, NamesThePlace) {
  EXPECT_CONTAINS(refusal_after([](Json& root) { item(root, "nodes", 1).edit("mesh") = 99; }),
                  "nodes[1].mesh: there is no meshes[99]");
  EXPECT_CONTAINS(refusal_after([](Json& root) { item(root, "nodes", 1).edit("scale") = Json::array({1, "2", 3}); }),
                  "nodes[1].scale[1]: expected a number");
  EXPECT_CONTAINS(refusal_after([](Json& root) { item(root, "nodes", 1).edit("children") = Json::array({0}); }),
                  "its own ancestor");
  EXPECT_CONTAINS(refusal_after([](Json& root) { item(root, "accessors", 2).edit("count") = 1 << 30; }),
                  "accessors[2]: bytes");
  EXPECT_CONTAINS(refusal_after([](Json& root) { item(root, "accessors", 0).edit("count") = 3; }),
                  "meshes[0].primitives[0].indices: index");
  EXPECT_CONTAINS(refusal_after([](Json& root) { item(root, "textures", 1).edit("source") = 7; }),
                  "textures[1].source");
  EXPECT_CONTAINS(refusal_after([](Json& root) { item(root, "bufferViews", 0).edit("byteLength") = 1e12; }),
                  "bufferViews[0]");
  EXPECT_CONTAINS(refusal(R"({"asset": {"version": "2.0"}, "nodes": [{"translation": [0, NaN, 0]}]})"),
                  "line 1, column 61");
}

TEST(BadInput, RefusesDataThatWouldUnpackToGigabytes) {
  EXPECT_CONTAINS(
      refusal(
          R"({"asset": {"version": "2.0"}, "accessors": [{"componentType": 5126, "type": "MAT4", "count": 4000000000}]})"),
      "limit");
}

TEST(BadInput, NamesAVertexThatIsNotANumber) {
  Builder builder;
  Shape shape = panel(1);
  shape.positions[2].y = std::numeric_limits<float>::quiet_NaN();
  builder.node("", builder.mesh(shape, kNone));
  EXPECT_CONTAINS(refusal(builder.glb()), "meshes[0].primitives[0].attributes.POSITION: a vertex is NaN");
}

TEST(BadInput, NamesADamagedImage) {
  Builder builder;
  Random random(1);
  add_parts(builder, 2, [&](int i) {
    const Bytes png = facade(random, {32, 32}, Encoding::png);
    return builder.mesh(
        panel(1), builder.material(vec4(1), builder.texture(png.slice(0, png.size() - 200 * static_cast<size_t>(i)))));
  });
  EXPECT_CONTAINS(refusal(builder.glb()), "images[1]: damaged PNG");
}

TEST(BadInput, RandomDamageGivesAResultOrAnError) {
  const Bytes glb = small_town().glb();
  const size_t json_end = 20 + gltf::open_container(glb).json.size();
  Random random(7);
  int refused = 0;
  for (int round = 0; round < 1500; ++round) {
    std::vector<uint8_t> bytes(glb.data(), glb.data() + glb.size());
    auto at = static_cast<size_t>(random.between(0, static_cast<double>(round % 3 == 0 ? bytes.size() : json_end)));
    // Changing a digit keeps the JSON whole, and so reaches the code behind the parser.
    while (round % 3 == 1 && at < json_end && std::isdigit(bytes[at]) == 0) ++at;
    bytes[at] = static_cast<uint8_t>(round % 3 == 1 ? random.whole('0', '9') : random.whole(0, 255));
    const std::string error = refusal(Bytes::from(bytes));
    refused += error.empty() ? 0 : 1;
    EXPECT_EQ(error.find("fault in muster"), std::string::npos) << "round " << round << ": " << error;
  }
  EXPECT_GT(refused, 300);
  EXPECT_LT(refused, 1400);
}

TEST(Files, AFailureLeavesAnEarlierOutputAndNoLitter) {
  const Path folder = scratch();
  save(folder / "in.glb", small_town().glb().slice(0, 999));
  save(folder / "out.glb", "earlier");
  EXPECT_CONTAINS(error_of([&] { optimize(folder / "in.glb", folder / "out.glb"); }), "in.glb: the file is cut short");
  EXPECT_EQ(content_of(folder / "out.glb"), "earlier");
  EXPECT_EQ(read_folder(folder).size(), 2);
}

/// Writes a model and its buffer over earlier ones, under a limit on the size of a file.
[[noreturn]] void write_under_limit(const Path& folder, rlim_t bytes) {
  guard_files_against_signals();
  const rlimit limit{bytes, bytes};
  setrlimit(RLIMIT_FSIZE, &limit);
  const Bytes piece = Buffer::zeroed(1 << 20).share();
  const std::string error =
      error_of([&] { write_files({{folder / "out.bin", {piece}}, {folder / "out.gltf", std::vector(4096, piece)}}); });
  std::fputs(error.c_str(), stderr);
  std::_Exit(2);
}

class FilesDeathTest : public ::testing::Test {
 protected:
  void SetUp() override {
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    for (const char* name : {"out.bin", "out.gltf"}) save(folder / name, "earlier");
  }

  void TearDown() override {
    EXPECT_EQ(read_folder(folder).size(), 2);
    for (const char* name : {"out.bin", "out.gltf"}) EXPECT_TRUE(content_of(folder / name) == "earlier");
  }

  const Path folder = scratch();
};

TEST_F(FilesDeathTest, AFullDiskLeavesEarlierOutputsAndNoLitter) {
  EXPECT_EXIT(write_under_limit(folder, 2 << 20), ::testing::ExitedWithCode(2), "out.gltf: cannot write");
}

TEST_F(FilesDeathTest, AnInterruptLeavesEarlierOutputsAndNoLitter) {
  const auto write_until_interrupted = [&] {
    std::signal(SIGINT, SIG_DFL);  // a shell's background job inherits it ignored
    const std::jthread user([&] {
      while (read_folder(folder).size() < 4) std::this_thread::yield();
      std::raise(SIGINT);
    });
    write_under_limit(folder, RLIM_INFINITY);
  };
  EXPECT_EXIT(write_until_interrupted(), ::testing::KilledBySignal(SIGINT), "");
}

TEST(Files, TheInputIsNeverOverwritten) {
  const Path folder = scratch();
  write_files(gltf::serialize(small_town().document, folder / "town.gltf").files);
  fs::rename(folder / "town.gltf", folder / "renamed.gltf");
  const std::string buffer = content_of(folder / "town.bin");
  EXPECT_CONTAINS(error_of([&] { optimize(folder / "renamed.gltf", folder / "./renamed.gltf"); }), "never overwrites");
  optimize(folder / "renamed.gltf", folder / "town.gltf");
  EXPECT_EQ(describe(verify(folder / "renamed.gltf", folder / "town.gltf")), "");
  EXPECT_EQ(content_of(folder / "town.bin"), buffer);
}

TEST(Files, ADryRunWritesNothingAndReportsTheSame) {
  const Path folder = scratch();
  save(folder / "in.glb", small_town().glb());
  const Report dry = optimize(folder / "in.glb", folder / "out.glb", {.dry_run = true});
  EXPECT_FALSE(fs::exists(folder / "out.glb"));
  optimize(folder / "in.glb", folder / "out.glb");
  EXPECT_EQ(dry.after.bytes, fs::file_size(folder / "out.glb"));
}

TEST(Files, TextWithFilesBesideItGoesInAndOut) {
  const Path folder = scratch();
  write_files(gltf::serialize(small_town().document, folder / "my töwn 100%.gltf").files);
  optimize(folder / "my töwn 100%.gltf", folder / "out/a #b.gltf", {.verify = true});
  EXPECT_EQ(read_folder(folder / "out").size(), 3);
  EXPECT_EQ(describe(verify(folder / "my töwn 100%.gltf", folder / "out/a #b.gltf")), "");
}

TEST(Files, AsPeopleSaveThemGiveTheSameBytes) {
  const Path folder = scratch();
  write_files(gltf::serialize(small_town().document, folder / "data dir/town.gltf").files);
  optimize(folder / "data dir/town.gltf", folder / "clean.glb");
  Json root = Json::parse(content_of(folder / "data dir/town.gltf"));
  for (const char* collection : {"buffers", "images"}) {
    for (Json& entry : root.edit(collection).edit_items())
      entry.edit("uri") = "data dir\\" + std::string(entry["uri"].string());
  }
  item(root, "images", 0).edit("mimeType") = "image/png";
  item(root, "nodes", 0).edit("camera") = Json();
  save(folder / "TOWN.GLTF", "\xef\xbb\xbf\r\n" + root.dump() + std::string("\r\n\0\0", 4));
  optimize(folder / "TOWN.GLTF", folder / "messy.GLB");
  EXPECT_TRUE(content_of(folder / "messy.GLB") == content_of(folder / "clean.glb"));
}

TEST(Files, UrisCannotLeaveTheModelsFolder) {
  const Path folder = scratch();
  save(folder / "secret.bin", "12345678");
  fs::create_directory(folder / "model");
  fs::create_symlink(folder / "secret.bin", folder / "model/link.bin");
  for (const std::string& uri :
       {std::string("../secret.bin"), std::string("%2E%2E/secret.bin"), std::string("..%2fsecret.bin"),
        std::string(R"(..\\secret.bin)"), (folder / "secret.bin").string(),
        "file://" + (folder / "secret.bin").string(), std::string("link.bin")}) {
    save(folder / "model/a.gltf",
         text(R"({{"asset": {{"version": "2.0"}}, "buffers": [{{"byteLength": 8, "uri": "{}"}}]}})", uri));
    EXPECT_CONTAINS(error_of([&] { optimize(folder / "model/a.gltf", folder / "out.glb"); }), "--root");
    EXPECT_EQ(error_of([&] { optimize(folder / "model/a.gltf", folder / "out.glb", {.root = folder}); }), "");
  }
}

TEST(Accessors, InterleavedQuantizedAndSparseDataReadsAsPlain) {
  // Three vertices of 8 bytes: a position in shorts and two bytes of UV. The sparse part moves the last.
  const std::string_view model = R"({"asset": {"version": "2.0"}, "extensionsUsed": ["KHR_mesh_quantization"],
    "buffers": [{"byteLength": 36, "uri": "data:application/octet-stream;base64,AAAAAAAAAAACAAAAAAD/AAAAAQAAAAD/AgAAAAAABQAAAAAA"}],
    "bufferViews": [{"buffer": 0, "byteLength": 24, "byteStride": 8}, {"buffer": 0, "byteOffset": 24, "byteLength": 12}],
    "accessors": [{"bufferView": 0, "componentType": 5122, "type": "VEC3", "count": 3.0, "sparse": {"count": 1,
                     "indices": {"bufferView": 1, "componentType": 5121}, "values": {"bufferView": 1, "byteOffset": 4}}},
                  {"bufferView": 0, "byteOffset": 6, "componentType": 5121, "normalized": true, "type": "VEC2", "count": 3}],
    "meshes": [{"primitives": [{"attributes": {"POSITION": 0, "TEXCOORD_0": 1}}]}],
    "nodes": [{"mesh": 0}, {"mesh": 0, "translation": [0, 0, 1]}]})";
  const Result result = optimized(Bytes::from(std::string(model)), {.reorder = false});
  EXPECT_EQ(result.draws(), 1);
  EXPECT_EQ(result.document.stream(result.primitive(), "POSITION").get<3>(5), vec3(0, 5, 1));
  EXPECT_EQ(result.document.stream(result.primitive(), "TEXCOORD_0").get<2>(1), vec2(1, 0));
}

TEST(Compression, IsAddedKeptAndRemoved) {
  const Bytes town = samples::town(1, {.houses = 25, .facades = 4, .facade_size = 16, .trees = 100}).glb();
  const Result plain = optimized(town);
  for (const auto& [compression, extension] :
       {std::pair(Compression::meshopt, gltf::kMeshopt), {Compression::draco, gltf::kDraco}}) {
    const Result packed = optimized(town, {.compression = compression});
    EXPECT_TRUE(packed.document.requires_extension(extension));
    EXPECT_LT(packed.glb.size(), plain.glb.size());

    const Result unmerged = optimized(town, {.instance = false, .merge = false, .compression = compression});
    const Result merged = optimized(unmerged.glb);
    EXPECT_EQ(merged.draws(), merged.report.instanced > 0 ? 3 : 2);
    EXPECT_TRUE(merged.document.requires_extension(extension));
    EXPECT_FALSE(optimized(unmerged.glb, {.compression = Compression::none}).document.requires_extension(extension));
  }
}

TEST(Compression, DracoStepsNeverGetCoarser) {
  Builder builder;
  Random random(1);
  add_parts(builder, 20, [&](int i) { return painted(builder, random, column(5 + i, 1, 2)); });
  const Result source = optimized(builder, {.merge = false, .compression = Compression::draco});
  const auto step_of = [](const Result& result) {
    return result.document.accessors[gltf::find_attribute(result.primitive().attributes, "POSITION")].step;
  };
  const Result merged = optimized(source.glb);
  EXPECT_EQ(merged.draws(), 1);
  EXPECT_GT(step_of(merged), 0);
  EXPECT_LE(step_of(merged), step_of(source));
}

TEST(Images, ADamagedJpegDoesNotSpoilTheNext) {
  Random random(1);
  const Bytes sound = facade(random, {16, 16}, Encoding::jpeg);
  std::string damaged(as_text(sound.span()));
  damaged[damaged.find("\xff\xdb") + 4] = '\x0f';
  EXPECT_CONTAINS(error_of([&] { image::decode(as_bytes(damaged)); }), "damaged JPEG");
  EXPECT_EQ(image::decode(sound.span()).width, 16);
}

TEST(Images, SurviveEncodingAtOddSizes) {
  for (const Encoding encoding : {Encoding::png, Encoding::lossless_webp, Encoding::jpeg}) {
    const auto shade = [](int x, int y) { return vec4(x / 67.0, y / 701.0, 0.5, 1); };
    const image::Pixels pixels = image::decode(paint({67, 701}, encoding, shade).span());
    ASSERT_EQ(ivec2(pixels.width, pixels.height), ivec2(67, 701));
    float worst = 0;
    for (int y = 0; y < 701; ++y) {
      for (int x = 0; x < 67; ++x)
        worst = std::max(worst,
                         largest(glm::abs(vec4(load<glm::vec<4, uint8_t>>(pixels.at(x, y))) - 255.0F * shade(x, y))));
    }
    EXPECT_LE(worst, encoding == Encoding::jpeg ? 4 : 0.501);
  }
}

}  // namespace
}  // namespace muster::test
