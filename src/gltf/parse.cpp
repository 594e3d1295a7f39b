#include "gltf/parse.hpp"

#include <algorithm>
#include <cmath>

#include "base/json_reader.hpp"
#include "base/json_syntax.hpp"

namespace muster::gltf {
namespace {

// Some exporters write whole numbers as 3.0.
size_t to_size(JsonValue value, double limit = 0x1p53) {
  uint64_t whole = 0;
  if (value.get_uint64().get(whole) == simdjson::SUCCESS && static_cast<double>(whole) <= limit) return whole;
  const double number = whole > 0 ? static_cast<double>(whole) : expect(value.get_double(), "a number");
  if (number < 0 || number > limit || number != std::floor(number)) {
    fail("expected a whole number from 0 to {}, found {}", limit, number);
  }
  return static_cast<size_t>(number);
}

Id to_id(JsonValue value) { return static_cast<Id>(to_size(value, kNone - 1)); }

std::string_view to_string(JsonValue value) { return expect(value.get_string(true), "a string"); }

/// Like for_each_member, but reads a null as absent, as viewers do.
template <class Body>
void for_each_field(JsonValue object, const Body& body) {
  for_each_member(object, [&](std::string_view key, JsonValue value) {
    const bool is_null = expect(value.type(), "a value") == simdjson::ondemand::json_type::null;
    if (!is_null || !expect(value.is_null(), "a value (NaN is not allowed)")) body(key, value);
  });
}

void keep(Json& rest, std::string_view key, JsonValue value) { rest.edit_members().emplace_back(key, to_json(value)); }

template <size_t N>
std::array<double, N> to_numbers(JsonValue array) {
  std::array<double, N> numbers{};
  size_t count = 0;
  for_each_item(array, [&](JsonValue item) {
    const double number = expect(item.get_double(), "a number");
    if (count < N) numbers[count] = number;
    ++count;
  });
  if (count != N) fail("expected {} numbers, found {}", N, count);
  return numbers;
}

dvec3 to_vector(JsonValue array) { return std::bit_cast<dvec3>(to_numbers<3>(array)); }

void set_type(Format& format, std::string_view type) {
  for (uint8_t width = 1; width <= 4; ++width) {
    for (const uint8_t columns : {uint8_t{1}, width}) {
      format.width = width;
      format.columns = columns;
      if (type_of(format) == type) return;
    }
  }
  fail("\"{}\" is not an accessor type", type);
}

Component to_component(JsonValue value) {
  const Id code = to_id(value);
  if (code < 5120 || code > 5126 || code == 5124) fail("{} is not a component type", code);
  return static_cast<Component>(code);
}

void parse_accessor(JsonValue object, Accessor& accessor, AccessorLocation& location) {
  int required = 0;
  for_each_field(object, [&](std::string_view key, JsonValue value) {
    if (key == "bufferView") {
      location.view = to_id(value);
    } else if (key == "componentType") {
      accessor.stream.format.component = to_component(value);
      ++required;
    } else if (key == "type") {
      set_type(accessor.stream.format, to_string(value));
      ++required;
    } else if (key == "count") {
      accessor.stream.count = to_id(value);
      ++required;
    } else if (key == "byteOffset") {
      location.offset = to_size(value);
    } else if (key == "min" || key == "max") {
      accessor.bounded = true;  // often stale, so the writer works them out again
      (key == "min" ? location.min : location.max) = expect(value.raw_json(), "a value");
    } else if (key == "normalized") {
      accessor.stream.format.normalized = expect(value.get_bool(), "true or false");
    } else {
      keep(accessor.rest, key, value);
    }
  });
  if (required < 3) fail("an accessor needs a componentType, a type and a count");
}

void parse_view(JsonValue object, View& view, ViewLocation& location) {
  for_each_field(object, [&](std::string_view key, JsonValue value) {
    if (key == "buffer") {
      location.buffer = to_id(value);
    } else if (key == "byteOffset") {
      location.offset = to_size(value);
    } else if (key == "byteLength") {
      location.length = to_size(value);
    } else if (key == "byteStride") {
      view.stride = static_cast<uint32_t>(to_size(value, UINT16_MAX));
    } else if (key != "target") {
      keep(view.rest, key, value);
    }
  });
}

Attributes parse_attributes(JsonValue object) {
  Attributes attributes;
  attributes.reserve(3);
  for_each_field(
      object, [&](std::string_view key, JsonValue value) { attributes.push_back({std::string(key), to_id(value)}); });
  return attributes;
}

void parse_primitive(JsonValue object, Primitive& primitive) {
  for_each_field(object, [&](std::string_view key, JsonValue value) {
    if (key == "attributes") {
      primitive.attributes = parse_attributes(value);
    } else if (key == "indices") {
      primitive.indices = to_id(value);
    } else if (key == "material") {
      primitive.material = to_id(value);
    } else if (key == "mode") {
      primitive.mode = static_cast<Mode>(to_size(value, static_cast<int>(Mode::triangle_fan)));
    } else if (key == "targets") {
      for_each_item(value, [&](JsonValue target) { primitive.targets.push_back(parse_attributes(target)); });
    } else {
      keep(primitive.rest, key, value);
    }
  });
}

void parse_mesh(JsonValue object, Mesh& mesh) {
  for_each_field(object, [&](std::string_view key, JsonValue value) {
    if (key == "primitives") {
      for_each_item(value, [&](JsonValue item) { parse_primitive(item, mesh.primitives.emplace_back()); });
    } else if (key == "name") {
      mesh.name = to_string(value);
    } else {
      keep(mesh.rest, key, value);
    }
  });
}

void parse_node(JsonValue object, Node& node) {
  Trs trs;
  for_each_field(object, [&](std::string_view key, JsonValue value) {
    if (key == "name") {
      node.name = to_string(value);
    } else if (key == "mesh") {
      node.mesh = to_id(value);
    } else if (key == "children") {
      for_each_item(value, [&](JsonValue child) { node.children.push_back(to_id(child)); });
    } else if (key == "translation") {
      trs.translation = to_vector(value);
    } else if (key == "rotation") {
      const auto [x, y, z, w] = to_numbers<4>(value);
      trs.rotation = dquat(w, x, y, z);
    } else if (key == "scale") {
      trs.scale = to_vector(value);
    } else if (key == "matrix") {
      node.transform = std::bit_cast<dmat4>(to_numbers<16>(value));
    } else if (key == "skin") {
      node.skin = to_id(value);
    } else if (key == "camera") {
      node.camera = to_id(value);
    } else {
      keep(node.rest, key, value);
    }
  });
  if (std::holds_alternative<Trs>(node.transform)) node.transform = trs;
}

/// Hashes each body's text first, so that only the first of its kind is parsed.
void parse_materials(JsonValue array, std::vector<Material>& materials) {
  Numbering texts;
  std::vector<std::shared_ptr<const Json>> bodies;
  std::vector<std::pair<std::string_view, std::string_view>> fields;
  for_each_item(array, [&](JsonValue object) {
    Material& material = materials.emplace_back();
    Hash hash = 0;
    fields.clear();
    for_each_field(object, [&](std::string_view key, JsonValue value) {
      if (key == "name") {
        material.name = to_string(value);
      } else {
        fields.emplace_back(key, expect(value.raw_json(), "a value"));
        hash = mix(mix(hash, key), fields.back().second);
      }
    });
    const auto [id, is_new] = texts.add(hash);
    if (is_new) {
      std::string body;
      for (const auto& [key, value] : fields) {
        body += body.empty() ? "" : ",";
        write_json_string(body, key);
        body.append(":").append(value);
      }
      bodies.push_back(std::make_shared<const Json>(Json::parse("{" + body + "}")));
    }
    material.body = bodies[id];
  });
}

Json to_object(JsonValue value) {
  Json json = to_json(value);
  if (!json.is_object()) fail("expected an object");
  return json;
}

std::vector<Json>* untyped_collection(Parsed& parsed, std::string_view key) {
  std::vector<Json>* found = key == "buffers" ? &parsed.buffers : nullptr;
  for (const Kind kind : kKinds) {
    with_collection(parsed.document, kind, [&]<class T>(std::vector<T>& items) {
      if constexpr (std::is_same_v<T, Json>) found = name_of(kind) == key ? &items : found;
    });
  }
  return found;
}

void parse_top_level(Parsed& parsed, std::string_view key, JsonValue value) {
  Document& document = parsed.document;
  if (expect(value.type(), "a value") != simdjson::ondemand::json_type::array) {
    keep(document.root, key, value);
  } else if (key == "accessors") {
    for_each_item(value, [&](JsonValue item) {
      parse_accessor(item, document.accessors.emplace_back(), parsed.accessors.emplace_back());
    });
  } else if (key == "bufferViews") {
    for_each_item(
        value, [&](JsonValue item) { parse_view(item, document.views.emplace_back(), parsed.views.emplace_back()); });
  } else if (key == "meshes") {
    for_each_item(value, [&](JsonValue item) { parse_mesh(item, document.meshes.emplace_back()); });
  } else if (key == "nodes") {
    for_each_item(value, [&](JsonValue item) { parse_node(item, document.nodes.emplace_back()); });
  } else if (key == "materials") {
    parse_materials(value, document.materials);
  } else if (key == "images") {
    for_each_item(value, [&](JsonValue item) { document.images.push_back({{}, to_object(item)}); });
  } else if (std::vector<Json>* items = untyped_collection(parsed, key)) {
    for_each_item(value, [&](JsonValue item) { items->push_back(to_object(item)); });
  } else {
    document.root.edit(key) = to_json(value);
  }
}

}  // namespace

Parsed parse(std::string_view json, size_t readable) {
  Parsed parsed;
  locating_syntax_errors(json, [&] {
    JsonReader reader(json, readable);
    for_each_member(reader.root(), [&](std::string_view key, JsonValue value) { parse_top_level(parsed, key, value); });
    reader.expect_end();
  });
  return parsed;
}

}  // namespace muster::gltf
