#include "optimizer/analyze/material_table.hpp"

#include <cassert>

namespace muster::optimizer {
namespace {

Json with_edit(Json body, MaterialEdit edit) {
  switch (edit) {
    case MaterialEdit::make_opaque:
      body.take("alphaMode");
      body.take("alphaCutoff");
      break;
    case MaterialEdit::make_one_sided: body.take("doubleSided"); break;
  }
  return body;
}

}  // namespace

Id MaterialTable::edited(Id material, MaterialEdit edit) {
  assert(material != kNone);
  const gltf::Material source = at(material);
  const Hash body_key = hash_of(reinterpret_cast<uintptr_t>(source.body.get()), edit);
  const auto [copy, is_new] = copy_numbers_.add(mix(body_key, source.name));
  if (is_new) {
    const auto [number, is_new_body] = body_numbers_.add(body_key);
    if (is_new_body) bodies_.push_back(gltf::Material::from(with_edit(*source.body, edit)).body);
    copies_.push_back({source.name, bodies_[number]});
  }
  return static_cast<Id>(first_copy_ + copy);
}

void MaterialTable::add_copies_to(gltf::Document& document) const {
  assert(&document == document_ && document.materials.size() == first_copy_);
  extend(document.materials, copies_);
}

}  // namespace muster::optimizer
