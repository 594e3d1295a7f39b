#include "optimizer/footprint.hpp"

#include <numeric>

#include "gltf/extensions.hpp"
#include "image/image.hpp"

namespace muster::optimizer {
namespace {

Footprint::Kind kind_of(std::string_view attribute) {
  if (gltf::is_id_attribute(attribute)) return Footprint::kIds;
  if (attribute.starts_with("COLOR_")) return Footprint::kColours;
  return attribute.starts_with("JOINTS_") || attribute.starts_with("WEIGHTS_") ? Footprint::kSkins
                                                                               : Footprint::kVertices;
}

}  // namespace

Footprint::Footprint(const gltf::Document& document) {
  std::vector<bool> is_counted(document.accessors.size());
  const auto add = [&](Id accessor, Kind kind) {
    if (accessor == kNone || is_counted[accessor]) return;
    is_counted[accessor] = true;
    const gltf::Accessor& data = document.accessors[accessor];
    const size_t size = data.stream.format.size();
    const uint64_t count = data.packed ? data.rest["count"].id(data.stream.count) : data.stream.count;
    geometry[kind] += count * (kind == kIndices ? size : round_up(size, 4));
  };
  for (const gltf::Mesh& mesh : document.meshes) {
    for (const gltf::Primitive& primitive : mesh.primitives) {
      add(primitive.indices, kIndices);
      for (const auto& [name, accessor] : primitive.attributes) add(accessor, kind_of(name));
      for (const gltf::Attributes& target : primitive.targets) {
        for (const gltf::Attribute& attribute : target) add(attribute.accessor, kVertices);
      }
    }
  }
  for (const gltf::Node& node : document.nodes) {
    for (const auto& [name, accessor] : gltf::extension(node.rest, gltf::kInstancing)["attributes"].members())
      add(accessor.id(), kind_of(name));
  }
  for (const gltf::Image& image : document.images) {
    image_files += image.bytes.size();
    if (image.tree_path.empty()) textures += image::probe(image.bytes.span()).gpu_bytes();
  }
}

uint64_t Footprint::gpu_bytes() const { return std::accumulate(geometry.begin(), geometry.end(), textures); }

std::vector<Growth> explain_growth(const Footprint& before, const Footprint& after, uint64_t added_bytes) {
  static constexpr std::array<std::string_view, Footprint::kKinds> kCauses = {
      "vertices of merged copies", "indices of merged copies and large batches", "feature ids", "vertex colours",
      "joints and weights"};
  const auto rise = [](uint64_t from, uint64_t to) { return to - std::min(from, to); };
  std::vector<Growth> growth = {{"images", std::min(rise(before.image_files, after.image_files), added_bytes)}};
  const uint64_t rest = added_bytes - growth.front().bytes;
  uint64_t all_rises = 0;
  for (size_t kind = 0; kind < kCauses.size(); ++kind) all_rises += rise(before.geometry[kind], after.geometry[kind]);
  // Under a codec, or where the JSON shrank, each cause counts for only a share of its bytes in memory.
  const double share = std::min(static_cast<double>(rest) / static_cast<double>(std::max<uint64_t>(all_rises, 1)), 1.0);
  for (size_t kind = 0; kind < kCauses.size(); ++kind)
    growth.push_back(
        {std::string(kCauses[kind]),
         static_cast<uint64_t>(share * static_cast<double>(rise(before.geometry[kind], after.geometry[kind])))});
  growth.push_back({"tables, JSON and finer or no compression", rise(all_rises, rest)});
  std::erase_if(growth, [&](const Growth& entry) { return entry.bytes <= added_bytes / 50; });
  std::ranges::stable_sort(growth, std::greater(), &Growth::bytes);
  return growth;
}

}  // namespace muster::optimizer
