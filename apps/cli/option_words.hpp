#pragma once

// The words of the command line for the optimizer's options.

#include <map>
#include <string>

#include "muster/optimize.hpp"

namespace muster::cli {

std::map<std::string, Compression> words_for(Compression);
std::map<std::string, TextureFormat> words_for(TextureFormat);

/// Reads "0.002", "0.05%" or "auto".
std::optional<Distance> parse_distance(std::string_view word);

/// The flags that would give these options.
std::string flags_of(const Options& options);

}  // namespace muster::cli
