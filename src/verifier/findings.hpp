#pragma once

#include <map>
#include <string>

#include "base/id.hpp"
#include "muster/verify.hpp"

namespace muster::verifier {

inline constexpr size_t kDifferencesShown = 20;

/// Differences, one for each piece and kind, in the order of the pieces.
class Findings {
 public:
  void add(size_t order, std::string kind, std::string object, std::string detail, uint64_t triangles = 0) {
    Difference& entry = entries_[{order, kind}];
    if (entry.kind.empty()) entry = {{}, std::move(kind), std::move(object), std::move(detail)};
    entry.triangles += triangles;
  }

  bool empty() const { return entries_.empty(); }
  bool has(size_t order, const std::string& kind) const { return entries_.contains({order, kind}); }

  /// Adds a triangle to a difference that is known already; false if it is not.
  bool count_another(size_t order, const std::string& kind) {
    const auto found = entries_.find({order, kind});
    if (found != entries_.end()) ++found->second.triangles;
    return found != entries_.end();
  }

  void take(Findings other) {
    for (auto& [key, entry] : other.entries_)
      add(key.first, entry.kind, std::move(entry.object), std::move(entry.detail), entry.triangles);
  }

  void report(Verdict& verdict) const {
    verdict.difference_count += entries_.size();
    for (const auto& [key, entry] : entries_) {
      if (verdict.differences.size() < kDifferencesShown) verdict.differences.push_back(entry);
    }
  }

 private:
  std::map<std::pair<size_t, std::string>, Difference> entries_;
};

}  // namespace muster::verifier
