#pragma once

// Property table columns, as EXT_structural_metadata stores them.

#include <string>
#include <vector>

#include "gltf/document.hpp"

namespace muster::optimizer {

/// The rows that have a value, in order. Values belong to the caller.
using Values = std::vector<std::pair<Id, const Json*>>;

/// Builds one class and its table.
class TableWriter {
 public:
  /// The first `objects` of the rows are drawn.
  TableWriter(gltf::Document& document, size_t rows, size_t objects)
      : document_(document), rows_(rows), objects_(objects) {}

  /// Stores `values` as the type that suits them, and returns those that the column cannot give back exactly.
  Values add(const std::string& id, const std::string& name, const Values& values);
  void add_strings(const std::string& id, const std::string& name,
                   const std::vector<std::pair<Id, std::string_view>>& values, std::string_view description);
  void add_integers(const std::string& id, const std::vector<int32_t>& values, int32_t absent,
                    std::string_view description);

  /// `wanted`, or else a similar id that no column has or will have.
  std::string claim_id(std::string_view wanted);

  /// Adds the class and the table to the document, and returns the table's index.
  Id finish(std::string class_name);

 private:
  Json& add_column(const std::string& id, const std::string& name, std::string_view description, Json definition,
                   Bytes data);
  void add_default(const Values& values, Json value);
  void add_booleans(const std::string& id, const std::string& name, const Values& values);
  Values add_numbers(const std::string& id, const std::string& name, const Values& values);

  gltf::Document& document_;
  size_t rows_;
  size_t objects_;
  Numbering ids_;
  Json::Object definitions_;
  Json::Object columns_;
};

/// Letters, digits and underscores, not starting with a digit.
bool is_property_id(std::string_view key);

}  // namespace muster::optimizer
