#include "gltf/foreign.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <set>

#include "base/strings.hpp"
#include "gltf/extensions.hpp"
#include "gltf/references.hpp"

namespace muster::gltf {
namespace {

/// What a key says of the numbers under it.
struct Hint {
  Kind kind = Kind::root;  ///< the root if it names no collection
  bool is_index = true;    ///< false for a factor, or an index into the extension's own array
};

/// The collection that a lower-case key such as "baseaccessor" or "meshes" speaks of; the root if it names none.
Kind kind_named_by(std::string_view key) {
  for (const std::string_view tail : {"index", "indices", "ids", "id", "names", "name"}) {
    if (key.size() > tail.size() && key.ends_with(tail)) key.remove_suffix(tail.size());
  }
  if (key.ends_with('_')) key.remove_suffix(1);
  if (key.ends_with("meshes")) return Kind::mesh;
  if (key.ends_with('s')) key.remove_suffix(1);
  static constexpr auto kWords = std::to_array<std::pair<std::string_view, Kind>>({{"node", Kind::node},
                                                                                   {"mesh", Kind::mesh},
                                                                                   {"material", Kind::material},
                                                                                   {"texture", Kind::texture},
                                                                                   {"image", Kind::image},
                                                                                   {"accessor", Kind::accessor},
                                                                                   {"bufferview", Kind::view},
                                                                                   {"skin", Kind::skin}});
  for (const auto& [word, kind] : kWords) {
    if (key.ends_with(word)) return kind;
  }
  return Kind::root;
}

void sort_unique(PerKind<Ids>& lists) {
  for (Ids& ids : lists.values) {
    std::ranges::sort(ids);
    ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  }
}

class TargetFinder {
 public:
  TargetFinder(const Document& document, Foreign& foreign)
      : document_(document), foreign_(foreign), is_named_(document.materials.size()) {
    for (const auto& [name, body] : document.root["extensions"].members()) {
      for (const auto& [key, value] : body.members()) {
        if (value.is_array()) own_arrays_.insert(family_of(name) + lower_case(key));
      }
    }
  }

  void add(std::string_view name, const Json& body) {
    family_ = family_of(name);
    // VRM 0 pairs its materialProperties with the materials by position.
    if (name == "VRM") add_all(Kind::material);
    walk(body, {});
  }

  void finish() {
    const auto add_named = [&](Kind kind, const auto& items) {
      for (Id id = 0; !strings_.empty() && id < items.size(); ++id) {
        if (strings_.contains(items[id].name)) add_target(kind, id, true);
      }
    };
    add_named(Kind::node, document_.nodes);
    add_named(Kind::mesh, document_.meshes);
    add_named(Kind::material, document_.materials);
    for (Id mesh = 0; mesh < document_.meshes.size(); ++mesh) {
      for (const Primitive& primitive : document_.meshes[mesh].primitives) {
        if (primitive.material < is_named_.size() && is_named_[primitive.material]) add_target(Kind::mesh, mesh, true);
      }
    }
  }

 private:
  /// "OMI_physics_body" indexes the arrays of "OMI_physics_shape".
  static std::string family_of(std::string_view name) {
    return std::string(name.substr(0, name.find('_', name.find('_') + 1)));
  }

  /// A material that is surely meant keeps the very meshes that use it. The users of any other may merge.
  void add_target(Kind kind, size_t id, bool is_sure) {
    if (kind == Kind::root || id >= document_.count(kind)) return;
    foreign_.pinned[kind].push_back(static_cast<Id>(id));
    foreign_.targets[kind].push_back(static_cast<Id>(id));
    if (kind == Kind::material && is_sure) is_named_[id] = true;
  }

  void add_all(Kind kind) {
    if (std::exchange(has_all_[kind], true)) return;
    for (size_t id = 0; id < document_.count(kind); ++id) add_target(kind, id, true);
  }

  void add_number(double number, Hint hint) {
    if (!(number >= 0 && number < kNone) || number != std::floor(number)) return;
    const auto id = static_cast<Id>(number);
    for (const Kind kind : kKinds) {
      if (hint.is_index && (hint.kind == kind || hint.kind == Kind::root)) {
        add_target(kind, id, hint.kind == kind);
      } else if (kind != Kind::root && kind != Kind::node && id < document_.count(kind)) {
        foreign_.pinned[kind].push_back(id);  // in case the key misleads; only a pinned node would cost a draw
      }
    }
  }

  void add_digits(std::string_view text, Hint hint) {
    Id number = 0;
    const auto [end, code] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (code == std::errc() && end == text.data() + text.size()) add_number(number, hint);
  }

  void add_string(std::string_view text, Hint hint) {
    if (!text.empty()) strings_.insert(text);
    add_digits(text, hint);
    if (text.starts_with('#')) text.remove_prefix(1);
    if (const auto pointer = parse_pointer(text)) {
      add_target(pointer->kind, pointer->id, true);
      if (pointer->tail.starts_with("/children") || pointer->tail.starts_with("/nodes")) add_all(Kind::node);
      return;
    }
    // A template such as "/materials/{index}", or "/nodes.length", is filled in at run time.
    for (const Kind kind : kKinds) {
      if (kind != Kind::root && text.starts_with('/') && text.substr(1).starts_with(name_of(kind))) add_all(kind);
    }
  }

  Hint hint_of(std::string_view key, Hint outer) const {
    const std::string lower = lower_case(key);
    if (lower == "index" || lower == "id" || lower == "ids") return outer;
    const Kind kind = kind_named_by(lower);
    const bool is_own = lower == "texcoord" || lower.ends_with("factor") || own_arrays_.contains(family_ + lower + "s");
    return {kind, kind != Kind::root || !is_own};
  }

  void walk(const Json& value, Hint hint) {
    if (value.is_number()) add_number(value.number(), hint);
    if (value.is_string()) add_string(value.string(), hint);
    for (const Json& item : value.items()) walk(item, hint);
    for (const auto& [key, item] : value.members()) {
      if (key == "buffer" && item.is_number()) foreign_.names_buffers = true;
      add_digits(key, hint);
      if (hint.kind != Kind::root && !key.empty()) strings_.insert(key);
      walk(item, hint_of(key, hint));
    }
  }

  const Document& document_;
  Foreign& foreign_;
  std::string family_;
  std::set<std::string> own_arrays_;
  std::set<std::string_view> strings_;
  std::vector<bool> is_named_;  ///< by material
  PerKind<bool> has_all_;
};

void visit_strings(const Json& value, std::string_view key,
                   const std::function<void(std::string_view, std::string_view)>& visit) {
  if (value.is_string()) visit(key, value.string());
  for (const Json& item : value.items()) visit_strings(item, key, visit);
  for (const auto& [name, item] : value.members()) {
    if (name != "extras") visit_strings(item, name, visit);
  }
}

}  // namespace

void for_each_foreign_extension(const Document& document, const ForeignVisitor& visit) {
  for_each_owned_extension(document, [&](Kind kind, Id owner, std::string_view name, const Json& body) {
    if (!is_known_extension(name)) visit(kind, owner, name, body);
  });
}

void for_each_owned_extension(const Document& document, const ForeignVisitor& visit) {
  Kind kind = Kind::root;
  Id owner = 0;
  const ExtensionVisitor filter = [&](std::string_view name, const Json& body) { visit(kind, owner, name, body); };
  for_each_extension(document.root, filter);
  for (const Kind each : kKinds) {
    kind = each;
    with_collection(document, kind, [&]<class T>(const std::vector<T>& items) {
      for (owner = 0; owner < items.size(); ++owner) {
        const T& item = items[owner];
        if constexpr (std::is_same_v<T, Json>) {
          for_each_extension(item, filter);
        } else if constexpr (std::is_same_v<T, Material>) {
          for_each_extension(*item.body, filter);
        } else if (!item.rest.is_null()) {
          for_each_extension(item.rest, filter);
        }
        if constexpr (std::is_same_v<T, Mesh>) {
          for (const Primitive& primitive : item.primitives) for_each_extension(primitive.rest, filter);
        }
      }
    });
  }
}

Foreign find_foreign(const Document& document, const std::vector<Json>& buffers) {
  Foreign foreign;
  TargetFinder finder(document, foreign);
  bool has_any = false;
  for_each_foreign_extension(document, [&](Kind kind, Id owner, std::string_view name, const Json& body) {
    has_any = true;
    foreign.owners[kind].push_back(owner);
    finder.add(name, body);
  });
  if (has_any) finder.finish();
  for (const Json& buffer : buffers) {
    for_each_extension(buffer, [&](std::string_view name, const Json&) {
      foreign.names_buffers = foreign.names_buffers || !is_known_extension(name);
    });
  }
  foreign.has_single_root = document.declares_extension("GODOT_single_root") && !document.nodes.empty() &&
                            document.scenes.size() == 1 && document.nodes[0].matrix() == dmat4(1) &&
                            document.scenes[0]["nodes"].hash() == Json::array({0}).hash();
  if (foreign.has_single_root) foreign.pinned[Kind::node].push_back(0);
  for (PerKind<Ids>* lists : {&foreign.owners, &foreign.pinned, &foreign.targets}) sort_unique(*lists);
  return foreign;
}

Marks find_frozen(const Document& document) {
  Marks frozen;
  for (const Kind kind : kKinds) frozen[kind].resize(document.count(kind));
  // A node's children and a skin's joints are not its data, and other kinds refer only to later ones.
  for (const Kind kind : kKinds) {
    if (kind == Kind::root || kind == Kind::scene) continue;
    for (const Ids* ids : {&document.foreign.owners[kind], &document.foreign.targets[kind]}) {
      for (const Id id : *ids) frozen[kind][id] = true;
    }
    for (Id id = 0; kind < Kind::image && id < frozen[kind].size(); ++id) {
      if (!frozen[kind][id]) continue;
      for_each_reference(document, kind, id, [&](Kind target, Id part) {
        if (target > kind && (kind != Kind::animation || target == Kind::accessor)) frozen[target][part] = true;
      });
    }
  }
  return frozen;
}

void for_each_string(const Json& body, const std::function<void(std::string_view key, std::string_view value)>& visit) {
  visit_strings(body, {}, visit);
}

void replace_string(Json& json, const std::string& from, const std::string& to) {
  if (json.is_string() && json.string() == from) json = to;
  for (size_t i = 0; i < json.items().size(); ++i) replace_string(json.edit_items()[i], from, to);
  for (size_t i = 0; i < json.members().size(); ++i) replace_string(json.edit_members()[i].second, from, to);
}

}  // namespace muster::gltf
