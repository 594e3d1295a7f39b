// A library has tens of thousands of tiny files, so this counts straight from simdjson's tree and builds no document.

#include "auditor/skim.hpp"

#include <algorithm>

#include "base/json_reader.hpp"
#include "gltf/container.hpp"
#include "gltf/read.hpp"
#include "tiles/tile.hpp"

namespace muster::auditor {
namespace {

using Element = simdjson::simdjson_result<simdjson::dom::element>;
using simdjson::dom::element;

constexpr size_t kFirstRead = 4096;
constexpr size_t kGlbJsonStart = 20;

struct MeshCost {
  uint64_t draws = 0;
  uint64_t triangles = 0;
};

/// Reused from file to file.
struct Scratch {
  simdjson::dom::parser parser;
  std::vector<uint8_t> bytes;
  std::vector<element> nodes;
  std::vector<element> meshes;
  std::vector<element> accessors;
  size_t materials = 0;
  std::vector<std::optional<MeshCost>> mesh_costs;
  std::vector<std::pair<uint64_t, uint64_t>> drawn;
  std::vector<size_t> pending;
};

double number(Element value, double absent) {
  double result = absent;
  return value.get(result) == simdjson::SUCCESS ? result : absent;
}

std::string_view string(Element value) {
  std::string_view result;
  return value.get(result) == simdjson::SUCCESS ? result : std::string_view();
}

template <class Visit>
void for_each(Element array, const Visit& visit) {
  simdjson::dom::array items;
  if (array.get(items) != simdjson::SUCCESS) return;
  for (const element item : items) visit(item);
}

size_t checked_index(Element value, size_t count, std::string_view collection) {
  const double index = number(value, -1);
  if (!(index >= 0 && index < static_cast<double>(count)))
    fail("there is no {}[{}]: the file has {}", collection, index, count);
  return static_cast<size_t>(index);
}

void count_material(element material, FileAudit& audit) {
  const std::string_view mode = string(material["alphaMode"]);
  const Element pbr = material["pbrMetallicRoughness"];
  const Element strength = material["extensions"]["KHR_materials_emissive_strength"];
  bool two_sided = false;
  if (material["doubleSided"].get(two_sided) != simdjson::SUCCESS) two_sided = false;
  const std::array flags = {two_sided, mode == "BLEND", mode == "MASK", strength.error() == simdjson::SUCCESS};
  for (size_t i = 0; i < flags.size(); ++i) audit.fields[i] += flags[i] ? 1 : 0;
  SettingRanges own;
  own.low = own.high = {two_sided ? 1.0F : 0,
                        flags[1]   ? 2.0F
                        : flags[2] ? 1.0F
                                   : 0,
                        static_cast<float>(number(pbr["metallicFactor"], 1)),
                        static_cast<float>(number(pbr["roughnessFactor"], 1)),
                        static_cast<float>(number(strength["emissiveStrength"], 1))};
  audit.settings.add(own);
  ++audit.materials;
}

uint64_t count_of(Element accessor, const Scratch& scratch) {
  const element found = scratch.accessors[checked_index(accessor, scratch.accessors.size(), "accessors")];
  return static_cast<uint64_t>(std::clamp(number(found["count"], 0), 0.0, 1e10));
}

MeshCost count_mesh(element mesh, Scratch& scratch) {
  MeshCost cost;
  for_each(mesh["primitives"], [&](element primitive) {
    const auto mode = static_cast<Mode>(std::clamp(number(primitive["mode"], 4), 0.0, 6.0));
    const Element corners =
        primitive["indices"].is_number() ? primitive["indices"] : primitive["attributes"]["POSITION"];
    const uint64_t count =
        corners.error() == simdjson::SUCCESS && mode >= Mode::triangles ? count_of(corners, scratch) : 0;
    ++cost.draws;
    cost.triangles += mode == Mode::triangles ? count / 3 : count - std::min<uint64_t>(count, 2);
    const Element material = primitive["material"];
    scratch.drawn.emplace_back(material.is_number() ? checked_index(material, scratch.materials, "materials") + 1 : 0,
                               mode >= Mode::triangles ? 3
                               : mode == Mode::points  ? 1
                                                       : 2);
  });
  return cost;
}

void count_node(element node, Scratch& scratch, FileAudit& audit) {
  if (node["mesh"].error() != simdjson::SUCCESS || node["mesh"].is_null()) return;
  uint64_t copies = 1;
  simdjson::dom::object instanced;
  if (node["extensions"]["EXT_mesh_gpu_instancing"]["attributes"].get(instanced) == simdjson::SUCCESS &&
      instanced.size() > 0) {
    copies = count_of(instanced.begin().value(), scratch);
  }
  const size_t mesh = checked_index(node["mesh"], scratch.meshes.size(), "meshes");
  std::optional<MeshCost>& cost = scratch.mesh_costs[mesh];
  if (!cost) cost = count_mesh(scratch.meshes[mesh], scratch);
  audit.draws += cost->draws;
  audit.triangles += copies * cost->triangles;
}

void count_draws(element root, Scratch& scratch, FileAudit& audit) {
  scratch.drawn.clear();
  scratch.pending.clear();
  scratch.mesh_costs.assign(scratch.meshes.size(), std::nullopt);
  const auto push = [&](element node) {
    scratch.pending.push_back(checked_index(element(node), scratch.nodes.size(), "nodes"));
  };
  const Element scene = root["scenes"].at(static_cast<size_t>(std::clamp(number(root["scene"], 0), 0.0, 1e10)));
  if (scene.error() != simdjson::SUCCESS) {
    for (const element node : scratch.nodes) count_node(node, scratch, audit);
  }
  for_each(scene["nodes"], push);
  for (size_t visited = 0; !scratch.pending.empty(); ++visited) {
    const size_t index = scratch.pending.back();
    scratch.pending.pop_back();
    within("nodes", index, [&] {
      if (visited == scratch.nodes.size()) fail("the nodes form a cycle, or one has two parents");
      count_node(scratch.nodes[index], scratch, audit);
      for_each(scratch.nodes[index]["children"], push);
    });
  }
  std::ranges::sort(scratch.drawn);
  audit.draws_by_material +=
      static_cast<uint64_t>(std::unique(scratch.drawn.begin(), scratch.drawn.end()) - scratch.drawn.begin());
}

/// Returns false if the JSON is not glTF 2.0.
bool skim_json(std::string_view json, bool is_padded, Scratch& scratch, FileAudit& audit) {
  element root;
  if (scratch.parser.parse(json.data(), json.size(), !is_padded).get(root) != simdjson::SUCCESS) return false;
  if (!string(root["asset"]["version"]).starts_with('2') && number(root["asset"]["version"], 0) != 2) return false;
  if (audit.generator.empty()) audit.generator = string(root["asset"]["generator"]);
  for (const auto& [key, items] :
       {std::pair("nodes", &scratch.nodes), {"meshes", &scratch.meshes}, {"accessors", &scratch.accessors}}) {
    items->clear();
    for_each(root[key], [&](element item) { items->push_back(item); });
  }
  scratch.materials = 0;
  for_each(root["materials"], [&](element material) {
    count_material(material, audit);
    ++scratch.materials;
  });
  for_each(root["extensionsUsed"], [&](element name) {
    if (std::ranges::count(audit.extensions, string(element(name))) == 0)
      audit.extensions.emplace_back(string(element(name)));
  });
  if (root["images"].at(0).error() == simdjson::SUCCESS) audit.texture_bytes.reset();
  count_draws(root, scratch, audit);
  return true;
}

/// Returns false for anything but a sound GLB.
bool skim_glb(Scratch& scratch, FileAudit& audit) {
  std::vector<uint8_t>& bytes = scratch.bytes;
  bytes.resize(std::max(bytes.size(), kFirstRead + simdjson::SIMDJSON_PADDING));
  const FileStart start = read_file_start(audit.file, std::span(bytes).first(kFirstRead));
  audit.bytes = start.file_size;
  if (start.read < kGlbJsonStart || !as_text(bytes).starts_with("glTF\2") ||
      load<uint32_t>(&bytes[8]) > start.file_size)
    return false;
  const size_t end = kGlbJsonStart + load<uint32_t>(&bytes[12]);
  if (end > start.file_size) return false;
  if (end > start.read) {
    bytes.resize(std::max(bytes.size(), end + simdjson::SIMDJSON_PADDING));
    if (read_file_start(audit.file, std::span(bytes).first(end)).read < end) return false;
  }
  return skim_json(as_text(std::span(bytes).subspan(kGlbJsonStart, end - kGlbJsonStart)), true, scratch, audit);
}

Scratch& thread_scratch() {
  thread_local Scratch scratch;
  return scratch;
}

}  // namespace

void skim_file(FileAudit& audit) {
  audit.texture_bytes = 0;
  if (!skim_glb(thread_scratch(), audit)) skim_bytes(read_file(audit.file), audit);
}

void skim_bytes(const Bytes& file, FileAudit& audit) {
  const tiles::Tile tile = tiles::open_tile(file);
  tiles::for_each_leaf(tile, [&](const tiles::Tile& leaf) {
    if (leaf.container != tiles::Container::bare && !tiles::why_untouchable(leaf).empty()) return;
    if (skim_json(gltf::open_container(leaf.model).json, false, thread_scratch(), audit)) return;
    gltf::read_json(leaf.model);  // it says what is wrong, and where
    fail("the JSON is not valid");
  });
}

}  // namespace muster::auditor
