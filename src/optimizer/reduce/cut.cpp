#include "optimizer/reduce/cut.hpp"

#include <cassert>
#include <glm/mat2x2.hpp>

#include "base/parallel.hpp"
#include "gltf/foreign.hpp"
#include "optimizer/reduce/primitives.hpp"

namespace muster::optimizer {
namespace {

using geometry::GridLines;
using geometry::kEdges;

/// A primitive that is cut, or may lie beside one that is.
struct Member {
  Id part;  ///< one that draws it
  Id mesh;
  bool is_shared = false;  ///< by several nodes or instances, so it has neighbours only in its own mesh
  PerSet<Cut> cuts{};
  PerSet<UvMap> transforms{};
};

/// A triangle's corners in an order that hangs on their places alone, so that neighbours and twins agree on it.
struct Corners {
  std::array<Id, 3> vertices{};
  std::array<Hash, 3> places{};
  bool is_reversed = false;

  Hash key() const { return hash_of(places[0], places[1], places[2]); }
  Hash edge_key(size_t edge) const {
    return hash_of(places[static_cast<size_t>(kEdges[edge].first)], places[static_cast<size_t>(kEdges[edge].second)]);
  }
};

/// Lists, by a key.
template <class T>
struct Lists {
  Numbering keys;
  std::vector<std::vector<T>> all;

  std::vector<T>& edit(Hash key) {
    const auto [number, is_new] = keys.add(key);
    return is_new ? all.emplace_back() : all[number];
  }
  std::span<const T> of(Hash key) const {
    const Id number = keys.find(key);
    return number == kNone ? std::span<const T>() : all[number];
  }
};

/// A corner of a piece.
struct NewVertex {
  std::array<Id, 3> corners;
  dvec3 weights;
  PerSet<dvec2> shifts;
};

std::vector<Member> list_members(const Plan& plan) {
  const Input& input = plan.parts.input;
  const gltf::Marks frozen = gltf::find_frozen(input.document);
  std::vector<Member> members;
  Numbering primitives;
  for (Id part = 0; part < input.part_count(); ++part) {
    const scene::Draw& draw = input.draw(part);
    const Id mesh = input.document.nodes[draw.node].mesh;
    const gltf::Primitive& primitive = input.primitive(part);
    if (input.topology(part).triangles() == 0 || !primitive.targets.empty() ||
        scene::is_skinned(input.document, draw) || !can_rebuild(input.document, frozen, mesh, primitive))
      continue;
    const auto [number, is_new] = primitives.add(hash_of(mesh, draw.slot));
    Member& member = is_new ? members.emplace_back(part, mesh) : members[number];
    member.is_shared = !is_new || draw.instance_count > 0;
    for (size_t set = 0; set < kUvSets; ++set) {
      if (!plan.atlas.pages.entries[part].page[set] || !plan.parts.surface(part).texture_sets[set]) continue;
      member.cuts[set] = plan.atlas.uv_rects.texture_sets[plan.parts.surface(part).texture_sets[set]].cut;
      member.transforms[set] = plan.parts.surface(part).transforms[set];
    }
  }
  return members;
}

bool is_cut(const Member& member) { return std::ranges::any_of(member.cuts, &Cut::operator bool); }

Corners corners_of(const Input& input, const Member& member, size_t triangle) {
  Corners corners{input.topology(member.part).triangle(triangle)};
  const dmat4 world = member.is_shared ? dmat4(1) : input.survey.nodes[input.draw(member.part).node].world;
  for (size_t k = 0; k < 3; ++k) {
    const dvec3 place = transform_point(world, input.geometry(member.part).positions.get<3>(corners.vertices[k])) + 0.0;
    corners.places[k] = hash_of(member.is_shared ? member.mesh : kNone, place.x, place.y, place.z);
  }
  for (const size_t k : {0U, 1U, 0U}) {
    if (corners.places[k] <= corners.places[k + 1]) continue;
    std::swap(corners.places[k], corners.places[k + 1]);
    std::swap(corners.vertices[k], corners.vertices[k + 1]);
    corners.is_reversed = !corners.is_reversed;
  }
  return corners;
}

std::vector<GridLines> own_grids(const Input& input, const Member& member, size_t set, const Corners& corners) {
  return member.cuts[set]
             ? grids_of(member.cuts[set].period, member.transforms[set], input.uvs(member.part, set), corners.vertices)
             : std::vector<GridLines>();
}

/// What brings the UVs of a piece back to the first cell.
PerSet<dvec2> shifts_of(const Input& input, const Member& member, const Corners& corners, const dvec3& middle) {
  PerSet<dvec2> shifts{};
  for (size_t set = 0; set < kUvSets; ++set) {
    const std::vector<GridLines> grids = own_grids(input, member, set, corners);
    if (grids.empty()) continue;
    const dvec2 cell = dvec2(grids.front().cell_of(middle), grids.back().cell_of(middle)) * member.cuts[set].period;
    shifts[set] = glm::inverse(glm::dmat2(member.transforms[set].u, member.transforms[set].v)) * -cell;
  }
  return shifts;
}

gltf::Accessor interpolate(std::string_view name, const gltf::Accessor& source,
                           const std::vector<NewVertex>& vertices) {
  const Id set = gltf::set_number(name, "TEXCOORD_");
  const bool becomes_float = name == "POSITION" || set != kNone;
  const Format format = becomes_float ? Format{Component::f32, source.stream.format.width} : source.stream.format;
  const bool is_copied =
      gltf::is_id_attribute(name) || format.columns > 1 || (format.component != Component::f32 && !format.normalized);
  const size_t stride = round_up(format.size(), 4);
  const Buffer buffer = Buffer::zeroed(stride * vertices.size());
  for (uint8_t* out = buffer.data(); const auto& [corners, weights, shifts] : vertices) {
    dvec4 value(set < kUvSets ? shifts[set] : dvec2(0), 0, 0);
    for (int k = 0; k < 3; ++k) value += weights[k] * dvec4(source.stream.get<4>(corners[static_cast<size_t>(k)]));
    if ((name == "NORMAL" || name == "TANGENT") && largest(weights) < 1)
      value = {normalize_or_zero(dvec3(value)), value.w < 0 ? -1 : 1};
    if (is_copied) std::memcpy(out, source.stream.at(corners[0]), format.size());
    if (!is_copied) store_element(out, format, value);
    out += stride;
  }
  gltf::Accessor result = source;
  result.step = becomes_float ? source.precision() : source.step;
  result.bytes = buffer.share();
  result.stream = gltf::Accessor::over(result.bytes, format, vertices.size(), stride).stream;
  return result;
}

/// Empty if the member stays as it is.
Rebuilt cut_member(const Input& input, const Member& member, const Lists<GridLines>& grids,
                   const Lists<double>& crossings) {
  const size_t count = input.topology(member.part).triangles();
  const auto is_crossed = [&](Id triangle) {
    const Corners corners = corners_of(input, member, triangle);
    return std::ranges::any_of(std::array{0U, 1U, 2U},
                               [&](size_t edge) { return !crossings.of(corners.edge_key(edge)).empty(); });
  };
  if (!is_cut(member) && std::ranges::none_of(all_ids(count), is_crossed)) return {};
  std::vector<NewVertex> vertices;
  for (size_t triangle = 0; triangle < count; ++triangle) {
    const Corners corners = corners_of(input, member, triangle);
    for (geometry::Triangle piece : geometry::cut_triangle(
             grids.of(corners.key()), {crossings.of(corners.edge_key(0)), crossings.of(corners.edge_key(1)),
                                       crossings.of(corners.edge_key(2))})) {
      if (corners.is_reversed) std::swap(piece.corners[1], piece.corners[2]);
      const PerSet<dvec2> shifts = shifts_of(input, member, corners, piece.centre());
      for (const dvec3& weights : piece.corners) vertices.push_back({corners.vertices, weights, shifts});
    }
  }
  Rebuilt rebuilt;
  std::vector<Stream> streams;
  for (const auto& [name, accessor] : input.primitive(member.part).attributes)
    streams.push_back(
        rebuilt.accessors.emplace_back(interpolate(name, input.document.accessors[accessor], vertices)).stream);
  geometry::Topology welded = geometry::welded(geometry::make_topology(all_ids(vertices.size())), streams);
  for (gltf::Accessor& accessor : rebuilt.accessors) accessor = gltf::gathered(accessor, welded.vertices);
  rebuilt.indices = std::move(welded.indices);
  return rebuilt;
}

}  // namespace

bool cut_triangles(gltf::Document& document, const Plan& plan) {
  const Input& input = plan.parts.input;
  assert(&document == &input.document);
  if (std::ranges::none_of(plan.atlas.uv_rects.texture_sets,
                           [](const UvRect& rect) { return static_cast<bool>(rect.cut); }))
    return false;
  const std::vector<Member> members = list_members(plan);
  if (std::ranges::none_of(members, is_cut)) return false;
  // Triangles with the same corners are all cut alike, and so still have one depth.
  Lists<GridLines> grids;
  Lists<double> crossings;
  for (const Member& member : members) {
    for (size_t triangle = 0; is_cut(member) && triangle < input.topology(member.part).triangles(); ++triangle) {
      const Corners corners = corners_of(input, member, triangle);
      for (size_t set = 0; set < kUvSets; ++set) {
        for (const GridLines& grid : own_grids(input, member, set, corners)) {
          if (grid.count() == 0) continue;
          grids.edit(corners.key()).push_back(grid);
          for (size_t edge = 0; edge < 3; ++edge)
            grid.add_crossings(kEdges[edge].first, kEdges[edge].second, crossings.edit(corners.edge_key(edge)));
        }
      }
    }
  }
  std::ranges::for_each(crossings.all, geometry::tidy_crossings);
  std::vector<Rebuilt> results(members.size());
  parallel_for(members.size(), 1, [&](size_t i) { results[i] = cut_member(input, members[i], grids, crossings); });
  for (size_t i = 0; i < members.size(); ++i) {
    if (results[i].indices.empty()) continue;
    const Id slot = input.draw(members[i].part).slot;
    rebuild(document, std::array{std::pair(members[i].mesh, slot)}, std::move(results[i]));
    std::ranges::transform(members[i].cuts, document.meshes[members[i].mesh].primitives[slot].uv_margins.begin(),
                           [](const Cut& cut) { return static_cast<float>(cut.margin); });
  }
  return true;
}

}  // namespace muster::optimizer
