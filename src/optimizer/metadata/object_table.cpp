#include "optimizer/metadata/object_table.hpp"

#include <algorithm>
#include <map>

#include "base/error.hpp"
#include "gltf/extensions.hpp"
#include "optimizer/metadata/columns.hpp"

namespace muster::optimizer {
namespace {

constexpr size_t kMostRows = 1 << 24;  // floats count no further

using Strings = std::vector<std::pair<Id, std::string_view>>;

struct Key {
  std::string_view name;
  Values values;
};

class TableBuilder {
 public:
  /// `reserved` holds the names of properties that the objects already resolve to.
  TableBuilder(gltf::Document& document, const Input& input, const Ids& parts, Numbering reserved)
      : input_(input), document_(document), reserved_(std::move(reserved)), row_of_(document_.nodes.size(), kNone) {
    for (const Id part : parts) add_row(input.draw(part).node);
    objects_ = nodes_.size();
    if (objects_ > kMostRows)
      throw Error("there are more than 16,777,216 objects", "split the model, or pass --no-ids");
    for (size_t done = 0; done < nodes_.size();) add_row(input.survey.nodes[nodes_[done++]].parent);  // it grows
  }

  Id row_of(Id node) const { return row_of_[node]; }
  size_t objects() const { return objects_; }

  Id write() {
    keys_.push_back({"name"});
    key_numbers_.add(hash_of("name"));
    find_names();
    for (Id row = 0; row < nodes_.size(); ++row) collect(row);
    TableWriter writer(document_, nodes_.size(), objects_);
    write_keys(writer);
    write_structure(writer);
    const Id table = writer.finish("muster_object");
    link_rows(table);
    return table;
  }

 private:
  void add_row(Id node) {
    if (node != kNone && row_of_[node] == kNone) row_of_[node] = append(nodes_, node);
  }

  void link_rows(Id table) {
    auto& same_rows = document_.same_rows ? *document_.same_rows : document_.same_rows.emplace();
    for (Id row = 0; row < nodes_.size(); ++row) {
      std::optional<gltf::TableRow>& first = document_.nodes[nodes_[row]].row;
      if (first) same_rows.push_back({{{table, row}, *first}});
      if (!first) first = {table, row};
    }
  }

  const gltf::Mesh& mesh_of(Id node) const {
    static const gltf::Mesh none;
    return document_.nodes[node].mesh == kNone ? none : document_.meshes[document_.nodes[node].mesh];
  }

  /// In the order of three.js: the node's extras, its name, its mesh's extras, and then its parent.
  void find_names() {
    names_.resize(nodes_.size());
    own_names_.resize(nodes_.size());
    for (const Id id : input_.survey.order) {
      const Id row = row_of_[id];
      if (row == kNone) continue;
      const gltf::Node& node = document_.nodes[id];
      const Id parent = input_.survey.nodes[id].parent;
      if (!node.name.empty()) own_names_[row] = node.name;
      for (const Json* name :
           {&node.rest["extras"]["name"], &std::as_const(own_names_[row]), &mesh_of(id).rest["extras"]["name"]}) {
        if (names_[row] == nullptr && !name->is_null()) names_[row] = name;
      }
      if (names_[row] == nullptr && parent != kNone) names_[row] = names_[row_of_[parent]];
    }
  }

  Json& remainder(Id row, std::string_view part) { return remainders_[row].edit(part); }

  void add_value(Id row, std::string_view key, const Json& value) {
    const auto [number, is_new] = key_numbers_.add(hash_of(key));
    if (is_new) keys_.push_back({key});
    Values& values = keys_[number].values;
    if (values.empty() || values.back().first != row) values.emplace_back(row, &value);
  }

  void collect(Id row) {
    const Json& extras = document_.nodes[nodes_[row]].rest["extras"];
    const gltf::Mesh& mesh = mesh_of(nodes_[row]);
    const Json& mesh_extras = mesh.rest["extras"];
    if (names_[row] != nullptr) add_value(row, "name", *names_[row]);
    if (!extras.is_null() && !extras.is_object()) remainder(row, "nodeExtras") = extras;
    if (!mesh_extras.is_null() && !mesh_extras.is_object()) remainder(row, "meshExtras") = mesh_extras;
    for (const auto& [key, value] : extras.members()) add_value(row, key, value);
    for (const auto& [key, value] : mesh_extras.members()) {
      add_value(row, key, value);
      if (*keys_[key_numbers_.find(hash_of(key))].values.back().second != value)
        remainder(row, "meshExtras").edit(key) = value;
    }
    collect_primitives(row, mesh);
  }

  std::string_view material_name(const gltf::Primitive& primitive) const {
    return primitive.material == kNone ? std::string_view() : document_.materials[primitive.material].name;
  }

  void collect_primitives(Id row, const gltf::Mesh& mesh) {
    if (!mesh.name.empty()) mesh_names_.emplace_back(row, mesh.name);
    if (mesh.primitives.empty()) return;
    const std::string_view first = material_name(mesh.primitives.front());
    if (!first.empty()) material_names_.emplace_back(row, first);
    const auto material_extras = [&](const gltf::Primitive& primitive) -> const Json& {
      return document_.material_body(primitive.material)["extras"];
    };
    const auto says_more = [&](const gltf::Primitive& primitive) {
      return material_name(primitive) != first || primitive.rest.has("extras") || !material_extras(primitive).is_null();
    };
    if (std::ranges::none_of(mesh.primitives, says_more)) return;
    for (const gltf::Primitive& primitive : mesh.primitives) {
      Json& entry = remainder(row, "primitives").edit_items().emplace_back(Json::object());
      if (!material_name(primitive).empty()) entry.edit("material") = material_name(primitive);
      if (!material_extras(primitive).is_null()) entry.edit("materialExtras") = material_extras(primitive);
      if (primitive.rest.has("extras")) entry.edit("extras") = primitive.rest["extras"];
    }
  }

  /// A column takes room in every row, so with thousands of rare keys, the rarest stay JSON.
  std::vector<bool> choose_columns() const {
    size_t values = 0;
    for (const Key& key : keys_) values += key.values.size();
    Ids order = all_ids(keys_.size());
    std::stable_sort(order.begin() + 1, order.end(),
                     [&](Id a, Id b) { return keys_[a].values.size() > keys_[b].values.size(); });
    std::vector<bool> chosen(keys_.size());
    const size_t most = std::max<size_t>((3 * values + 40'000) / nodes_.size(), 8);
    for (size_t i = 0; i < std::min(most, order.size()); ++i) chosen[order[i]] = !keys_[order[i]].name.empty();
    return chosen;
  }

  void write_keys(TableWriter& writer) {
    const std::vector<bool> chosen = choose_columns();
    std::vector<std::string> names(keys_.size());
    std::vector<std::string> ids(keys_.size());
    for (size_t i = 0; i < keys_.size(); ++i) {
      names[i] = keys_[i].name;
      // A prefixed name must not be that of another key, or of one that was prefixed before.
      for (bool is_taken = reserved_.find(hash_of(names[i])) != kNone; is_taken;) {
        const Hash name = hash_of(names[i].insert(0, "node_"));
        is_taken = key_numbers_.find(name) != kNone || !reserved_.add(name).is_new;
      }
      if (chosen[i] && is_property_id(names[i])) ids[i] = writer.claim_id(names[i]);
    }
    for (size_t i = 0; i < keys_.size(); ++i) {
      if (chosen[i] && ids[i].empty()) ids[i] = writer.claim_id(names[i]);
    }
    for (size_t i = 0; i < keys_.size(); ++i) {
      for (const auto& [row, value] : chosen[i] ? writer.add(ids[i], names[i], keys_[i].values) : keys_[i].values) {
        remainder(row, "extras").edit_members().emplace_back(keys_[i].name, *value);
      }
    }
  }

  void write_structure(TableWriter& writer) const {
    const auto add = [&](std::string_view wanted, const Strings& values, std::string_view description) {
      if (values.empty()) return;
      const std::string id = writer.claim_id(wanted);
      writer.add_strings(id, id, values, description);
    };
    std::vector<int32_t> parents;
    Strings node_names;
    bool names_differ = false;
    for (Id row = 0; row < nodes_.size(); ++row) {
      const Id parent = input_.survey.nodes[nodes_[row]].parent;
      parents.push_back(parent == kNone ? -1 : static_cast<int32_t>(row_of_[parent]));
      node_names.emplace_back(row, document_.nodes[nodes_[row]].name);
      names_differ = names_differ || (names_[row] != nullptr && *names_[row] != own_names_[row]);
    }
    if (std::ranges::max(parents) >= 0)
      writer.add_integers(writer.claim_id("muster_parent"), parents, -1, "The row of the node's parent");
    if (names_differ) add("muster_node", node_names, "The node's own name");
    add("muster_mesh", mesh_names_, "The mesh's name");
    add("muster_material", material_names_, "The name of the mesh's first material");
    std::vector<std::string> texts;
    texts.reserve(remainders_.size());
    Strings rest;
    for (const auto& [row, json] : remainders_) rest.emplace_back(row, texts.emplace_back(json.dump()));
    add("muster_rest", rest, "JSON");
  }

  const Input& input_;
  gltf::Document& document_;
  Numbering reserved_;
  Ids row_of_;  ///< by node
  Ids nodes_;   ///< by row: the objects, then their ancestors
  size_t objects_ = 0;
  std::vector<const Json*> names_;
  std::vector<Json> own_names_;
  Numbering key_numbers_;
  std::vector<Key> keys_;
  Strings mesh_names_;
  Strings material_names_;
  std::map<Id, Json> remainders_;
};

Numbering existing_properties(const gltf::Document& document) {
  Numbering names;
  for (const auto& [class_name, definition] :
       gltf::extension(document.root, gltf::kMetadata)["schema"]["classes"].members()) {
    for (const auto& [id, property] : definition["properties"].members()) {
      names.add(hash_of(id));
      if (property["name"].is_string()) names.add(hash_of(property["name"].string()));
    }
  }
  return names;
}

}  // namespace

Identities add_object_tables(gltf::Document& document, const Plan& plan) {
  const Input& input = plan.parts.input;
  Identities identities{Ids(input.part_count(), kNone), Ids(input.part_count(), kNone)};
  const std::vector<bool> is_batched = plan.batched_parts();
  // Objects that resolve to a table already get one of their own, whose columns do not hide that table's.
  const Numbering existing = existing_properties(input.document);
  const auto has_own_ids = [&](Id part) {
    return !gltf::extension(input.primitive(part).rest, gltf::kMeshFeatures).is_null();
  };
  for (const Ids& parts :
       group_by(ids_where(all_ids(input.part_count()), [&](Id part) { return is_batched[part]; }), has_own_ids)) {
    TableBuilder builder(document, input, parts, has_own_ids(parts.front()) ? existing : Numbering());
    const Id table = builder.write();
    identities.object_counts.emplace_back(table, builder.objects());
    for (const Id part : parts) {
      identities.row[part] = builder.row_of(input.draw(part).node);
      identities.table[part] = table;
    }
  }
  return identities;
}

}  // namespace muster::optimizer
