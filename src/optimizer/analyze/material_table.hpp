#pragma once

#include "gltf/document.hpp"

namespace muster::optimizer {

enum class MaterialEdit : uint8_t { make_opaque, make_one_sided };

/// A document's materials, followed by edited copies that are not in it yet.
class MaterialTable {
 public:
  explicit MaterialTable(const gltf::Document& document)
      : document_(&document), first_copy_(document.materials.size()) {}

  /// Empty for kNone.
  const Json& body(Id material) const {
    return material == kNone ? document_->material_body(kNone) : *at(material).body;
  }
  /// The number of an edited copy. Materials with one name and body share it.
  Id edited(Id material, MaterialEdit edit);
  /// Adds the copies to the document, under the numbers that they have here.
  void add_copies_to(gltf::Document& document) const;

 private:
  const gltf::Material& at(Id material) const {
    return material < first_copy_ ? document_->materials[material] : copies_[material - first_copy_];
  }

  const gltf::Document* document_;
  size_t first_copy_;
  Numbering copy_numbers_;
  std::vector<gltf::Material> copies_;
  Numbering body_numbers_;
  std::vector<std::shared_ptr<const Json>> bodies_;
};

}  // namespace muster::optimizer
