#pragma once

#include <cstddef>
#include <iterator>
#include <numeric>
#include <vector>

#include "base/hash.hpp"
#include "base/id.hpp"

namespace muster {

/// Gives each distinct key a number, from 0 in order of first appearance, so results never depend on hash order.
class Numbering {
 public:
  struct Entry {
    Id id;
    bool is_new;
  };

  Numbering() = default;
  explicit Numbering(size_t expected) : slots_(std::bit_ceil(2 * expected + 2), kNone) { keys_.reserve(expected); }

  Entry add(Hash key) {
    if (2 * size() >= slots_.size()) grow();
    Id& slot = slots_[slot_of(key)];
    if (slot != kNone) return {slot, false};
    slot = append(keys_, key);
    return {slot, true};
  }

  Id find(Hash key) const { return slots_.empty() ? kNone : slots_[slot_of(key)]; }
  size_t size() const { return keys_.size(); }

 private:
  size_t slot_of(Hash key) const {
    const size_t mask = slots_.size() - 1;
    size_t at = (((key ^ key >> 29) * 0x9e3779b97f4a7c15U) >> 32) & mask;
    while (slots_[at] != kNone && keys_[slots_[at]] != key) at = (at + 1) & mask;
    return at;
  }

  void grow() {
    slots_.assign(slots_.empty() ? 16 : 4 * slots_.size(), kNone);
    for (Id id = 0; id < keys_.size(); ++id) slots_[slot_of(keys_[id])] = id;
  }

  std::vector<Id> slots_;
  std::vector<Hash> keys_;
};

using Ids = std::vector<Id>;

inline Ids all_ids(size_t count) {
  Ids ids(count);
  std::iota(ids.begin(), ids.end(), Id{0});
  return ids;
}

/// The item that stands for a set, where each item names another of its set, or else itself.
inline Id find_root(Ids& parents, Id item) {
  while (parents[item] != item) item = parents[item] = parents[parents[item]];
  return item;
}

/// Splits `items` by `key_of(item)`. Groups and their members keep the order of `items`.
template <class KeyOf>
std::vector<Ids> group_by(const Ids& items, const KeyOf& key_of) {
  Numbering numbering;
  std::vector<Ids> groups;
  for (const Id item : items) {
    const auto [id, is_new] = numbering.add(static_cast<Hash>(key_of(item)));
    if (is_new) groups.emplace_back();
    groups[id].push_back(item);
  }
  return groups;
}

template <class Test>
Ids ids_where(const Ids& items, const Test& test) {
  Ids chosen;
  for (const Id item : items) {
    if (test(item)) chosen.push_back(item);
  }
  return chosen;
}

template <class T>
void extend(std::vector<T>& items, std::vector<T> more) {
  items.insert(items.end(), std::make_move_iterator(more.begin()), std::make_move_iterator(more.end()));
}

}  // namespace muster
