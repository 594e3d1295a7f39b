// What docs/input.md promises, for every command that reads a model.

#include <png.h>
#include <turbojpeg.h>

#include "gltf/write.hpp"
#include "muster/audit.hpp"
#include "muster/bake.hpp"
#include "support.hpp"
#include "tiles/gzip.hpp"

namespace muster::test {
namespace {

constexpr int kSide = 16;

/// Two textured panels as a.gltf, with a.bin and wall.png beside it.
class Input : public ::testing::Test {
 protected:
  Input() {
    Builder builder;
    Random random(1);
    add_parts(builder, 2, [&](int) {
      return builder.mesh(panel(1),
                          builder.material(vec4(1), builder.texture(facade(random, ivec2(kSide), Encoding::png))));
    });
    write_files(gltf::serialize(builder.document, model).files);
    root = json(content_of(model));
    std::filesystem::rename(folder / item("images")["uri"].string(), folder / "wall.png");
    item("images").edit("uri") = "wall.png";
  }

  Json& item(std::string_view collection) { return root.edit(collection).edit_items().at(0); }

  void add_root_node(Json node) {
    item("scenes").edit("nodes").edit_items().emplace_back(append(root.edit("nodes").edit_items(), std::move(node)));
  }

  void overwrite_first(std::string_view attribute, float value) {
    const Json& accessor = root["accessors"].at(item("meshes")["primitives"].at(0)["attributes"][attribute].id());
    const Id offset =
        root["bufferViews"].at(accessor["bufferView"].id())["byteOffset"].id(0) + accessor["byteOffset"].id(0);
    std::string buffer = content_of(folder / "a.bin");
    std::memcpy(&buffer[offset], &value, sizeof(value));
    save(folder / "a.bin", buffer);
  }

  /// Returns the draws that optimize leaves.
  uint64_t expect_loaded() {
    save(model, root.dump());
    EXPECT_EQ(audit({model}, {.deep = true}).total.draws, 2);
    EXPECT_EQ(bake(model, output).levels.at(0).triangles, 4);
    const Report report = optimize(model, output);
    EXPECT_EQ(describe(verify(model, output)), "");
    return report.after.draws;
  }

  void expect_refused(const std::string& words) {
    save(model, root.dump());
    save(output, "earlier");
    save(folder / "tileset.json", R"({"geometricError": 1, "root": {"content": {"uri": "a.gltf"}}})");
    const auto first = [](const std::vector<Error>& errors) {
      return std::string(errors.empty() ? "" : errors[0].what());
    };
    for (const std::string& message :
         {error_of([&] { optimize(model, output); }), error_of([&] { bake(model, output); }),
          error_of([&] { verify(model, model); }), first(audit({model}, {.deep = true}).unreadable),
          first(optimize(folder / "tileset.json", folder / "out").failures)}) {
      EXPECT_TRUE(message.starts_with(model.string())) << message;
      EXPECT_CONTAINS(message, words);
    }
    EXPECT_EQ(content_of(output), "earlier");
  }

  const Path folder = scratch();
  const Path model = folder / "a.gltf";
  const Path output = folder / "out.glb";
  Json root;
};

/// Every byte of its samples, or of its palette, is 255.
Bytes white_png(png_uint_32 format) {
  png_image header{
      .version = PNG_IMAGE_VERSION, .width = kSide, .height = kSide, .format = format, .colormap_entries = 1};
  const std::vector<uint8_t> samples(PNG_IMAGE_SIZE(header), (format & PNG_FORMAT_FLAG_COLORMAP) != 0 ? 0 : 255);
  const std::array<uint8_t, 3> palette = {255, 255, 255};
  const Buffer file(4096);
  size_t size = file.size();
  EXPECT_NE(png_image_write_to_memory(&header, file.data(), &size, 0, samples.data(), 0, palette.data()), 0);
  return file.share().slice(0, size);
}

Bytes white_progressive_jpeg() {
  const std::unique_ptr<void, void (*)(tjhandle)> handle(tj3Init(TJINIT_COMPRESS), tj3Destroy);
  for (const auto& [setting, value] : {std::pair<int, int>(TJPARAM_PROGRESSIVE, 1),
                                       {TJPARAM_QUALITY, 90},
                                       {TJPARAM_SUBSAMP, TJSAMP_420},
                                       {TJPARAM_NOREALLOC, 1}})
    tj3Set(handle.get(), setting, value);
  const std::vector<uint8_t> samples(size_t{3} * kSide * kSide, 255);
  const Buffer file(tj3JPEGBufSize(kSide, kSide, TJSAMP_420));
  uint8_t* data = file.data();
  size_t size = file.size();
  EXPECT_EQ(tj3Compress8(handle.get(), samples.data(), kSide, 0, kSide, TJPF_RGB, &data, &size), 0);
  return file.share().slice(0, size);
}

TEST_F(Input, ImagesOfEveryOrdinaryKindLoad) {
  for (const auto& [picture, draws] : {std::pair(white_png(PNG_FORMAT_GRAY), 1),
                                       {white_png(PNG_FORMAT_GA), 1},
                                       {white_png(PNG_FORMAT_RGB_COLORMAP), 1},
                                       {white_png(PNG_FORMAT_LINEAR_RGB), 2},
                                       {white_progressive_jpeg(), 1}}) {
    save(folder / "wall.png", picture);
    EXPECT_EQ(load<uint32_t>(image::decode(picture.span()).at(kSide - 1, kSide - 1)), UINT32_MAX);
    EXPECT_EQ(expect_loaded(), draws);
  }
}

TEST_F(Input, ALongNormalAndNoSceneLoad) {
  overwrite_first("NORMAL", 7);
  root.take("scene");
  root.take("scenes");
  EXPECT_EQ(expect_loaded(), 1);
}

TEST_F(Input, UrisWithAQueryOrTheFileSchemeLoad) {
  item("buffers").edit("uri") = "a.bin?v=2";
  item("images").edit("uri") = "file://" + (folder / "wall.png").string();
  EXPECT_EQ(expect_loaded(), 1);
}

TEST_F(Input, ABufferThatIsNotThereIsNamed) {
  save(folder / "a.bin", "1234");
  expect_refused("bufferViews[0]: \"a.bin\" is cut short");
  for (const auto& [uri, cause] : {std::pair<Json, std::string>("gone.bin", "buffers[0].uri: \"gone.bin\" is missing"),
                                   {"https://example.invalid/a.bin", "muster fetches nothing"},
                                   {"a.bin%00.png", "null character"},
                                   {Json(), "buffers[0] has no data and no URI"}}) {
    item("buffers").edit("uri") = uri;
    expect_refused(cause);
  }
}

TEST_F(Input, AFailedDownloadBesideTheModelIsNamed) {
  save(folder / "wall.png", "\r\n<!DOCTYPE HTML>");
  expect_refused("images[0].uri: \"wall.png\" is an HTML page");
  save(folder / "a.bin", "version https://git-lfs.github.com/spec/v1\n");
  expect_refused("buffers[0].uri: \"a.bin\" is a Git LFS pointer");
}

TEST_F(Input, AVertexThatIsNotANumberIsNamed) {
  overwrite_first("POSITION", std::numeric_limits<float>::quiet_NaN());
  expect_refused("meshes[0].primitives[0].attributes.POSITION: a vertex is NaN");
}

TEST_F(Input, AMaterialOutOfRangeIsNamedWithoutReadingTheBuffers) {
  item("meshes").edit("primitives").edit_items().at(0).edit("material") = 9;
  expect_refused("there is no materials[9]");
  EXPECT_EQ(audit({model}).unreadable.size(), 1);
}

TEST_F(Input, NodesNestAsDeepAsTheLimit) {
  Json::Array& nodes = root.edit("nodes").edit_items();
  add_root_node(Json::object());
  const auto deepen = [&] {
    nodes.back().edit("children") = Json::array({nodes.size()});
    nodes.push_back(Json::object());
  };
  for (int depth = 1; depth < 4096; ++depth) deepen();
  EXPECT_EQ(expect_loaded(), 1);
  deepen();
  expect_refused("deeper than the limit of 4096 levels");
}

TEST_F(Input, InstancesOverTheLimitAreRefused) {
  const Id places =
      append(root.edit("accessors").edit_items(), json(R"({"componentType": 5126, "type": "VEC3", "count": 1000000})"));
  Json node = Json::object({{"mesh", 0}});
  gltf::edit_extension(node, gltf::kInstancing).edit("attributes").edit("TRANSLATION") = places;
  for (int i = 0; i < 1000; ++i) add_root_node(node);
  expect_refused("nodes[35]: the nodes place more than the limit");
}

TEST_F(Input, DrawsOverTheLimitAreRefusedAndCanStillBeCounted) {
  Json::Array& primitives = item("meshes").edit("primitives").edit_items();
  primitives.resize(6000, Json(primitives.front()));
  for (int i = 0; i < 6000; ++i) add_root_node(Json::object({{"mesh", 0}}));
  expect_refused("the nodes place more than the limit");
  EXPECT_EQ(audit({model}).total.draws, 6001 * 6000 + 1);
}

TEST(Limits, AnImageCannotClaimMoreTexelsThanItsBytesHold) {
  std::string png(as_text(white_png(PNG_FORMAT_RGBA).span()));
  png.replace(16, 8, std::string("\0\0\x40\0\0\0\x40\0", 8));
  EXPECT_CONTAINS(error_of([&] { image::decode(as_bytes(png)); }), "cannot hold 16384 x 16384 texels");
}

TEST(Limits, GzipThatStatesASizeOverTheLimitIsNotUnpacked) {
  std::string file = "\x1f\x8b" + std::string(4 << 20, '\0');
  file.back() = '\xc0';
  EXPECT_CONTAINS(error_of([&] { tiles::gunzip(as_bytes(file)); }), "limit of 2 GiB");
}

TEST(Limits, ALackOfMemoryNamesTheFile) {
  EXPECT_CONTAINS(error_of([] { in_file("a.glb", [] { throw std::bad_alloc(); }); }), "a.glb: out of memory");
}

}  // namespace
}  // namespace muster::test
