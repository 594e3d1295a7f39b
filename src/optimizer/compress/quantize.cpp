#include "optimizer/compress/quantize.hpp"

#include <algorithm>
#include <map>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "optimizer/compress/grids.hpp"
#include "optimizer/compress/layer_steps.hpp"
#include "optimizer/compress/precision.hpp"
#include "scene/faces.hpp"

namespace muster::optimizer {
namespace {

using gltf::Accessor;
using gltf::Document;

// Of all vertices. Fewer floats than this are not worth a note.
constexpr double kNotableShare = 0.05;
// Of an octahedral encoding: the fewest that turn no direction by 3 degrees.
constexpr uint8_t kDownloadDirectionBits = 7;
constexpr double kFinestShareOfAValue = 0x1p-22;
// Faces that are this many of the finest steps apart still have one depth.
constexpr double kStepsInATie = 4;

/// `value_of(index, value)` gives each element.
template <class Value>
Accessor converted(const Accessor& source, Format format, const Value& value_of) {
  const size_t stride = round_up(format.size(), 4);
  const Buffer buffer = Buffer::zeroed(stride * source.stream.count);
  for (size_t i = 0; i < source.stream.count; ++i)
    store_element(buffer.data() + i * stride, format, value_of(i, source.stream.get<4>(i)));
  Accessor result = Accessor::over(buffer.share(), format, source.stream.count, stride);
  result.rest = source.rest;
  result.rest.take("min");
  result.rest.take("max");
  result.sparse = source.sparse;
  return result;
}

vec4 same(size_t, const vec4& value) { return value; }

Bounds<vec4> bounds_of(const Stream& stream) {
  Bounds<vec4> bounds;
  for (size_t i = 0; i < stream.count; ++i) bounds.add(stream.get<4>(i));
  return bounds;
}

/// One attribute of a primitive, or of one of its targets.
struct Use {
  gltf::Attribute* attribute;
  Id mesh;
  bool is_target;
  bool has_more_weights;
};

class Quantizer {
 public:
  Quantizer(const Document& document, double error, const Options& options, std::span<const LayeredFace> layers)
      : document_(document),
        survey_(scene::survey(document)),
        grids_(plan_grids(document, survey_, options, error)),
        layers_(layers, grids_.error),
        uv_step_(coarsest_uv_step(document)),
        placements_(document.meshes.size()) {
    for (Id id = 0; id < survey_.draws.size(); ++id) {
      const scene::Draw& draw = survey_.draws[id];
      const Id mesh = document.nodes[draw.node].mesh;
      for (Id copy = 0; grids_.meshes[mesh].is_mixed && draw.slot == 0 && copy < draw.copies(); ++copy)
        placements_[mesh].push_back(scene::placement_of(document, survey_, id, copy));
    }
  }

  const Grids& grids() const { return grids_; }

  /// The same for uses that get the same result.
  Hash key_of(const Use& use) const {
    const MeshGrid& plan = grids_.meshes[use.mesh];
    const dvec3& origin = plan.grid.translation;
    return hash_of(use.attribute->accessor, use.attribute->name, use.is_target,
                   use.attribute->name != "POSITION" ? 0
                                                     : hash_of(plan.is_rescaled, plan.is_mixed ? use.mesh : kNone,
                                                               plan.grid.scale.x, origin.x, origin.y, origin.z));
  }

  /// Nothing where the attribute stays as it is.
  std::optional<Accessor> quantized(const Use& use) const {
    const std::string& name = use.attribute->name;
    const Accessor& source = document_.accessors[use.attribute->accessor];
    const Format format = source.stream.format;
    if (source.packed) return std::nullopt;
    if (name == "POSITION") return use.is_target ? moves(source, grids_.meshes[use.mesh]) : positions(source, use.mesh);
    if (name.starts_with("JOINTS_") && format.component == Component::u16 &&
        largest(bounds_of(source.stream).high) <= UINT8_MAX)
      return converted(source, {Component::u8, 4}, same);
    const bool is_direction = name == "NORMAL" || name == "TANGENT";
    if (is_direction && !use.is_target) return directions(source);
    if (format.component != Component::f32) return std::nullopt;
    const Bounds<vec4> bounds = bounds_of(source.stream);
    if (is_direction && Bounds<vec4>{vec4(-1), vec4(1)}.contains(bounds))
      return converted(source, {Component::i8, format.width, 1, true}, same);
    if (use.is_target) return std::nullopt;
    const bool is_unit = Bounds<vec4>{vec4(0), vec4(1)}.contains(bounds);
    if (name == "WEIGHTS_0" && is_unit && !use.has_more_weights) return weights(source, grids_.meshes[use.mesh]);
    if (name.starts_with("COLOR_") && is_unit) return colours(source);
    if (!name.starts_with("TEXCOORD_")) return std::nullopt;
    // meshopt stores floats on a coarser step in fewer bytes than 16-bit integers.
    if (is_unit && document_.meshopt.empty() && uv_step_ >= 0x1p-16)
      return converted(source, {Component::u16, format.width, 1, true}, same);
    Accessor stepped = source;
    stepped.step = std::max(source.step, document_.is_for_download ? kCoarsestDownloadUvStep : uv_step_);
    return stepped;
  }

 private:
  std::optional<Accessor> positions(const Accessor& source, Id mesh) const {
    const MeshGrid& plan = grids_.meshes[mesh];
    const auto stored = [&](const vec4& at) {
      return plan.is_rescaled ? (dvec3(at) - plan.grid.translation) / plan.grid.scale : dvec3(at);
    };
    if (plan.is_rescaled && !plan.is_mixed)
      return converted(source, {Component::u16, 3}, [&](size_t, const vec4& at) { return vec4(stored(at), 0); });
    if (!plan.is_rescaled && source.stream.format.component != Component::f32) return std::nullopt;
    if (!plan.is_mixed) {
      Accessor stepped = source;
      stepped.step = std::max(source.step, plan.grid.scale.x);
      return stepped;
    }
    const double coarse = plan.is_rescaled ? 1 : std::exp2(std::ilogb(plan.grid.scale.x));
    const double unit = plan.scale * (plan.is_rescaled ? plan.grid.scale.x : 1);
    const double finest = kFinestShareOfAValue * std::max(largest(glm::abs(stored(vec4(plan.bounds.low, 0)))),
                                                          largest(glm::abs(stored(vec4(plan.bounds.high, 0)))));
    Accessor result = converted(source, {Component::f32, 3}, [&](size_t, const vec4& at) {
      dvec3 needed(coarse * unit);
      for (const dmat4& placement : placements_[mesh])
        needed = glm::min(needed, layers_.at(placement, at, kStepsInATie * finest * unit));
      dvec3 step(coarse);
      for (int k = 0; k < 3; ++k) {
        while (step[k] * unit > needed[k] && step[k] >= 2 * finest) step[k] /= 2;
      }
      return vec4(glm::round(stored(at) / step) * step, 0);
    });
    result.step = coarse;
    result.has_finer_values = true;
    return result;
  }

  static std::optional<Accessor> moves(const Accessor& source, const MeshGrid& plan) {
    if (!plan.is_rescaled) return std::nullopt;
    const Bounds<vec4> bounds = bounds_of(source.stream);
    const bool fits = largest(glm::max(-vec3(bounds.low), vec3(bounds.high))) < INT16_MAX * plan.grid.scale.x;
    return converted(source, {fits ? Component::i16 : Component::f32, 3},
                     [&](size_t, const vec4& move) { return vec4(dvec3(move) / plan.grid.scale, 0); });
  }

  std::optional<Accessor> directions(const Accessor& source) const {
    if (source.stream.format.component != Component::f32 && !document_.is_for_download) return std::nullopt;
    Accessor result = converted(source, {Component::i8, source.stream.format.width, 1, true}, same);
    result.is_direction = true;
    if (document_.is_for_download) result.filter_bits = kDownloadDirectionBits;
    return result;
  }

  /// Two joints move a vertex to places that are at most about half of the mesh apart.
  Accessor weights(const Accessor& source, const MeshGrid& plan) const {
    const double step = grids_.error / (glm::length(plan.bounds.size()) * plan.scale);
    const bool is_rigid =
        std::ranges::all_of(all_ids(source.stream.count), [&](Id i) { return largest(source.stream.get<4>(i)) == 1; });
    const bool is_narrow = is_rigid || step >= 1.0 / UINT8_MAX;
    const float whole = is_narrow ? UINT8_MAX : UINT16_MAX;
    const float unit =
        is_narrow ? 1 : std::exp2(std::floor(std::log2(std::max(static_cast<float>(step) * whole, 1.0F))));
    return converted(source, {is_narrow ? Component::u8 : Component::u16, 4, 1, true}, [&](size_t, const vec4& value) {
      const float sum = glm::dot(value, vec4(1));
      vec4 parts = sum > 0 ? glm::round(value / sum * whole / unit) * unit : vec4(0);
      int heaviest = 0;
      for (int k = 1; k < 4; ++k) heaviest = value[k] > value[heaviest] ? k : heaviest;
      parts[heaviest] += whole - glm::dot(parts, vec4(1));
      return parts / whole;
    });
  }

  /// For a download, each takes the roundest value that shows within a level of it.
  Accessor colours(const Accessor& source) const {
    return converted(source, {Component::u16, source.stream.format.width, 1, true}, [&](size_t, vec4 value) {
      for (int k = 0; document_.is_for_download && k < 3; ++k) {
        const float step = std::exp2(std::floor(std::log2(std::clamp(512 * std::sqrt(value[k]), 16.0F, 256.0F))));
        value[k] = std::round(value[k] * UINT16_MAX / step) * step / UINT16_MAX;
      }
      return value;
    });
  }

  const Document& document_;
  scene::Survey survey_;

  Grids grids_;

  LayerSteps layers_;
  double uv_step_;
  std::vector<std::vector<dmat4>> placements_;  ///< by mesh, if it is mixed
};

std::vector<Use> list_uses(Document& document, const std::vector<MeshGrid>& meshes) {
  std::vector<Use> uses;
  for (Id mesh = 0; mesh < meshes.size(); ++mesh) {
    if (meshes[mesh].scale == 0) continue;
    for (gltf::Primitive& primitive : document.meshes[mesh].primitives) {
      const bool has_more_weights = gltf::find_attribute(primitive.attributes, "WEIGHTS_1") != kNone;
      const auto add = [&](gltf::Attributes& attributes, bool is_target) {
        for (gltf::Attribute& attribute : attributes) {
          // Draco quantizes floats itself, to their step.
          if (attribute.name == "POSITION" || !document.meshes[mesh].wants_draco)
            uses.push_back({&attribute, mesh, is_target, has_more_weights});
        }
      };
      add(primitive.attributes, false);
      for (gltf::Attributes& target : primitive.targets) add(target, true);
    }
  }
  return uses;
}

std::string note_on_floats(const Document& document, const std::vector<MeshGrid>& meshes) {
  std::map<FloatCause, double> floats;
  double all = 0;
  double left = 0;
  for (size_t mesh = 0; mesh < meshes.size(); ++mesh) {
    for (const gltf::Primitive& primitive : document.meshes[mesh].primitives) {
      const Stream positions = document.stream(primitive, "POSITION");
      all += positions.count;
      if (positions.format.component != Component::f32 || describe(meshes[mesh].cause).empty()) continue;
      floats[meshes[mesh].cause] += positions.count;
      left += positions.count;
    }
  }
  if (left <= kNotableShare * all) return {};
  const FloatCause cause = std::ranges::max_element(floats, {}, [](const auto& entry) { return entry.second; })->first;
  return text("{} positions stay floats, since {}", 2 * left > all ? "most" : "some", describe(cause));
}

}  // namespace

Quantized quantize(Document& document, double error, const Options& options, std::span<const LayeredFace> layers) {
  if (!(error > 0)) return {};
  const Quantizer quantizer(document, error, options, layers);
  const std::vector<Use> uses = list_uses(document, quantizer.grids().meshes);
  const std::vector<Ids> alike = group_by(all_ids(uses.size()), [&](Id i) { return quantizer.key_of(uses[i]); });
  std::vector<std::optional<Accessor>> results(alike.size());
  parallel_for(alike.size(), 1, [&](size_t i) { results[i] = quantizer.quantized(uses[alike[i].front()]); });
  for (size_t i = 0; i < alike.size(); ++i) {
    std::optional<Accessor>& result = results[i];
    if (!result) continue;
    const Id accessor = append(document.accessors, std::move(*result));
    for (const Id use : alike[i]) uses[use].attribute->accessor = accessor;
  }
  undo_grids(document, quantizer.grids().meshes);
  return {quantizer.grids().error, note_on_floats(document, quantizer.grids().meshes)};
}

}  // namespace muster::optimizer
