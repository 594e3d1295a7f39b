#include "auditor/overlaps.hpp"

#include "scene/coincidence.hpp"

namespace muster::auditor {
namespace {

// Of an object's size: corners this near are the same.
constexpr int kGridExponent = -14;

/// One copy of a node, whose parts follow each other.
struct Object {
  Id first;
  Id end;
  Id copy;
  Aabb bounds;
  size_t triangles = 0;

  Hash hash_point(const dvec3& point) const {
    const dvec3 cell =
        glm::round(point / std::ldexp(1.0, std::ilogb(largest(bounds.size()) * 1.37 + 1e-30) + kGridExponent) + 0.137) +
        0.0;
    return hash_of(cell.x, cell.y, cell.z);
  }
};

std::vector<Object> list_objects(const gltf::Document& document, const scene::Survey& survey) {
  std::vector<Object> objects;
  for (Id first = 0, end = 0; first < survey.draws.size(); first = end) {
    while (end < survey.draws.size() && survey.draws[end].node == survey.draws[first].node) ++end;
    // A skin's own joints place it.
    for (Id copy = 0; copy < survey.draws[first].copies() && !scene::is_skinned(document, survey.draws[first]);
         ++copy) {
      Object object{first, end, copy};
      for (Id part = first; part < end; ++part) {
        object.bounds.add(transformed(survey.geometries[survey.draws[part].geometry].bounds,
                                      scene::placement_of(document, survey, part, copy)));
        object.triangles += survey.topology_of(survey.draws[part].geometry).triangles();
      }
      if (object.triangles > 0) objects.push_back(object);
    }
  }
  return objects;
}

/// The same in any order of triangles and of their corners.
Hash hash_triangles(const gltf::Document& document, const scene::Survey& survey, const Object& object) {
  Hash sum = 0;
  for (Id part = object.first; part < object.end; ++part) {
    const dmat4 placement = scene::placement_of(document, survey, part, object.copy);
    const geometry::MeshView view = scene::view_of(survey, survey.draws[part].geometry);
    for (size_t i = 0; i < view.topology->triangles(); ++i) {
      Hash corners = 0;
      for (const Id vertex : view.topology->triangle(i))
        corners += object.hash_point(dvec3(placement * dvec4(view.positions.get<3>(vertex), 1)));
      sum += hash_of(corners);
    }
  }
  return sum;
}

}  // namespace

Overlaps find_overlaps(const gltf::Document& document, const scene::Survey& survey) {
  Overlaps overlaps;
  const std::vector<Object> objects = list_objects(document, survey);
  Ids originals = all_ids(document.nodes.size());  // by node
  const auto node_of = [&](Id part) { return survey.draws[part].node; };
  const auto outline_of = [&](Id i) {
    const Object& object = objects[i];
    return hash_of(object.hash_point(object.bounds.low), object.hash_point(object.bounds.high), object.triangles,
                   survey.nodes[node_of(object.first)].scenes);
  };
  for (const Ids& alike : group_by(all_ids(objects.size()), outline_of)) {
    if (alike.size() == 1) continue;
    for (const Ids& same : group_by(alike, [&](Id i) { return hash_triangles(document, survey, objects[i]); })) {
      for (const Id i : std::span(same).subspan(1)) {
        overlaps.duplicates.push_back({objects[same.front()].first, objects[i].first});
        originals[node_of(objects[i].first)] = node_of(objects[same.front()].first);
      }
    }
  }

  const scene::Coincidences found = scene::find_coincidences(document, survey, 0, true);
  Numbering seen;
  for (const std::vector<scene::Stack>* stacks : {&found.stacks, &found.crossings}) {
    for (const scene::Stack& stack : *stacks) {
      for (const scene::Face& face : std::span(stack.faces).subspan(1)) {
        const auto [first, second] = std::minmax(stack.faces.front().draw, face.draw);
        const bool is_duplicate =
            node_of(first) != node_of(second) && originals[node_of(first)] == originals[node_of(second)];
        if (is_duplicate || scene::contact_of(document, survey, stack, stack.faces.front(), face).apart > stack.tie)
          continue;
        if (seen.add(hash_of(node_of(first), node_of(second))).is_new) overlaps.z_fighting.push_back({first, second});
      }
    }
  }
  std::ranges::sort(overlaps.z_fighting, {}, [&](const std::array<Id, 2>& pair) {
    return std::pair(node_of(pair[0]) == node_of(pair[1]), pair);
  });
  return overlaps;
}

}  // namespace muster::auditor
