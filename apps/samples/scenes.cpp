#include "samples/scenes.hpp"

#include <cmath>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "gltf/extensions.hpp"
#include "tiles/tile.hpp"

namespace muster::samples {
namespace {

constexpr double kLot = 10;
constexpr double kPolarRadius = 6356752.3142;
constexpr double kTallest = 30;

int side_of(int count) { return static_cast<int>(std::ceil(std::sqrt(count))); }

const Json& two_sided() {
  static const Json json = Json::object({{"doubleSided", true}});
  return json;
}

Shape tree() {
  Shape shape = column(8, 0.15F, 1);
  for (int tier = 0; tier < 5; ++tier)
    shape.add(column(16, 1.1F - 0.2F * static_cast<float>(tier), 0.55F), translation({0, 1.01 + 0.6 * tier, 0}));
  return shape.plain();
}

void add_vehicles(Builder& builder, Random& random, int count, int side) {
  Shape wheel;
  wheel.add(column(10, 0.35F, 1.9F), Trs{{0, 0, -0.95}, glm::normalize(dquat(1, 1, 0, 0))}.matrix());
  const Id axle = builder.mesh(wheel.plain(), builder.material({0.03, 0.03, 0.03, 1}));
  for (int i = 0; i < count; ++i) {
    const Id livery = builder.material(vec4(1), builder.texture(facade(random, {64, 32}, image::Encoding::jpeg)));
    const vec3 start{random.between(0, kLot * (side - 2)), 0.4, kLot * random.whole(0, side)};
    const Id body = builder.node(text("van_{}", i), builder.mesh(column(6, 1.1F, 1.6F), livery), at(start));
    builder.animate(body, "translation", {start.x, start.y, start.z, start.x + 20, start.y, start.z}, 3);
    for (const int end : {-1, 1}) {
      const Id wheels = builder.node(text("van_{}_axle_{}", i, end + 1), axle, at({0.7 * end, 0, 0}), body);
      builder.animate(wheels, "rotation", {0, 0, 0, 1, 0, 0, -0.8F, 0.6F}, 4);
    }
  }
}

/// Gives every node a batch id and a row, and takes its name away, as converters do.
tiles::Table batch_nodes(Builder& builder) {
  Json table;
  for (gltf::Node& node : builder.document.nodes) {
    if (node.mesh == kNone) continue;
    node.mesh = append(builder.document.meshes, gltf::Mesh(builder.document.meshes[node.mesh]));
    const std::vector<float> ids(builder.document.stream(builder.primitive(node.mesh), "POSITION").count,
                                 static_cast<float>(table["name"].items().size()));
    builder.primitive(node.mesh).attributes.push_back({"_BATCHID", builder.accessor(ids, {})});
    table.edit("name").edit_items().emplace_back(std::exchange(node.name, {}));
    table.edit("year").edit_items().emplace_back(node.rest.take("extras")["year"].integer());
  }
  return {Bytes::from(table.dump())};
}

Bytes make_tile(Builder builder, TileKind kind, const dvec3& corner) {
  if (kind == TileKind::glb) return builder.glb();
  tiles::Tile tile{.container = tiles::Container::b3dm, .whole = Bytes::from(std::string("b3dm"))};
  if (kind == TileKind::batched_b3dm) {
    tile.batch = batch_nodes(builder);
    gltf::edit_extension(builder.document.root, "CESIUM_RTC").edit("center") =
        Json::array({corner.x, corner.y, corner.z});
    builder.document.require_extension("CESIUM_RTC");
  }
  tile.features.json = Bytes::from(Json::object({{"BATCH_LENGTH", tile.batch.parse()["name"].items().size()}}).dump());
  tile.model = builder.glb();
  return tiles::pack_tile(tile);
}

Json box_around(const dvec3& centre, double width) {
  return Json::object(
      {{"box", Json::array({centre.x, centre.y, centre.z, width / 2, 0, 0, 0, width / 2, 0, 0, 0, kTallest})}});
}

}  // namespace

Builder town(uint32_t seed, const TownPlan& plan) {
  Random random(seed);
  Builder builder;
  const int side = side_of(plan.houses);
  Ids facades;
  for (int i = 0; i < plan.facades; ++i) {
    const ivec2 size{random.whole(plan.facade_size / 2, plan.facade_size), plan.facade_size};
    facades.push_back(builder.texture(facade(random, size, image::Encoding::jpeg)));
  }
  Id street = kNone;
  for (int i = 0; i < plan.houses; ++i) {
    const int row = i / side;
    if (i % side == 0) street = builder.node(text("street_{}", row), kNone, at({0, 0, kLot * (row + 0.5)}));
    const bool is_plain = facades.empty() || random.chance(0.15);
    const Id material = is_plain
                            ? builder.material(random.colour(), kNone, two_sided())
                            : builder.material(vec4(1), facades[static_cast<size_t>(i) % facades.size()], two_sided());
    const int sides = random.chance(0.7) ? 4 : random.whole(5, 12);
    const double height = std::round(random.between(5, kTallest - 4));
    const Shape shape = column(sides, static_cast<float>(random.between(3, 4)), static_cast<float>(height));
    builder.node(text("house_{}", i), builder.mesh(is_plain ? shape.plain() : shape, material),
                 at({kLot * (i % side + 0.5), 0, 0}, random.between(-0.2, 0.2)), street,
                 Json::object({{"year", random.whole(1900, 2020)}, {"height", height}}));
  }
  const Id tree_mesh =
      plan.trees > 0 ? builder.mesh(tree(), builder.material({0.08, 0.3, 0.07, 1}, kNone, two_sided())) : kNone;
  for (int i = 0; i < plan.trees; ++i) {
    const dvec3 place{kLot * random.whole(0, side), 0, random.between(0, kLot * side)};
    builder.node(text("tree_{}", i), tree_mesh, at(place, i, dvec3(random.between(0.7, 1.2))), kNone,
                 Json::object({{"year", random.whole(1900, 2020)}}));
  }
  for (int i = 0; plan.glass && i < side; ++i) {
    const Id glass = builder.material({0.4, 0.7, 0.9, 0.4}, kNone, Json::object({{"alphaMode", "BLEND"}}));
    builder.node(text("shelter_{}", i), builder.mesh(column(4, 1.2F, 2.5F).plain(), glass),
                 at({kLot * (i + 0.5), 0, kLot * side + 1}), kNone, Json::object({{"year", 2000}}));
  }
  if (plan.vehicles > 0) add_vehicles(builder, random, plan.vehicles, side);
  return builder;
}

Builder works(uint32_t seed, int elements) {
  Random random(seed);
  Builder builder;
  std::vector<Shape> valves;
  for (int kind = 0; kind < 5; ++kind) {
    Shape& valve = valves.emplace_back(column(16 + 2 * kind, 0.12F, 0.6F));
    valve.add(column(20, 0.25F, 0.06F), translation({0.05, 0.62, 0}));
  }
  std::vector<vec4> paints(32);
  for (vec4& paint : paints) paint = random.colour();
  for (int i = 0; i < elements; ++i) {
    const bool is_valve = random.chance(0.6);
    const auto kind = static_cast<size_t>(random.whole(0, is_valve ? 4 : 31));
    const dvec3 size = random.point({0.6, 3, 0}) + 0.2;
    const Trs placement = at(random.point({120, 24, 60}), i);
    Shape shape;
    shape.add(is_valve ? valves[kind] : column(4, static_cast<float>(size.x), static_cast<float>(size.y)),
              placement.matrix());
    builder.node(text("element_{}", i), builder.mesh(shape.plain(), builder.material(paints[kind], kNone, two_sided())),
                 {}, kNone,
                 Json::object({{"class", is_valve ? "valve" : "column"},
                               {"floor", static_cast<int>(placement.translation.y / 4)}}));
  }
  return builder;
}

void write_tileset(const Path& folder, uint32_t seed, int tiles, TileKind kind, const TownPlan& plan) {
  const int side = side_of(tiles);
  const double width = kLot * (side_of(plan.houses) + 1);
  Json::Array children(static_cast<size_t>(tiles));
  parallel_for(children.size(), 1, [&](size_t i) {
    const int row = static_cast<int>(i) / side;
    const dvec3 corner(width * (static_cast<int>(i) % side), -width * row, kPolarRadius);
    const std::string uri = text("tiles/{}/{}.{}", row, i, kind == TileKind::glb ? "glb" : "b3dm");
    write_files({{folder / uri, {make_tile(town(seed + static_cast<uint32_t>(i), plan), kind, corner)}}});
    const bool is_placed = kind == TileKind::batched_b3dm;
    const dvec3 centre = (is_placed ? corner : dvec3(0)) + dvec3(width - kLot, kLot - width, 0) / 2.0;
    children[i] = Json::object({{"boundingVolume", box_around(centre, width)},
                                {"geometricError", 0},
                                {"content", Json::object({{"uri", uri}})}});
    if (!is_placed)
      children[i].edit("transform") = Json::array_of(std::bit_cast<std::array<double, 16>>(translation(corner)));
  });
  const double whole = width * side;
  const Json root =
      Json::object({{"boundingVolume", box_around({(whole - kLot) / 2, (kLot - whole) / 2, kPolarRadius}, whole + 1)},
                    {"geometricError", whole},
                    {"refine", "ADD"},
                    {"children", std::move(children)}});
  const Json tileset = Json::object({{"asset", Json::object({{"version", kind == TileKind::glb ? "1.1" : "1.0"}})},
                                     {"geometricError", 2 * whole},
                                     {"root", root}});
  write_files({{folder / "tileset.json", {Bytes::from(tileset.dump())}}});
}

}  // namespace muster::samples
