#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace muster {

/// An index into one of a document's or a plan's arrays.
using Id = uint32_t;
inline constexpr Id kNone = UINT32_MAX;

/// An index into a collection of T, which cannot be taken for one into another. By default it names nothing.
template <class T>
class Index {
 public:
  Index() = default;
  explicit Index(size_t number) : number_(static_cast<Id>(number)) {}

  explicit operator bool() const { return number_ != kNone; }
  explicit operator uint64_t() const { return number_; }
  auto operator<=>(const Index&) const = default;

 private:
  Id number_ = kNone;
};

/// A vector with a value for each item of a collection of T. Only an Index<T> can subscript it.
template <class T, class Value = T>
class IndexedVector : public std::vector<Value> {
 public:
  using std::vector<Value>::vector;

  Value& operator[](Index<T> index) { return std::vector<Value>::operator[](static_cast<uint64_t>(index)); }
  const Value& operator[](Index<T> index) const { return std::vector<Value>::operator[](static_cast<uint64_t>(index)); }

  Index<T> add(Value value) {
    this->push_back(std::move(value));
    return Index<T>(this->size() - 1);
  }
  std::vector<Index<T>> indices() const {
    std::vector<Index<T>> all;
    all.reserve(this->size());
    for (size_t i = 0; i < this->size(); ++i) all.emplace_back(i);
    return all;
  }
};

template <class T, class U = T>
Id append(std::vector<T>& items, U&& item) {
  items.push_back(std::forward<U>(item));
  return static_cast<Id>(items.size() - 1);
}

}  // namespace muster
