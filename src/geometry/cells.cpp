#include "geometry/cells.hpp"

#include <algorithm>
#include <cmath>

namespace muster::geometry {
namespace {

void split(std::span<CellItem> items, const CellRule& rule, std::vector<Ids>& cells) {
  Aabb box;
  size_t weight = 0;
  for (const CellItem& item : items) {
    box.add(item.centre);
    weight += item.weight;
  }
  const dvec3 size = box.size();
  const double extent = largest(size);
  const double across = std::round(extent / rule.size);
  // The wider a region, the less of it is in view, and the more a cut saves.
  const double saved = static_cast<double>(weight) / 2 * std::max((across - 2) * (across - 2), 1.0);
  if (across >= 2 && (saved >= static_cast<double>(rule.least_weight) || extent > rule.widest)) {
    const int axis = size.x == extent ? 0 : size.y == extent ? 1 : 2;
    const double cut = box.low[axis] + extent * std::floor(across / 2) / across;
    const auto upper =
        std::ranges::stable_partition(items, [&](const CellItem& item) { return item.centre[axis] < cut; });
    if (!upper.empty() && upper.size() < items.size()) {
      split(items.first(items.size() - upper.size()), rule, cells);
      split(items.last(upper.size()), rule, cells);
      return;
    }
  }
  Ids& cell = cells.emplace_back();
  for (const CellItem& item : items) cell.push_back(item.id);
}

}  // namespace

std::vector<Ids> split_into_cells(std::vector<CellItem> items, const CellRule& rule) {
  std::vector<Ids> cells;
  if (!items.empty()) split(items, rule, cells);
  return cells;
}

}  // namespace muster::geometry
