#pragma once

// Which endpoints an image may use, what each costs, and their order in the file.

#include "image/ktx2/etc1s.hpp"

namespace muster::image::ktx2 {

struct EndpointCodebook {
  struct Entry {
    Endpoint endpoint;
    /// By level: red and blue, and green twice, each as a pair of 16 bits.
    std::array<std::array<uint32_t, 2>, 4> palette;
    std::array<float, 4> lumas;  ///< times 4
    float bits;                  ///< of naming it, where no neighbour has it
  };
  /// Places in `entries`; some may repeat.
  using Shortlist = std::array<uint16_t, 4>;

  /// `counts` is by key: how many blocks would like that endpoint. `price` is the error that a bit is worth.
  EndpointCodebook(std::vector<uint32_t> counts, float price);

  /// What is worth trying for a block that would like this key.
  const Shortlist& shortlist(uint32_t key) const { return shortlists[numbers[key]]; }

  std::vector<Entry> entries;
  std::vector<uint32_t> numbers;  ///< by key: its place in `shortlists`
  std::vector<Shortlist> shortlists;
};

/// Drops the endpoints that no block uses, and puts those that often follow each other close together.
void order_endpoints(Etc1sImage& image);

}  // namespace muster::image::ktx2
