#include "optimizer/emit/vertices.hpp"

#include <algorithm>
#include <cassert>
#include <cmath>

#include "base/error.hpp"
#include "base/parallel.hpp"

namespace muster::optimizer {
namespace {

// Of its own size: how coarse a grid a part may get, if it came on a finer one than most of its batch.
constexpr double kCoarsestMergedStep = 0x1p-10;
constexpr double kCoarsestMergedUvStep = 0x1p-12;

enum class Role : uint8_t { position, normal, tangent, uv, colour, own_id, feature, joint, weight, copy };

/// One attribute of the result.
struct OutputAttribute {
  std::string name;
  Role role;
  size_t uv_set = 0;
  Format format;
  double step = 0;
  Buffer data;

  size_t stride() const { return round_up(format.size(), 4); }
};

constexpr Format floats(uint8_t width) { return {Component::f32, width}; }

const gltf::Accessor* source_of(const Input& input, const MergeSource& member, std::string_view name) {
  const gltf::Primitive& primitive = scene::primitive_of(input.document, input.survey.geometries[member.geometry]);
  const Id accessor = gltf::find_attribute(primitive.attributes, name);
  return accessor == kNone ? nullptr : &input.document.accessors[accessor];
}

/// The step of the members' median vertex, or a finer one if that is more than `limit_of` any member. 0 if any is
/// exact.
template <class Scale, class Limit>
double merged_step(const Input& input, const MergeSpec& spec, std::string_view name, const Scale& scale_of,
                   const Limit& limit_of) {
  std::vector<std::pair<double, size_t>> steps;
  double limit = std::numeric_limits<double>::max();
  size_t vertices = 0;
  for (const MergeSource& member : spec.members) {
    const gltf::Accessor* source = source_of(input, member, name);
    const double scale = source == nullptr ? 0 : scale_of(member);
    if (!(scale > 0)) continue;
    if (source->precision() == 0) return 0;
    vertices += steps.emplace_back(source->precision() * scale, member.topology->vertices.size()).second;
    limit = std::min(limit, std::max(steps.back().first, limit_of(member) * scale));
  }
  std::ranges::sort(steps);
  size_t below = 0;
  for (const auto& [step, count] : steps) {
    below += count;
    if (2 * below >= vertices) return std::min(step, limit);
  }
  return 0;
}

/// The finest step among the members.
double finest_step(const Input& input, const MergeSpec& spec, std::string_view name) {
  return merged_step(input, spec, name, [](const MergeSource&) { return 1.0; }, [](const MergeSource&) { return 0.0; });
}

Format direction_format(const Input& input, const MergeSpec& spec, std::string_view name, uint8_t width) {
  Component widest = Component::i8;
  for (const MergeSource& member : spec.members) {
    const Component component = source_of(input, member, name)->stream.format.component;
    if (component != Component::i8 && component != Component::i16) return floats(width);
    widest = std::max(widest, component);
  }
  return {widest, width, 1, true};
}

void choose_uv_format(const Input& input, const MergeSpec& spec, OutputAttribute& output) {
  const auto map_of = [&](const MergeSource& member) { return member.uv_maps[output.uv_set]; };
  const gltf::Accessor* first = source_of(input, spec.members.front(), output.name);
  const bool is_untouched =
      first != nullptr && std::ranges::all_of(spec.members, [&](const MergeSource& member) {
        const gltf::Accessor* source = source_of(input, member, output.name);
        return source != nullptr && source->stream.format == first->stream.format && map_of(member) == UvMap();
      });
  const bool is_palette = std::ranges::all_of(spec.members, [&](const MergeSource& member) {
    return map_of(member).is_constant() && Rect{dvec2(0), dvec2(1)}.contains(map_of(member).offset);
  });
  output.format = is_untouched ? first->stream.format : is_palette ? Format{Component::u16, 2, 1, true} : floats(2);
  output.format.width = 2;
  output.step = merged_step(
      input, spec, output.name,
      [&](const MergeSource& member) { return std::min(glm::length(map_of(member).u), glm::length(map_of(member).v)); },
      [](const MergeSource&) { return kCoarsestMergedUvStep; });
  // An atlas shrinks the steps with the UVs. A quarter of a texel of a full page will do, and `limit_steps` sees to
  // larger ones.
  if (!is_untouched && output.step > 0) output.step = std::max(output.step, 0x1p-14);
}

bool fits_a_byte(const vec4& tint) {
  const vec4 rounded = glm::round(tint * 255.0F) / 255.0F;
  for (int k = 0; k < 3; ++k) {
    if (std::abs(image::linear_to_srgb(rounded[k]) - image::linear_to_srgb(tint[k])) > 1.0F / 255) return false;
  }
  return true;
}

/// The narrowest normalized type that holds the colours exactly.
Component narrowest_component(const Stream& colours, const Ids& vertices) {
  const auto fits = [&](float steps) {
    return std::ranges::all_of(vertices, [&](Id vertex) {
      const vec4 colour = colours.get<4>(vertex);
      return largest(glm::abs(glm::round(glm::clamp(colour, 0.0F, 1.0F) * steps) / steps - colour)) <= 0x1p-23F;
    });
  };
  if (colours.format.component == Component::u8 || fits(UINT8_MAX)) return Component::u8;
  return colours.format.component == Component::u16 || fits(UINT16_MAX) ? Component::u16 : Component::f32;
}

std::optional<Format> colour_format(const Input& input, const MergeSpec& spec) {
  bool is_present = spec.tinted;
  Format format{Component::u8, 3, 1, true};
  Numbering tints;
  for (const MergeSource& member : spec.members) {
    const gltf::Accessor* source = source_of(input, member, "COLOR_0");
    const bool is_tinted = member.tint != vec4(1);
    if (source != nullptr) {
      is_present = true;
      const Component own = narrowest_component(source->stream, member.topology->vertices);
      format.component = std::max(format.component, own == Component::u8 && !is_tinted ? own
                                                    : own == Component::f32            ? own
                                                                                       : Component::u16);
      if (source->stream.format.width == 4) format.width = 4;
    }
    const bool has_alpha = spec.has_alpha && member.tint.a != 1;
    if (has_alpha) format.width = 4;
    if (format.component == Component::u8 && is_tinted && tints.add(hash_factor(member.tint)).is_new &&
        (has_alpha || !fits_a_byte(member.tint))) {
      format.component = Component::u16;
    }
  }
  format.normalized = format.component != Component::f32;
  return is_present ? std::optional(format) : std::nullopt;
}

Format own_id_format(const Input& input, const MergeSpec& spec, std::string_view name) {
  float largest_id = 0;
  for (const MergeSource& member : spec.members) {
    const Stream ids = source_of(input, member, name)->stream;
    for (const Id vertex : member.topology->vertices) {
      const float id = ids.get<1>(vertex).x;
      largest_id = id >= 0 ? std::max(largest_id, id) : std::numeric_limits<float>::max();
    }
  }
  // CesiumJS compiles batch ids into its shaders as floats.
  return name == "_BATCHID" ? floats(1) : id_format(largest_id);
}

std::vector<OutputAttribute> list_attributes(const Input& input, const MergeSpec& spec) {
  std::vector<OutputAttribute> outputs;

  const gltf::Primitive& first =
      scene::primitive_of(input.document, input.survey.geometries[spec.members.front().geometry]);
  for (const auto& [name, accessor] : first.attributes) {
    OutputAttribute output{name, Role::copy, 0, input.document.stream(accessor).format};
    if (name == "POSITION") {
      output = {name, Role::position, 0, floats(3)};
      output.step = merged_step(
          input, spec, name, [](const MergeSource& member) { return smallest(axis_scales(member.matrix)); },
          [&](const MergeSource& member) {
            return kCoarsestMergedStep * largest(input.survey.geometries[member.geometry].bounds.size());
          });
    } else if (name == "NORMAL" || name == "TANGENT") {
      output.role = name == "NORMAL" ? Role::normal : Role::tangent;
      output.format = direction_format(input, spec, name, name == "NORMAL" ? 3 : 4);
      output.step = finest_step(input, spec, name);
    } else if (gltf::is_id_attribute(name)) {
      output = {name, Role::own_id, 0, own_id_format(input, spec, name)};
    } else if (name == "COLOR_0" ||
               std::ranges::any_of(all_ids(kUvSets), [&](Id set) { return name == gltf::uv_attribute(set); })) {
      continue;
    }
    outputs.push_back(std::move(output));
  }
  // Sets are numbered without gaps.
  for (size_t set = 0; spec.uv_sets >> set != 0; ++set)
    choose_uv_format(input, spec, outputs.emplace_back(gltf::uv_attribute(set), Role::uv, set));
  if (const std::optional<Format> format = colour_format(input, spec))
    outputs.push_back({"COLOR_0", Role::colour, 0, *format});
  if (spec.members.front().joint != kNone) {
    outputs.push_back({"JOINTS_0", Role::joint, 0, {Component::u8, 4}});
    outputs.push_back({"WEIGHTS_0", Role::weight, 0, {Component::u8, 4, 1, true}});
  }
  if (!spec.feature_attribute.empty())
    outputs.push_back({spec.feature_attribute, Role::feature, 0, id_format(spec.largest_feature)});
  return outputs;
}

/// Writes one member's stretch of a output.
struct Writer {
  uint8_t* out;
  size_t stride;
  Format format;
  std::span<const Id> vertices;

  template <int N, class Value>
  void each(const Value& value_of) const {
    uint8_t* at = out;
    if (format == floats(N)) {
      for (const Id vertex : vertices)
        store(std::exchange(at, at + sizeof(float) * N), glm::vec<N, float>(value_of(vertex)));
      return;
    }
    std::memset(out, 0, stride * vertices.size());
    for (const Id vertex : vertices) {
      const glm::vec<N, float> value = value_of(vertex);
      vec4 wide(0);
      for (int k = 0; k < N; ++k) wide[k] = value[k];
      store_element(std::exchange(at, at + stride), format, wide);
    }
  }

  void constant(const vec4& value) const {
    std::array<uint8_t, 16> element{};
    store_element(element.data(), format, value);
    for (size_t word = 0; word < stride; word += 4) {
      for (size_t i = 0; i < vertices.size(); ++i) std::memcpy(out + i * stride + word, &element[word], 4);
    }
  }

  void copy(const Stream& source) const {
    std::memset(out, 0, stride * vertices.size());
    for (size_t i = 0; i < vertices.size(); ++i) std::memcpy(out + i * stride, source.at(vertices[i]), format.size());
  }
};

/// Scaled to about 1, so that floats hold what it gives.
mat3 direction_matrix(const dmat3& matrix) { return matrix / largest(axis_scales(dmat4(matrix))); }

void write_attribute(const MergeSpec& spec, const OutputAttribute& output, const MergeSource& member,
                     const Stream source, const Writer& writer) {
  switch (output.role) {
    case Role::position:
      writer.each<3>([&, matrix = member.matrix](Id vertex) { return transform_point(matrix, source.get<3>(vertex)); });
      break;
    case Role::normal: {
      const mat3 turn = direction_matrix(normal_matrix(member.matrix));
      writer.each<3>([&](Id vertex) { return normalize_or_zero(turn * source.get<3>(vertex)); });
      break;
    }
    case Role::tangent: {
      const mat3 turn = direction_matrix(dmat3(member.matrix));
      const float handedness = mirrors(member.matrix) ? -1 : 1;
      writer.each<4>([&](Id vertex) {
        return vec4(normalize_or_zero(turn * source.get<3>(vertex)), handedness * source.get<4>(vertex).w);
      });
      break;
    }
    case Role::uv:
      if (const UvMap map = member.uv_maps[output.uv_set]; !source || map.is_constant()) {
        writer.constant(vec4(map.offset, 0, 0));
      } else {
        writer.each<2>([&](Id vertex) { return map(source.get<2>(vertex)); });
      }
      break;
    case Role::colour: {
      vec4 tint = member.tint;
      // Rounding up keeps a texel that just reached its cutoff.
      if (spec.exact_alpha) tint.a = std::ceil(tint.a * UINT16_MAX) / UINT16_MAX;
      if (source) {
        writer.each<4>([&](Id vertex) { return source.get<4>(vertex) * tint; });
      } else {
        writer.constant(tint);
      }
      break;
    }
    case Role::own_id: writer.each<1>([&](Id vertex) { return glm::round(source.get<1>(vertex)); }); break;
    case Role::feature: writer.constant(vec4(static_cast<float>(member.feature))); break;
    case Role::joint: writer.constant({member.joint, 0, 0, 0}); break;
    case Role::weight: writer.constant({1, 0, 0, 0}); break;
    case Role::copy: writer.copy(source); break;
  }
}

void write_corners(const Aabb& box, const OutputAttribute& output, size_t first_vertex) {
  for (size_t corner = 0; !box.empty() && corner < 8; ++corner) {
    uint8_t* const out = output.data.data() + (first_vertex + corner) * output.stride();
    std::memcpy(out, output.data.data(), output.stride());
    const dvec3 position = glm::mix(box.low, box.high, dvec3(corner & 1U, corner >> 1U & 1U, corner >> 2U));
    if (output.role == Role::position) store(out, vec3(position));
    if (output.role == Role::joint) store(out, uint32_t{0});
  }
}

template <class Index>
void write_indices(const MergeSource& member, size_t first_vertex, uint8_t* out) {
  const Ids& indices = member.topology->indices;
  const auto put = [&](size_t at, size_t from) {
    store(out + at * sizeof(Index), static_cast<Index>(first_vertex + indices[from]));
  };
  for (size_t i = 0; i < indices.size(); ++i) put(i, i);
  if (member.topology->corners != 3 || !mirrors(member.matrix)) return;
  for (size_t i = 0; i < indices.size(); i += 3) {
    put(i + 1, i + 2);
    put(i + 2, i + 1);
  }
}

}  // namespace

Format id_format(double largest) {
  return {largest < UINT8_MAX ? Component::u8 : largest < UINT16_MAX ? Component::u16 : Component::f32};
}

MergedVertices merge_vertices(const Input& input, const MergeSpec& spec) {
  assert(!spec.members.empty());
  std::vector<std::pair<size_t, size_t>> starts = {{0, 0}};
  starts.reserve(spec.members.size() + 1);
  for (const MergeSource& member : spec.members) {
    starts.emplace_back(starts.back().first + member.topology->vertices.size(),
                        starts.back().second + member.topology->indices.size());
  }
  const size_t index_count = starts.back().second;
  const size_t vertex_count = starts.back().first + (spec.skin_bounds.empty() ? 0 : 8);
  if (index_count >= UINT32_MAX) throw Error("one batch would have over 4 billion indices", "lower --cell-size");

  std::vector<OutputAttribute> outputs = list_attributes(input, spec);
  for (OutputAttribute& output : outputs) output.data = Buffer(output.stride() * vertex_count);
  const Format index_format = gltf::index_format(vertex_count);
  const Buffer indices(index_format.size() * index_count);
  parallel_for(spec.members.size(), 1 + 4096 * spec.members.size() / vertex_count, [&](size_t i) {
    const MergeSource& member = spec.members[i];
    const auto [first_vertex, first_index] = starts[i];
    for (const OutputAttribute& output : outputs) {
      const gltf::Accessor* source = source_of(input, member, output.name);
      const Writer writer{output.data.data() + first_vertex * output.stride(), output.stride(), output.format,
                          member.topology->vertices};
      write_attribute(spec, output, member, source != nullptr ? source->stream : Stream(), writer);
    }
    const auto write = index_format.component == Component::u16 ? write_indices<uint16_t> : write_indices<uint32_t>;
    write(member, first_vertex, indices.data() + first_index * index_format.size());
  });

  for (const OutputAttribute& output : outputs) write_corners(spec.skin_bounds, output, starts.back().first);

  const uint8_t corners = spec.members.front().topology->corners;
  MergedVertices vertices{{},
                          gltf::Accessor::over(indices.share(), index_format, index_count),
                          corners == 3   ? Mode::triangles
                          : corners == 2 ? Mode::lines
                                         : Mode::points};
  for (const OutputAttribute& output : outputs) {
    gltf::Accessor accessor = gltf::Accessor::over(output.data.share(), output.format, vertex_count, output.stride());
    accessor.step = output.format.component == Component::f32 ? output.step : 0;
    accessor.is_direction = output.role == Role::normal || output.role == Role::tangent;
    vertices.attributes.emplace_back(output.name, std::move(accessor));
  }
  return vertices;
}

}  // namespace muster::optimizer
