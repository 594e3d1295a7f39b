#include "mutate.hpp"

#include <random>

#include "base/file.hpp"
#include "gltf/container.hpp"
#include "tiles/tile.hpp"

namespace muster::fuzz {
namespace {

constexpr std::string_view kValues = R"([null, true, "", [], {}, [0], [[]], [{}], -1, 0, 1, 2, 3, 4, 5, 6, 0.5, 255,
  256, 65535, 65536, 2147483648, 4294967294, 4294967296, 1e-30, 1e-300, 1e9, 1e19, -1e38, 1e300, 5120, 5121, 5122, 5123,
  5125, 5126, 33071, 33648, "SCALAR", "VEC2", "VEC3", "VEC4", "MAT2", "MAT3", "MAT4", "BLEND", "MASK", "STEP",
  "CUBICSPLINE", "weights", "scale", "STRING", "BOOLEAN", "ENUM", "UINT8", "INT64", "FLOAT64"])";

class Mutator {
 public:
  explicit Mutator(unsigned seed) : engine_(seed) {}

  void change(tiles::Tile& tile) {
    if (!tile.inner.empty()) {
      change(tile.inner[below(tile.inner.size())]);
    } else if (tile.container != tiles::Container::bare && below(2) == 0) {
      tiles::Table& table = below(2) == 0 ? tile.features : tile.batch;
      table.json = Bytes::from(changed(table.parse()));
    } else {
      const gltf::Container container = gltf::open_container(tile.model);
      std::string json = changed(Json::parse(container.json));
      tile.model = container.binary.empty()
                       ? Bytes::from(std::move(json))
                       : OutputFile{{}, gltf::make_glb(std::move(json), {container.binary})}.joined();
    }
  }

 private:
  size_t below(size_t count) { return engine_() % count; }

  /// Walks down from the root, so that a rare kind of object is met as often as a common one.
  Json& pick(Json& json) {
    if (below(12) == 0) return json;
    if (!json.items().empty()) return pick(json.edit_items()[below(json.items().size())]);
    if (!json.members().empty()) return pick(json.edit_members()[below(json.members().size())].second);
    return json;
  }

  template <class Item>
  void drop_or_repeat(std::vector<Item>& items) {
    const auto chosen = items.begin() + static_cast<ptrdiff_t>(below(items.size()));
    if (below(2) == 0) {
      items.erase(chosen);
    } else {
      items.push_back(Item(*chosen));
    }
  }

  std::string changed(Json root) {
    static const Json values = Json::parse(kValues);
    for (size_t left = 1 + below(3); left > 0; --left) {
      Json other = below(4) == 0 ? pick(root) : values.at(below(values.items().size()));
      Json& value = pick(root);
      if (below(4) == 0) {
        value = std::move(other);
      } else if (!value.items().empty()) {
        drop_or_repeat(value.edit_items());
      } else if (!value.members().empty()) {
        drop_or_repeat(value.edit_members());
      } else {
        value = value.is_number() && below(2) == 0 ? Json(value.number() + static_cast<double>(below(9)) - 4) : other;
      }
    }
    return root.dump();
  }

  std::mt19937 engine_;
};

}  // namespace

Bytes mutate_json(ByteSpan input, unsigned seed) {
  tiles::Tile tile = tiles::open_tile(Bytes::borrow(input));
  Mutator(seed).change(tile);
  return tiles::pack_tile(tile);
}

}  // namespace muster::fuzz
