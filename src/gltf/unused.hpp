#pragma once

#include <mutex>
#include <optional>

#include "base/error.hpp"
#include "gltf/compact.hpp"

namespace muster::gltf {

/// Viewers load only what a scene leads to, so a fault in anything else is no reason to refuse a file. Thread-safe.
class UnusedItems {
 public:
  explicit UnusedItems(const Document& document) : document_(document) {}

  /// Runs `load`. If it throws an Error and nothing uses the item, the item is noted for `clear_broken` instead.
  template <class Load>
  void tolerate(Kind kind, size_t id, const Load& load) {
    try {
      load();
    } catch (const Error&) {
      if (!note_if_unused(kind, static_cast<Id>(id))) throw;
    }
  }

  /// Empties the items that were noted, so that no later code meets their faults.
  void clear_broken(Document& document);

 private:
  bool note_if_unused(Kind kind, Id id);

  const Document& document_;
  std::mutex mutex_;
  std::optional<Marks> used_;
  PerKind<Ids> broken_;
};

}  // namespace muster::gltf
