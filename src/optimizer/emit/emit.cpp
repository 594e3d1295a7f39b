#include "optimizer/emit/emit.hpp"

#include <cassert>

#include "optimizer/emit/nodes.hpp"
#include "optimizer/markers.hpp"

namespace muster::optimizer {

Emitted emit(gltf::Document& document, const Plan& plan, const Atlas& atlas) {
  const Input& input = plan.parts.input;
  assert(&document == &input.document && atlas.pages.size() == plan.atlas.pages.all.size());
  plan.parts.materials.add_copies_to(document);
  Identities identities = input.options.ids ? add_object_tables(document, plan) : Identities();
  SkinMaker skins(document, plan.parts);
  const BatchNodes batch_nodes = add_batches(document, plan, atlas, identities, skins);
  strip_nodes(document, plan);
  skins.insert_common_roots();
  attach_batches(document, input.survey, batch_nodes);
  sign(document);
  return {std::move(identities), batch_nodes.repacked_lightmaps};
}

}  // namespace muster::optimizer
