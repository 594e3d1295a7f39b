#pragma once

#include <cstdint>
#include <utility>
#include <vector>

namespace muster {

/// An index into one of a document's or a plan's arrays.
using Id = uint32_t;
inline constexpr Id kNone = UINT32_MAX;

template <class T, class U = T>
Id append(std::vector<T>& items, U&& item) {
  items.push_back(std::forward<U>(item));
  return static_cast<Id>(items.size() - 1);
}

}  // namespace muster
