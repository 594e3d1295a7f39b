#include "optimizer/markers.hpp"

#include "base/error.hpp"
#include "gltf/extensions.hpp"

namespace muster::optimizer {
namespace {

constexpr std::string_view kBatchKey = "muster_batch";

bool has_our_ids(const Json& features) {
  return std::ranges::any_of(features["featureIds"].items(), [](const Json& set) {
    return set["label"].is_string() && set["label"].string() == kFeatureLabel;
  });
}

}  // namespace

bool is_batch(const gltf::Document& document, const gltf::Node& node) {
  if (node.mesh == kNone) return false;
  return has_our_ids(gltf::extension(node.rest, gltf::kInstanceFeatures)) ||
         std::ranges::any_of(document.meshes[node.mesh].primitives, [](const gltf::Primitive& primitive) {
           return primitive.rest["extras"].has(kBatchKey) ||
                  has_our_ids(gltf::extension(primitive.rest, gltf::kMeshFeatures));
         });
}

void mark_as_batch(gltf::Primitive& primitive) { primitive.rest.edit("extras").edit(kBatchKey) = true; }

void sign(gltf::Document& document) {
  Json& generator = document.root.edit("asset").edit("generator");
  const std::string_view source = generator.is_string() ? generator.string() : "";
  if (source.starts_with(kGeneratorPrefix) && source.find_first_of("0123456789") == kGeneratorPrefix.size()) return;
  generator = text("{}{}{}{}", kGeneratorPrefix, MUSTER_VERSION, source.empty() ? "" : ", from ", source);
}

}  // namespace muster::optimizer
