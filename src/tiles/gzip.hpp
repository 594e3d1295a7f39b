#pragma once

#include "base/bytes.hpp"

namespace muster::tiles {

bool is_gzip(ByteSpan bytes);
Bytes gunzip(ByteSpan bytes);
/// With no time stamp, so that the same data gives the same bytes.
Bytes gzip(ByteSpan bytes);

}  // namespace muster::tiles
