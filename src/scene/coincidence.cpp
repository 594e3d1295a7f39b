#include "scene/coincidence.hpp"

#include "base/parallel.hpp"
#include "geometry/box_tree.hpp"
#include "gltf/slots.hpp"

namespace muster::scene {
namespace {

using geometry::MeshView;
using geometry::Triangle;

// A decal is found by points spread over its area.
constexpr size_t kSamples = 16;
constexpr size_t kFewestOnOthers = 4;
// Back to back, only a sheet counts: the underside of a flat box on a two-sided floor is never seen.
constexpr size_t kFewestBackToBack = 12;
// These keep the time linear where everything touches everything.
constexpr size_t kNeighbourWork = size_t{1} << 19;
constexpr size_t kFewestNeighbours = 24;
constexpr size_t kTriangleWork = size_t{8} << 20;

struct Look {
  Hash material = 0;
  Hash key = 0;    ///< the same for draws that look the same wherever their faces coincide
  Hash space = 0;  ///< skinned draws are compared only under one skin
  bool is_textured = false;
  bool varies = false;
  bool is_two_sided = false;
};

/// One copy of a draw.
struct Item {
  Id draw;
  Id copy;
  Ids neighbours;  ///< that touch it, and look different
  Aabb contact;    ///< where those do
  Aabb aligned;    ///< where those do that are turned as it is, and so could have the very same corners
};

/// A point on an item, and the faces of others that it lies on.
struct Probe {
  Id item;
  Id triangle;
  dvec3 point;
  std::vector<Face> found;
};

Aabb intersection(const Aabb& a, const Aabb& b) { return {glm::max(a.low, b.low), glm::min(a.high, b.high)}; }

bool is_square_to_axes(const dmat3& matrix) {
  const auto is_axis = [](const dvec3& column) {
    const dvec3 size = glm::abs(column);
    return size.x + size.y + size.z <= (1 + 1e-6) * largest(size);
  };
  return is_axis(matrix[0]) && is_axis(matrix[1]) && is_axis(matrix[2]);
}

class Finder {
 public:
  Finder(const gltf::Document& document, const Survey& survey, double gap)
      : document_(document), survey_(survey), gap_(gap) {
    find_looks();
    Aabb whole;
    for (Id draw = 0; draw < survey.draws.size(); ++draw) {
      if (survey.topology_of(survey.draws[draw].geometry).triangles() == 0) continue;
      for (Id copy = 0; copy < survey.draws[draw].copies(); ++copy) {
        items_.push_back({draw, copy});
        whole.add(
            boxes_.emplace_back(transformed(geometry_of(draw).bounds, placement_of(document, survey, draw, copy))));
      }
    }
    tie_ = std::min(0x1p-22 * glm::length(whole.size()), 1e-4);
  }

  Coincidences find(bool wants_crossings) {
    Coincidences result;
    in_parallel([&] { add_inner_stacks(result); }, [&] { find_neighbours(); });
    const Ids touching = ids_where(all_ids(items_.size()), [&](Id item) { return !items_[item].neighbours.empty(); });
    extend(result.stacks, find_repeated_triangles(touching));
    extend(result.stacks, find_decals(touching));
    if (wants_crossings) result.crossings = find_crossings(touching);
    return result;
  }

 private:
  const Geometry& geometry_of(Id draw) const { return survey_.geometries[survey_.draws[draw].geometry]; }
  dmat4 matrix_of(Id item) const { return placement_of(document_, survey_, items_[item].draw, items_[item].copy); }
  Face face_of(Id item, Id triangle) const { return {items_[item].draw, items_[item].copy, triangle}; }
  dvec3 normal_of(const Face& face) const { return glm::normalize(triangle_of(document_, survey_, face).cross()); }

  /// With the rounding of the draw's own floats.
  double tie_of(Id draw, const dmat4& matrix) const {
    const Aabb& bounds = geometry_of(draw).bounds;
    return tie_ +
           0x1p-22 * largest(glm::max(glm::abs(bounds.low), glm::abs(bounds.high))) * largest(axis_scales(matrix));
  }
  double reach_of(Id draw, const dmat4& matrix) const { return std::max(gap_, 2 * tie_of(draw, matrix)); }

  void find_looks() {
    Numbering bodies;
    std::vector<Look> by_body;
    for (const Draw& draw : survey_.draws) {
      const gltf::Primitive& primitive = primitive_of(document_, draw);
      const Json& body = document_.material_body(primitive.material);
      const auto [number, is_new] = bodies.add(reinterpret_cast<uintptr_t>(&body));
      if (is_new) {
        Json shown = body;
        shown.take("extras");
        Look& look =
            by_body.emplace_back(Look{.material = shown.hash(), .is_two_sided = body["doubleSided"] == Json(true)});
        gltf::for_each_texture(body, [&](size_t, const Json&) { look.is_textured = true; });
      }
      Look& look = looks_.emplace_back(by_body[number]);
      look.varies = look.is_textured || document_.stream(primitive, "COLOR_0");
      look.key = look.varies ? mix(look.material, draw.geometry) : look.material;
      if (!is_skinned(document_, draw)) continue;
      const Json& skin = document_.skins[document_.nodes[draw.node].skin];
      look.space = mix(skin["joints"].hash(), skin["inverseBindMatrices"].id());
    }
  }

  /// Whether two faces of one material differ in their colours or UVs at a point.
  bool differ_at(const Face& a, const Face& b, const dvec3& point) const {
    if (looks_[a.draw].material != looks_[b.draw].material) return true;
    const auto value_at = [&](const Face& face, std::string_view name) {
      const Stream stream = document_.stream(primitive_of(document_, survey_.draws[face.draw]), name);
      if (!stream) return vec4(1);
      vec3 weights = triangle_of(document_, survey_, face).weights_at(point);
      if (mirrors(placement_of(document_, survey_, face.draw, face.copy))) std::swap(weights.y, weights.z);
      const auto [i, j, k] = survey_.topology_of(survey_.draws[face.draw].geometry).triangle(face.triangle);
      return weights.x * stream.get<4>(i) + weights.y * stream.get<4>(j) + weights.z * stream.get<4>(k);
    };
    const auto differs = [&](std::string_view name, float limit) {
      return largest(glm::abs(value_at(a, name) - value_at(b, name))) > limit;
    };
    return differs("COLOR_0", 1e-3F) ||
           (looks_[a.draw].is_textured && (differs("TEXCOORD_0", 2e-4F) || differs("TEXCOORD_1", 2e-4F)));
  }

  /// Keeps the faces that can be seen from the same side as the first. Nothing if they all look like it.
  std::optional<Stack> make_stack(std::vector<Face> faces, const dvec3& point, bool takes_backs) const {
    const Face first = faces.front();
    const dvec3 normal = normal_of(first);
    const auto is_apart = [&](const Face& face) {
      const dvec3 other = normal_of(face);
      const bool shows_a_back = takes_backs && (looks_[first.draw].is_two_sided || looks_[face.draw].is_two_sided);
      return !geometry::are_parallel(normal, other) || (glm::dot(normal, other) < 0 && !shows_a_back);
    };
    faces.erase(std::remove_if(faces.begin() + 1, faces.end(), is_apart), faces.end());
    if (std::none_of(faces.begin() + 1, faces.end(), [&](const Face& face) { return differ_at(first, face, point); }))
      return std::nullopt;
    Stack stack{std::move(faces), point};
    for (const Face& face : stack.faces)
      stack.tie = std::max(stack.tie, tie_of(face.draw, placement_of(document_, survey_, face.draw, face.copy)));
    return stack;
  }

  /// Runs `add(index, stacks)` in parallel, and keeps the order of the indices.
  template <class Add>
  static std::vector<Stack> collect(size_t count, const Add& add) {
    std::vector<std::vector<Stack>> found(count);
    parallel_for(count, 1, [&](size_t i) {
      add(i, [&](std::optional<Stack> stack) {
        if (stack) found[i].push_back(std::move(*stack));
      });
    });
    std::vector<Stack> stacks;
    for (std::vector<Stack>& some : found) extend(stacks, std::move(some));
    return stacks;
  }

  void add_inner_stacks(Coincidences& result) const {
    result.twins = all_ids(looks_.size());
    const Ids varying = ids_where(result.twins, [&](Id draw) { return looks_[draw].varies; });
    const std::vector<Ids> alike = group_by(varying, [&](Id draw) { return looks_[draw].key; });
    result.stacks = collect(alike.size(), [&](size_t i, const auto& add) {
      const Id draw = alike[i].front();
      for (const Id twin : alike[i]) result.twins[twin] = draw;
      const dmat4 matrix = placement_of(document_, survey_, draw, 0);
      const double scale = largest(axis_scales(matrix));
      if (!(scale > 0)) return;
      const MeshView view = view_of(survey_, survey_.draws[draw].geometry);
      for (const Ids& triangles :
           geometry::find_self_overlaps(view, geometry_of(draw).bounds, reach_of(draw, matrix) / scale)) {
        std::vector<Face> faces;
        faces.reserve(triangles.size());
        for (const Id triangle : triangles) faces.push_back({draw, 0, triangle});
        const dvec3 point = triangle_of(document_, survey_, faces.front()).centre();
        add(make_stack(std::move(faces), point, true));
      }
    });
  }

  bool share_a_scene(Id a, Id b) const {
    const Id first = survey_.nodes[survey_.draws[a].node].scenes;
    const Id second = survey_.nodes[survey_.draws[b].node].scenes;
    return first == second || std::ranges::find_first_of(survey_.scene_sets[first], survey_.scene_sets[second]) !=
                                  survey_.scene_sets[first].end();
  }

  void find_neighbours() {
    if (std::ranges::all_of(looks_, [&](const Look& look) { return look.key == looks_.front().key; })) return;
    parallel_for(items_.size(), 1024, [&](size_t i) {
      const double reach = reach_of(items_[i].draw, matrix_of(static_cast<Id>(i)));
      boxes_[i] = {boxes_[i].low - reach, boxes_[i].high + reach};
    });
    const geometry::BoxTree tree(boxes_);
    const size_t most = std::max(kFewestNeighbours, kNeighbourWork / (items_.size() + 1));
    parallel_for(items_.size(), 256, [&](size_t i) {
      Item& item = items_[i];
      const Look& look = looks_[item.draw];
      size_t tried = 0;
      tree.search(
          [&](const Aabb& box) { return geometry::touch(box, boxes_[i]); },
          [&](Id other) {
            const Id draw = items_[other].draw;
            if (looks_[draw].key != look.key && looks_[draw].space == look.space && share_a_scene(item.draw, draw))
              item.neighbours.push_back(other);
            return item.neighbours.size() < most && ++tried < 8 * most;
          });
      const dmat3 turn(item.neighbours.empty() ? dmat4(1) : matrix_of(static_cast<Id>(i)));
      for (const Id other : item.neighbours) {
        const Aabb shared = intersection(boxes_[i], boxes_[other]);
        const dmat3 other_turn(matrix_of(other));
        item.contact.add(shared);
        if (turn == other_turn || (is_square_to_axes(turn) && is_square_to_axes(other_turn))) item.aligned.add(shared);
      }
    });
  }

  struct Keyed {
    Hash key;
    Id item;
    Id triangle;

    auto operator<=>(const Keyed&) const = default;
  };

  /// The triangles of an item that an aligned neighbour could have too, by their corners in any order.
  std::vector<Keyed> key_triangles(Id item, const dvec3& origin) const {
    const MeshView view = view_of(survey_, survey_.draws[items_[item].draw].geometry);
    const dmat4 matrix = matrix_of(item);
    std::vector<Hash> corners(view.topology->vertices.size());
    size_t inside = 0;
    for (size_t i = 0; i < corners.size(); ++i) {
      const dvec3 point = transform_point(matrix, view.positions.get<3>(view.topology->vertices[i]));
      if (!geometry::touch(items_[item].aligned, {point, point})) continue;
      const dvec3 cell = glm::floor((point - origin) / (4 * tie_) + 0.4142);
      corners[i] = hash_of(cell.x, cell.y, cell.z);
      ++inside;
    }
    std::vector<Keyed> keyed;
    const Ids& indices = view.topology->indices;
    for (size_t i = 0; inside >= 3 && i < indices.size(); i += 3) {
      const std::array own = {corners[indices[i]], corners[indices[i + 1]], corners[indices[i + 2]]};
      if (own[0] != 0 && own[1] != 0 && own[2] != 0 && own[0] != own[1] && own[1] != own[2] && own[2] != own[0])
        keyed.push_back({own[0] + own[1] + own[2], item, static_cast<Id>(i / 3)});
    }
    return keyed;
  }

  std::vector<Stack> find_repeated_triangles(const Ids& touching) const {
    std::vector<bool> is_seen(survey_.geometries.size());
    size_t work = 0;
    const Ids items = ids_where(touching, [&](Id item) {
      const Id geometry = survey_.draws[items_[item].draw].geometry;
      if (items_[item].aligned.empty() || !(tie_ > 0)) return false;
      if (is_seen[geometry]) work += survey_.topology_of(geometry).triangles();
      const bool is_affordable = !is_seen[geometry] || work <= kTriangleWork;
      is_seen[geometry] = true;
      return is_affordable;
    });
    std::vector<std::vector<Keyed>> by_item(items.size());
    parallel_for(items.size(), 8,
                 [&](size_t i) { by_item[i] = key_triangles(items[i], glm::round(boxes_[items.front()].centre())); });

    // Few triangles have a twin, so a table of bits weeds out the rest before any sorting.
    size_t count = 0;
    for (const std::vector<Keyed>& some : by_item) count += some.size();
    const size_t mask = std::bit_ceil(16 * count + 1) - 1;
    std::vector<bool> once(mask + 1);
    std::vector<bool> twice(mask + 1);
    for (const std::vector<Keyed>& some : by_item) {
      for (const Keyed& each : some) (once[each.key & mask] ? twice : once)[each.key & mask] = true;
    }
    std::vector<Keyed> keyed;
    for (const std::vector<Keyed>& some : by_item)
      std::ranges::copy_if(some, std::back_inserter(keyed), [&](const Keyed& each) { return twice[each.key & mask]; });
    std::ranges::sort(keyed);

    std::vector<std::span<const Keyed>> runs;
    for (size_t first = 0, end = 1; first < keyed.size(); first = end++) {
      bool is_mixed = false;
      for (; end < keyed.size() && keyed[end].key == keyed[first].key; ++end)
        is_mixed = is_mixed || looks_[items_[keyed[end].item].draw].key != looks_[items_[keyed[first].item].draw].key;
      if (is_mixed) runs.push_back(std::span(keyed).subspan(first, end - first));
    }
    return collect(runs.size(), [&](size_t i, const auto& add) {
      std::vector<Face> faces;
      for (const Keyed& each : runs[i]) {
        const Face face = face_of(each.item, each.triangle);
        if (faces.empty() ||
            (looks_[face.draw].space == looks_[faces[0].draw].space && share_a_scene(face.draw, faces[0].draw)))
          faces.push_back(face);
      }
      const dvec3 point = triangle_of(document_, survey_, faces.front()).centre();
      const dvec3 normal = normal_of(faces.front());
      const auto backs =
          std::ranges::stable_partition(faces, [&](const Face& face) { return glm::dot(normal_of(face), normal) > 0; });
      if (backs.size() > 1) add(make_stack({backs.begin(), backs.end()}, point, false));
      if (faces.size() > backs.size() + 1) add(make_stack({faces.begin(), backs.begin()}, point, false));
    });
  }

  /// Finds the parallel faces of neighbours that each probe lies on. Each geometry is read once, for all its copies.
  void cast(std::vector<Probe>& probes) const {
    struct Query {
      Id probe;
      Id item;
    };
    std::vector<std::vector<Query>> by_geometry(survey_.geometries.size());
    for (Id id = 0; id < probes.size(); ++id) {
      for (const Id other : items_[probes[id].item].neighbours) {
        if (geometry::touch(boxes_[other], {probes[id].point, probes[id].point}))
          by_geometry[survey_.draws[items_[other].draw].geometry].push_back({id, other});
      }
    }
    const Ids geometries =
        ids_where(all_ids(by_geometry.size()), [&](Id geometry) { return !by_geometry[geometry].empty(); });
    std::vector<std::vector<std::pair<Id, Face>>> found(geometries.size());
    parallel_for(geometries.size(), 1, [&](size_t i) {
      const std::vector<Query>& queries = by_geometry[geometries[i]];
      std::vector<dvec3> points;
      points.reserve(queries.size());
      double gap = 0;
      dmat4 inverse(1);
      for (size_t k = 0; k < queries.size(); ++k) {
        if (k == 0 || queries[k].item != queries[k - 1].item) {
          const dmat4 matrix = matrix_of(queries[k].item);
          const bool is_flat = !(std::abs(glm::determinant(dmat3(matrix))) > 0);
          inverse = is_flat ? dmat4(1) : glm::inverse(matrix);
          if (!is_flat)
            gap = std::max(gap, reach_of(items_[queries[k].item].draw, matrix) / smallest(axis_scales(matrix)));
        }
        points.push_back(transform_point(inverse, probes[queries[k].probe].point));
      }
      for (const auto [point, triangle] : geometry::find_hits(view_of(survey_, geometries[i]), points, gap)) {
        const auto [id, item] = queries[point];
        const Face face = face_of(item, triangle);
        const Triangle placed = triangle_of(document_, survey_, face);
        const dvec3 normal = glm::normalize(placed.cross());
        if (std::abs(glm::dot(normal, probes[id].point - placed.corners[0])) <= reach_of(face.draw, matrix_of(item)) &&
            geometry::are_parallel(normal, normal_of(face_of(probes[id].item, probes[id].triangle))))
          found[i].emplace_back(id, face);
      }
    });
    for (const auto& some : found) {
      for (const auto& [probe, face] : some) probes[probe].found.push_back(face);
    }
  }

  std::vector<Probe> sample(const Ids& touching) const {
    const std::vector<Ids> by_geometry =
        group_by(touching, [&](Id item) { return survey_.draws[items_[item].draw].geometry; });
    std::vector<std::vector<Probe>> by_item(items_.size());
    parallel_for(by_geometry.size(), 1, [&](size_t i) {
      const MeshView view = view_of(survey_, survey_.draws[items_[by_geometry[i].front()].draw].geometry);
      const Ids triangles = geometry::sample_triangles(view, kSamples);
      std::vector<dvec3> points;
      for (const Id triangle : triangles)
        points.push_back(geometry::triangle_of(view, triangle).at(geometry::sample_weights(points.size())));
      for (const Id item : by_geometry[i]) {
        const dmat4 matrix = matrix_of(item);
        for (size_t k = 0; k < points.size(); ++k) {
          const dvec3 point = transform_point(matrix, points[k]);
          if (geometry::touch(items_[item].contact, {point, point}))
            by_item[item].push_back({item, triangles[k], point});
        }
        if (by_item[item].size() < kFewestOnOthers) by_item[item] = {};
      }
    });
    std::vector<Probe> probes;
    for (std::vector<Probe>& some : by_item) extend(probes, std::move(some));
    return probes;
  }

  std::vector<Stack> find_decals(const Ids& touching) const {
    std::vector<Probe> probes = sample(touching);
    cast(probes);
    std::erase_if(probes, [](const Probe& probe) { return probe.found.empty(); });
    std::vector<uint8_t> on_others(items_.size());
    std::vector<uint8_t> on_any_side(items_.size());
    for (const Probe& probe : probes) {
      const dvec3 normal = normal_of(face_of(probe.item, probe.triangle));
      ++on_any_side[probe.item];
      if (std::ranges::any_of(probe.found, [&](const Face& face) { return glm::dot(normal_of(face), normal) > 0; }))
        ++on_others[probe.item];
    }
    const auto is_decal = [&](Id item) {
      return on_others[item] >= kFewestOnOthers || on_any_side[item] >= kFewestBackToBack;
    };
    std::erase_if(probes, [&](const Probe& probe) { return !is_decal(probe.item); });

    // One primitive may hold many decals, on as many parts.
    std::vector<Probe> centres;
    for (const Id item : ids_where(touching, is_decal)) {
      const size_t count = survey_.topology_of(survey_.draws[items_[item].draw].geometry).triangles();
      for (Id triangle = 0; count > 2 && triangle < count && centres.size() < kNeighbourWork; ++triangle)
        centres.push_back({item, triangle, triangle_of(document_, survey_, face_of(item, triangle)).centre()});
    }
    cast(centres);
    extend(probes, std::move(centres));
    return collect(probes.size(), [&](size_t i, const auto& add) {
      add(stack_at(probes[i], on_any_side[probes[i].item] >= kFewestBackToBack));
    });
  }

  std::vector<Stack> find_crossings(const Ids& touching) const {
    std::vector<Probe> probes;
    for (size_t i = 0, work = 0; i < touching.size() && work < kTriangleWork && probes.size() < kNeighbourWork; ++i) {
      const Id item = touching[i];
      for (Id id = 0; id < survey_.topology_of(survey_.draws[items_[item].draw].geometry).triangles(); ++id, ++work) {
        const Triangle triangle = triangle_of(document_, survey_, face_of(item, id));
        if (triangle.width() > 2 * gap_ && items_[item].contact.contains(triangle.centre()))
          probes.push_back({item, id, triangle.centre()});
      }
    }
    cast(probes);
    return collect(probes.size(), [&](size_t i, const auto& add) { add(stack_at(probes[i], false)); });
  }

  std::optional<Stack> stack_at(Probe& probe, bool takes_backs) const {
    if (probe.found.empty()) return std::nullopt;
    probe.found.insert(probe.found.begin(), face_of(probe.item, probe.triangle));
    return make_stack(std::move(probe.found), probe.point, takes_backs);
  }

  const gltf::Document& document_;
  const Survey& survey_;
  double gap_;
  double tie_ = 0;
  std::vector<Look> looks_;  ///< by draw
  std::vector<Item> items_;
  std::vector<Aabb> boxes_;  ///< by item
};

}  // namespace

Coincidences find_coincidences(const gltf::Document& document, const Survey& survey, double gap, bool wants_crossings) {
  return Finder(document, survey, gap).find(wants_crossings);
}

}  // namespace muster::scene
