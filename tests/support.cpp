#include "support.hpp"

#include <algorithm>
#include <cstdlib>
#include <set>

#include "gltf/metadata.hpp"
#include "gltf/read.hpp"
#include "gltf/write.hpp"
#include "optimizer/plan/prices.hpp"
#include "verifier/tile_compare.hpp"

namespace muster::test {
namespace {

std::string test_name() {
  const ::testing::TestInfo& info = *::testing::UnitTest::GetInstance()->current_test_info();
  std::string name = text("{}.{}", info.test_suite_name(), info.name());
  std::ranges::replace(name, '/', '_');
  return name;
}

}  // namespace

uint64_t Result::draws_for(std::string_view reason) const {
  const auto found = std::ranges::find(report.reasons, reason, &DrawReason::id);
  return found == report.reasons.end() ? 0 : found->draws;
}

Json Result::row(std::string_view name, Id table) const {
  for (size_t index = 0;; ++index) {
    Json found = gltf::read_row(document, table, index);
    if (found.members().empty() || found["name"] == Json(name)) return found;
  }
}

const gltf::Node* Result::node(std::string_view name) const {
  const auto found = std::ranges::find(document.nodes, name, &gltf::Node::name);
  return found == document.nodes.end() ? nullptr : &*found;
}

Verdict compared(const Bytes& before, const Bytes& after, const VerifyOptions& options) {
  return verifier::compare_files({before}, {after}, tiles::Role::model, options, "model");
}

std::string describe(const Verdict& verdict) {
  std::string lines;
  for (const Difference& entry : verdict.differences)
    lines += text("{} {}: {}: {}\n", entry.file, entry.object, entry.kind, entry.detail);
  return lines;
}

std::string kinds_of(const Verdict& verdict) {
  std::set<std::string> kinds;
  for (const Difference& entry : verdict.differences) kinds.insert(entry.kind);
  std::string words;
  for (const std::string& kind : kinds) words += (words.empty() ? "" : " ") + kind;
  return words;
}

std::string kinds_after(const Builder& builder, const std::function<void(Builder&)>& change) {
  Builder changed = builder;
  change(changed);
  return kinds_of(compared(builder.glb(), changed.glb()));
}

Result optimized(const Bytes& input, const Options& options) {
  Optimized output = optimize(input.span(), options);
  Result result{Bytes::from(output.bytes), {}, output.report};
  result.document = gltf::read(result.glb, {});
  static int outputs = 0;
  save(Path(MUSTER_TEST_OUTPUT_DIR) / "inputs" / text("{}.{}.glb", test_name(), outputs), input);  // seeds the fuzzer
  save(Path(MUSTER_TEST_OUTPUT_DIR) / "models" / text("{}.{}.glb", test_name(), outputs++), result.glb);

  EXPECT_EQ(describe(compared(input, result.glb,
                              {.picking = options.ids,
                               .single_side_openness = options.single_side_openness.value_or(0),
                               .engine_names = options.engine_names})),
            "");
  const Report& report = result.report;
  uint64_t explained = 0;
  for (const DrawReason& reason : report.reasons) explained += reason.draws;
  EXPECT_EQ(explained, report.after.draws);
  EXPECT_EQ(report.merged + report.instanced + report.left, report.before.draws);
  if (optimizer::keeps_byte_limit(options)) {
    EXPECT_LE(report.after.bytes, report.before.bytes * 3 / 2 + 500'000);
  }
  if (!options.max_draws) {
    EXPECT_LE(static_cast<double>(report.after.texels),
              options.texture_budget * static_cast<double>(report.before.texels) + 1e6);
  }

  Options alone = options;
  alone.threads = 1;
  EXPECT_TRUE(optimize(input.span(), alone).bytes == output.bytes) << "the bytes depend on the thread count";
  const Optimized again = optimize(output.bytes, options);
  EXPECT_EQ(again.report.after.draws, report.after.draws);
  EXPECT_EQ(describe(compared(result.glb, Bytes::from(again.bytes), {.engine_names = options.engine_names})), "");
  return result;
}

image::Pixels pixels_of(ivec2 size, const samples::Painter& painter) {
  return image::decode(paint(size, Encoding::png, painter).span());
}

vec4 clouds(int x, int y) {
  return {0.5F + 0.4F * glm::sin(vec3(0.05F, 0.11F, 0.023F) * static_cast<float>(x) + 0.07F * static_cast<float>(y)),
          1};
}

Builder poster(Bytes picture, const Json& more) {
  Builder builder;
  builder.node("poster", builder.mesh(panel(1), builder.material(vec4(1), builder.texture(std::move(picture)), more)));
  return builder;
}

void add_parts(Builder& builder, int count, const std::function<Id(int)>& mesh_of, Id parent) {
  for (int i = 0; i < count; ++i) {
    const int row = i / 10;
    builder.node(text("part_{}", i), mesh_of(i), at({3.0 * (i % 10), 0, 3.0 * row}, 0.3 * i), parent);
  }
}

Id painted(Builder& builder, Random& random, const Shape& shape, const Json& more) {
  return builder.mesh(shape.plain(), builder.material(random.colour(), kNone, more));
}

Shape lopsided(int sides) {
  Shape shape = column(sides, 0.5F, 1);
  shape.add(column(3, 0.2F, 0.5F), translation({0.9, 0.3, 0.2}));
  return shape;
}

Shape inside_out(Shape shape) {
  std::ranges::reverse(shape.indices);
  for (vec3& normal : shape.normals) normal = -normal;
  return shape;
}

Shape terrain(int cells, const std::function<float(float, float)>& height) {
  Shape shape;
  for (int row = 0; row <= cells; ++row) {
    for (int column = 0; column <= cells; ++column) {
      const vec2 at = vec2(column, row) / static_cast<float>(cells);
      const float y = height(at.x, at.y);
      shape.positions.emplace_back(at.x, y, at.y);
      shape.normals.push_back(
          glm::normalize(vec3(y - height(at.x + 1e-3F, at.y), 1e-3F, y - height(at.x, at.y + 1e-3F))));
      shape.uvs.push_back(at);
      const auto corner = static_cast<Id>(row * (cells + 1) + column);
      const Id below = corner + static_cast<Id>(cells) + 1;
      if (row < cells && column < cells)
        shape.indices.insert(shape.indices.end(), {corner, below, corner + 1, corner + 1, below, below + 1});
    }
  }
  return shape;
}

Id add_hinge(Builder& builder, Id node, const Shape& shape) {
  const Id base = builder.node("base", kNone);
  const Id hinge = builder.node("hinge", kNone, at({0.5, 0, 0}), base);
  const Id binds =
      builder.accessor(std::vector<glm::mat4>{glm::mat4(1), translation({-0.5, 0, 0})}, {Component::f32, 4, 4});
  builder.document.nodes[node].skin = append(
      builder.document.skins, Json::object({{"joints", Json::array({base, hinge})}, {"inverseBindMatrices", binds}}));
  std::vector<vec4> weights;
  std::vector<std::array<uint16_t, 4>> joints;
  for (const vec3& position : shape.positions) {
    const float share = glm::smoothstep(0.4F, 0.6F, position.x);
    weights.emplace_back(1 - share, share, 0, 0);
    joints.push_back({0, share > 0 ? uint16_t{1} : uint16_t{0}, 0, 0});
  }
  gltf::Attributes added = {{"JOINTS_0", builder.accessor(joints, {Component::u16, 4})},
                            {"WEIGHTS_0", builder.accessor(weights, {Component::f32, 4})}};
  extend(builder.primitive(builder.document.nodes[node].mesh).attributes, std::move(added));
  return hinge;
}

Path scratch() {
  Path folder = Path(MUSTER_TEST_OUTPUT_DIR) / "scratch" / test_name();
  std::filesystem::remove_all(folder);
  std::filesystem::create_directories(folder);
  return folder;
}

void save(const Path& path, const Bytes& bytes) { write_files({{path, {bytes}}}); }
void save(const Path& path, std::string_view content) { save(path, Bytes::from(std::string(content))); }
std::string content_of(const Path& path) { return std::string(as_text(read_file(path).span())); }

void save(const Path& path, const Builder& builder) { write_files(gltf::serialize(builder.document, path).files); }

void save_tileset(const Path& path, const std::vector<std::string>& uris, const Json& more) {
  const Json contents = Json::map(uris, [](const std::string& uri) { return Json::object({{"uri", uri}}); });
  Json tileset = Json::object({{"asset", Json::object({{"version", "1.1"}})},
                               {"geometricError", 1},
                               {"root", Json::object({{"contents", contents}})}});
  extend(tileset.edit_members(), more.members());
  save(path, tileset.dump());
}

std::map<std::string, std::string> files_in(const Path& folder) {
  std::map<std::string, std::string> files;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    files[entry.path().lexically_relative(folder)] = entry.is_directory() ? "" : content_of(entry.path());
  }
  return files;
}

std::string error_of(const std::function<void()>& body) {
  try {
    body();
  } catch (const Error& error) {
    return error.what();
  }
  return {};
}

Path corpus() {
  const char* chosen = std::getenv("MUSTER_CORPUS");
  const Path folder = chosen != nullptr ? Path(chosen) : Path(MUSTER_SOURCE_DIR) / "../shared/corpus";
  return std::filesystem::is_directory(folder) ? folder.lexically_normal() : Path();
}

}  // namespace muster::test
