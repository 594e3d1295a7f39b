#include "gltf/compact.hpp"

#include <algorithm>

#include "gltf/references.hpp"

namespace muster::gltf {
namespace {

class Marker {
 public:
  explicit Marker(const Document& document) : document_(document) {
    for (const Kind kind : kKinds) marks_[kind].resize(document.count(kind));
  }

  void mark(Kind start, Id first) {
    const std::function<void(Kind, Id)> push = [&](Kind kind, Id id) {
      if (marks_[kind][id]) return;
      marks_[kind][id] = true;
      ++counts_[kind];
      if (kind < Kind::image) pending_.emplace_back(kind, id);
    };
    for (push(start, first); !pending_.empty();) {
      const auto [kind, id] = pending_.back();
      pending_.pop_back();
      for_each_reference(document_, kind, id, push);
    }
  }

  /// An array has no holes, so unused items fill the room below a pinned one where used ones do not suffice.
  void fill_below_pins(Kind kind) {
    const Ids& pinned = document_.foreign.pinned[kind];
    for (Id id = 0; !pinned.empty() && counts_[kind] <= pinned.back(); ++id) mark(kind, id);
  }

  Marks take() { return std::move(marks_); }

 private:
  const Document& document_;
  Marks marks_;
  PerKind<size_t> counts_;
  std::vector<std::pair<Kind, Id>> pending_;
};

Ids new_numbers(const std::vector<bool>& live, const Ids& pinned) {
  Ids numbers(live.size(), kNone);
  for (const Id id : pinned) numbers[id] = id;
  Id next = 0;
  for (Id id = 0; id < live.size(); ++id) {
    if (!live[id] || numbers[id] != kNone) continue;
    while (std::ranges::binary_search(pinned, next)) ++next;
    numbers[id] = next++;
  }
  return numbers;
}

}  // namespace

Marks find_reachable(const Document& document, const PerKind<Ids>& also) {
  Marker marker(document);
  for (const Kind kind : kKinds) {
    for (Id id = 0, count = static_cast<Id>(document.count(kind)); kind <= Kind::skin && id < count; ++id) {
      if (kind != Kind::node || !document.nodes[id].removed) marker.mark(kind, id);
    }
    for (const Id id : document.foreign.pinned[kind]) marker.mark(kind, id);
    for (const Id id : also[kind]) marker.mark(kind, id);
    marker.fill_below_pins(kind);
  }
  return marker.take();
}

void compact(Document& document, const PerKind<Ids>& also) {
  const Marks live = find_reachable(document, also);
  PerKind<Ids> numbers;
  for (const Kind kind : kKinds) {
    numbers[kind] = new_numbers(live[kind], document.foreign.pinned[kind]);
    with_collection(document, kind, [&]<class T>(std::vector<T>& items) {
      std::vector<T> kept(static_cast<size_t>(std::count(live[kind].begin(), live[kind].end(), true)));
      for (size_t id = 0; id < items.size(); ++id) {
        if (live[kind][id]) kept[numbers[kind][id]] = std::move(items[id]);
      }
      items = std::move(kept);
    });
    Ids& owners = document.foreign.owners[kind];
    for (Id& owner : owners) owner = numbers[kind][owner];
    std::erase(owners, kNone);
    std::ranges::sort(owners);
  }
  const std::function<Id(Kind, Id)> renumber = [&](Kind kind, Id id) { return numbers[kind][id]; };
  for (const Kind kind : kKinds) {
    for (Id id = 0; kind < Kind::image && id < document.count(kind); ++id)
      rewrite_references(document, kind, id, renumber);
  }
}

}  // namespace muster::gltf
