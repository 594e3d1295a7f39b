#pragma once

// Lays a document's data out in one buffer, and describes it.

#include <map>
#include <optional>
#include <vector>

#include "gltf/document.hpp"

namespace muster::gltf {

struct Layout {
  std::vector<Bytes> pieces;  ///< the buffer; its size is a multiple of 8
  size_t size = 0;
  size_t unpacked_size = 0;  ///< of the fallback buffer that meshopt views decode into
  std::vector<Json> views;   ///< those of the document come first, under their own numbers
  std::vector<Json> accessors;

  std::map<const uint8_t*, Id> pinned_views;  ///< by their first byte

  struct Place {
    Id view;
    size_t offset;
    bool is_whole;
  };
  /// What lay in a view that an unknown extension pins goes on using it.
  std::optional<Place> find_pinned(const Bytes& bytes) const;

  /// Adds a view of these bytes.
  Id add_view(const Bytes& bytes, Json rest = {});
};

/// Accessors are de-interleaved and share a view by use and stride. Those over the same bytes are stored once.
Layout lay_out(const Document& document);

}  // namespace muster::gltf
