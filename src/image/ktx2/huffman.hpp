#pragma once

// Canonical Huffman codes, and BasisLZ's way to store their tables.

#include "image/ktx2/bits.hpp"
#include "image/ktx2/container.hpp"

namespace muster::image::ktx2 {

class HuffmanDecoder {
 public:
  explicit HuffmanDecoder(std::span<const uint8_t> lengths);
  static HuffmanDecoder read_table(BitReader& reader);

  uint32_t read(BitReader& reader) const {
    const Entry entry = entries_[reader.peek(longest_)];
    if (entry.length == 0) fail_damaged("a code is in no Huffman table");
    reader.skip(entry.length);
    return entry.symbol;
  }

 private:
  struct Entry {
    uint16_t symbol;
    uint8_t length;
  };
  unsigned longest_ = 0;
  std::vector<Entry> entries_;  ///< by the next `longest_` bits
};

class HuffmanEncoder {
 public:
  /// `counts` is by symbol.
  explicit HuffmanEncoder(std::span<const uint32_t> counts, unsigned longest = 16);

  void write_table(BitWriter& writer) const;
  void write(BitWriter& writer, size_t symbol) const { writer.write(codes_[symbol], lengths_[symbol]); }

 private:
  std::vector<uint8_t> lengths_;
  std::vector<uint16_t> codes_;
};

}  // namespace muster::image::ktx2
