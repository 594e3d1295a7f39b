#pragma once

#include <span>
#include <vector>

#include "base/grouping.hpp"
#include "base/math.hpp"

namespace muster::geometry {

inline bool touch(const Aabb& a, const Aabb& b) {
  return a.low.x <= b.high.x && b.low.x <= a.high.x && a.low.y <= b.high.y && b.low.y <= a.high.y &&
         a.low.z <= b.high.z && b.low.z <= a.high.z;
}

/// A bounding volume hierarchy, split at the median of the longest axis.
class BoxTree {
 public:
  explicit BoxTree(std::span<const Aabb> boxes);

  /// Calls `visit(index)` for each box that passes `test`, until that returns false. A box must pass if one inside it
  /// does.
  template <class Test, class Visit>
  void search(const Test& test, const Visit& visit) const {
    for (Id at = 0; at < nodes_.size();) {
      const Node& node = nodes_[at];
      const bool is_entered = test(node.box);
      if (is_entered && node.item != kNone && !visit(node.item)) return;
      at = is_entered ? at + 1 : node.next;
    }
  }

  /// True if `test(index)` holds for some box within `reach` of the point.
  template <class Test>
  bool any_near(const dvec3& point, double reach, const Test& test) const {
    const Aabb around{point - reach, point + reach};
    bool is_found = false;
    search([&](const Aabb& box) { return touch(box, around); },
           [&](Id item) {
             is_found = test(item);
             return !is_found;
           });
    return is_found;
  }

 private:
  /// In depth-first order.
  struct Node {
    Aabb box;
    Id next = 0;      ///< the first node that is not below this one
    Id item = kNone;  ///< of a leaf
  };
  struct Entry {
    vec3 centre;
    Id item;
  };

  void build(std::span<const Aabb> boxes, std::span<Entry> entries, Id at);

  std::vector<Node> nodes_;
};

}  // namespace muster::geometry
