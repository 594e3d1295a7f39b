#pragma once

#include "optimizer/analyze/material_table.hpp"
#include "optimizer/analyze/parts.hpp"

namespace muster::optimizer {

/// The material that each part looks the same with.
struct Materials {
  MaterialTable table;
  /// By part: its own, or an opaque copy if that is BLEND or MASK although nothing in the part can be seen through.
  Ids of_part;
  std::vector<Reason> kept;  ///< by material of the document: why it must be used as it is

  const Json& body_of(Id part) const { return table.body(of_part[part]); }
  Reason why_kept(Id part) const { return of_part[part] < kept.size() ? kept[of_part[part]] : Reason::none; }
};

Materials analyze_materials(const Input& input, const Hierarchy& hierarchy);

}  // namespace muster::optimizer
