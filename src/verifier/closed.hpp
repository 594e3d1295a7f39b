#pragma once

#include <map>
#include <mutex>

#include "verifier/shading.hpp"

namespace muster::verifier {

/// Finds the pieces whose back could not be seen. Thread-safe.
class ClosedShells {
 public:
  explicit ClosedShells(double openness) : openness_(openness) {}

  /// True if the piece, alone or with the other opaque pieces of its node, is closed and faces outward.
  bool is_closed(const Model& model, const Piece& piece) const;

 private:
  bool is_closed(std::span<const Piece> pieces) const;

  double openness_;
  mutable std::mutex mutex_;
  mutable std::map<std::pair<const PrimitiveData::Run*, size_t>, bool> known_;
};

}  // namespace muster::verifier
