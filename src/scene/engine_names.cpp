#include "scene/engine_names.hpp"

#include <map>
#include <set>

#include "base/strings.hpp"

namespace muster::scene {
namespace {

constexpr std::string_view kCopyNumber = "0123456789 ._";

/// Godot ignores case and a copy's number. It takes a hint after "-" or "_" at the end of a name, or anywhere after
/// "$".
bool has_godot_hint(std::string_view name, std::initializer_list<std::string_view> hints,
                    std::string_view marks = "-_") {
  const std::string_view stem = name.substr(0, name.find_last_not_of(kCopyNumber) + 1);
  const auto is_hint = [&](size_t mark, bool may_go_on) {
    const std::string word = lower_case(stem.substr(mark + 1));
    return std::ranges::any_of(
        hints, [&](std::string_view hint) { return may_go_on ? word.starts_with(hint) : word == hint; });
  };
  for (size_t mark = stem.find('$'); mark != std::string_view::npos; mark = stem.find('$', mark + 1)) {
    if (is_hint(mark, true)) return true;
  }
  const size_t mark = stem.find_last_of(marks);
  return mark != std::string_view::npos && is_hint(mark, false);
}

bool is_godot_node(std::string_view name) {
  return has_godot_hint(name, {"col", "colonly", "convcol", "convcolonly", "navmesh", "noimp", "occ", "occonly",
                               "rigid", "vehicle"}) ||
         has_godot_hint(name, {"wheel"}, "-");
}

/// The name of the mesh that an Unreal collider is for, perhaps with a suffix; empty if this is none.
std::string_view unreal_collider_for(std::string_view name) {
  const size_t mark = name.find('_');
  if (mark != 3 && mark != 5) return {};
  const std::string prefix = lower_case(name.substr(0, mark));
  const bool is_collider =
      prefix == "ucx" || prefix == "ubx" || prefix == "usp" || prefix == "ucp" || prefix == "mcdcx";
  return is_collider ? name.substr(mark + 1) : std::string_view();
}

/// The digits of a name that ends in "_LODn", before any copy's number; empty for any other.
std::string_view lod_level(std::string_view name) {
  const size_t end = name.find_last_not_of(kCopyNumber) + 1;
  if (end < 4 || lower_case(name.substr(end - 4, 4)) != "_lod") return {};
  return name.substr(end, name.find_first_not_of("0123456789", end) - end);
}

void mark_lod_sets(const gltf::Document& document, const Ids& parents, std::vector<bool>& marks) {
  std::map<Id, Ids> by_parent;
  for (Id id = 0; id < marks.size(); ++id) {
    if (!lod_level(document.nodes[id].name).empty()) by_parent[parents[id]].push_back(id);
  }
  for (const auto& [parent, siblings] : by_parent) {
    const auto level = [&](Id id) { return lod_level(document.nodes[id].name); };
    if (std::ranges::all_of(siblings, [&](Id id) { return level(id) == level(siblings.front()); })) continue;
    for (const Id id : siblings) marks[id] = true;
  }
}

}  // namespace

std::vector<bool> find_engine_nodes(const gltf::Document& document) {
  const std::vector<gltf::Node>& nodes = document.nodes;
  std::vector<bool> marks(nodes.size());
  Ids parents(nodes.size(), kNone);
  for (Id id = 0; id < nodes.size(); ++id) {
    for (const Id child : nodes[id].children) parents[child] = id;
  }
  std::set<std::string_view> colliding;
  for (Id id = 0; id < nodes.size(); ++id) {
    const std::string_view mesh_name =
        nodes[id].mesh == kNone ? std::string_view() : document.meshes[nodes[id].mesh].name;
    for (const std::string_view name : {std::string_view(nodes[id].name), mesh_name}) {
      const std::string_view owner = unreal_collider_for(name);
      if (!owner.empty())
        colliding.insert({owner, owner.substr(0, owner.rfind('_')), owner.substr(0, owner.rfind('.'))});
      if (!owner.empty() || is_godot_node(name)) marks[id] = true;
    }
    if (parents[id] == kNone) continue;
    // Any car has a "front_wheel", but Godot has a use for it only under a vehicle.
    if (has_godot_hint(nodes[id].name, {"wheel"}) && has_godot_hint(nodes[parents[id]].name, {"vehicle"}))
      marks[id] = true;
    if (nodes[id].name.starts_with("SOCKET_")) marks[parents[id]] = true;
  }
  colliding.erase("");
  for (Id id = 0; !colliding.empty() && id < nodes.size(); ++id) {
    if (colliding.contains(nodes[id].name) ||
        (nodes[id].mesh != kNone && colliding.contains(document.meshes[nodes[id].mesh].name)))
      marks[id] = true;
  }
  mark_lod_sets(document, parents, marks);
  return marks;
}

bool is_engine_material(std::string_view name) { return has_godot_hint(name, {"alpha", "vcol"}, "-"); }

}  // namespace muster::scene
