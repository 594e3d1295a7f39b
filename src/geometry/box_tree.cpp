#include "geometry/box_tree.hpp"

#include <algorithm>

#include "base/parallel.hpp"

namespace muster::geometry {
namespace {

constexpr size_t kFewestForAThread = 4096;

}  // namespace

BoxTree::BoxTree(std::span<const Aabb> boxes) {
  if (boxes.empty()) return;
  std::vector<Entry> entries(boxes.size());
  for (Id i = 0; i < boxes.size(); ++i)
    entries[i] = {glm::clamp(boxes[i].centre() - boxes[0].centre(), -1e30, 1e30), i};
  nodes_.resize(2 * boxes.size() - 1);
  build(boxes, entries, 0);
}

void BoxTree::build(std::span<const Aabb> boxes, std::span<Entry> entries, Id at) {
  Node& node = nodes_[at];
  node.next = at + static_cast<Id>(2 * entries.size() - 1);
  if (entries.size() == 1) {
    node.item = entries.front().item;
    node.box = boxes[node.item];
    return;
  }
  Bounds<vec3> centres;
  for (const Entry& entry : entries) centres.add(entry.centre);
  const vec3 size = centres.size();
  const int axis = size.x >= size.y && size.x >= size.z ? 0 : size.y >= size.z ? 1 : 2;
  const size_t half = entries.size() / 2;
  std::nth_element(entries.begin(), entries.begin() + static_cast<ptrdiff_t>(half), entries.end(),
                   [axis](const Entry& a, const Entry& b) { return a.centre[axis] < b.centre[axis]; });
  const Id right = at + static_cast<Id>(2 * half);
  const auto build_left = [&] { build(boxes, entries.first(half), at + 1); };
  const auto build_right = [&] { build(boxes, entries.subspan(half), right); };
  if (entries.size() >= kFewestForAThread) {
    in_parallel(build_left, build_right);
  } else {
    build_left();
    build_right();
  }
  node.box = nodes_[at + 1].box;
  node.box.add(nodes_[right].box);
}

}  // namespace muster::geometry
