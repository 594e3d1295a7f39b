#pragma once

// Joins a table of properties to the objects, as extras of their nodes. See docs/properties.md.

#include "gltf/document.hpp"
#include "muster/optimize.hpp"

namespace muster::optimizer {

class PropertyFile {
 public:
  /// Reads `options.properties`; with none, it is empty.
  explicit PropertyFile(const Options& options);

  /// Returns whether any object got a row.
  bool join(gltf::Document& document, Report& report) const;
  Hash hash() const { return hash_; }

 private:
  void add(const Json& key, Json record);

  std::string key_;  ///< the column that names the object
  bool is_key_chosen_ = false;
  Numbering keys_;
  std::vector<Json> rows_;
  Hash hash_ = 0;
};

}  // namespace muster::optimizer
