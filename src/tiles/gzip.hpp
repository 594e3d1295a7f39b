#pragma once

#include <vector>
#include "base/bytes.hpp"

namespace muster::tiles {

bool is_gzip(ByteSpan bytes);
Bytes gunzip(ByteSpan bytes);
/// With no time stamp, so that the same data gives the same bytes.
Bytes gzip(ByteSpan bytes);

/// What a file comes to under gzip. That of a large one is estimated from samples, spread over about `sample_bytes`.
uint64_t download_size(const std::vector<Bytes>& pieces, size_t sample_bytes = size_t{192} << 10);

}  // namespace muster::tiles
