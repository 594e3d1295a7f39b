#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.hpp"
#include "muster/error.hpp"

namespace muster::cli {

enum ExitCode : uint8_t { kDone = 0, kCheckFailed = 1, kBadInput = 2 };

/// The options that every command has.
struct Common {
  bool json = false;
  bool quiet = false;
  unsigned threads = 0;
};

void print(std::string_view line);
void print_json(const Json& document);
void print_message(std::string_view line);

/// Names come from files, and must not steer the terminal.
std::string printable(std::string_view name);
std::string bold(std::string_view words);

/// 1,234,567
std::string grouped(uint64_t number);
/// 1.2 MB
std::string byte_size(uint64_t bytes);
/// 1 draw, 2 draws
std::string counted(uint64_t number, std::string_view noun);

/// Prints rows in columns. `alignment` has an 'l' or an 'r' for each column.
void print_table(const std::vector<std::vector<std::string>>& rows, std::string_view alignment);

}  // namespace muster::cli
