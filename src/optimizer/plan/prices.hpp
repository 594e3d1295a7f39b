#pragma once

#include "optimizer/analyze/analysis.hpp"
#include "optimizer/cost.hpp"

namespace muster::optimizer {

/// What one plan may pay for a draw, and spend in all.
struct Prices {
  double draw_bytes;
  double most_bytes;    ///< of the whole output
  double stored_share;  ///< about what a byte of vertices comes to in the output, under its codec
  double filler_share;  ///< the same for a value that is constant over a part, such as its id
  double texture_budget;
  int page_size;
  double stack_bytes;  ///< for copies of parts that coincide, which cost a draw each if they are left
  bool cuts_cells = true;
  bool cuts_triangles = false;
  double instance_bytes = cost::kInstanceBytes;
  double extension_bytes = cost::kExtensionBytes;
};

/// Whether no option asks for a larger file than cost::byte_limit allows.
bool keeps_byte_limit(const Options& options);

/// `thrift`, from 0 to 1, scales what may be spent.
Prices usual_prices(const Analysis& analysis, double thrift);

/// The steps by which `max_draws` spends more. Each doubles the price of a draw.
inline constexpr int kMostRaises = 12;
Prices raised(Prices prices, int steps, const Options& options);

}  // namespace muster::optimizer
