#include "console.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "base/error.hpp"
#include "base/file.hpp"

namespace muster::cli {
namespace {

size_t columns_of(std::string_view words) {
  return static_cast<size_t>(
      std::ranges::count_if(words, [](char c) { return (static_cast<unsigned char>(c) & 0xc0) != 0x80; }));
}

}  // namespace

void print(std::string_view line) {
  std::fwrite(line.data(), 1, line.size(), stdout);
  std::fputc('\n', stdout);
}

void print_json(const Json& document) { print(document.dump()); }

void print_message(std::string_view line) { fmt::print(stderr, "muster: {}\n", printable(line)); }

std::string printable(std::string_view name) {
  std::string safe;
  for (size_t i = 0; i < name.size(); ++i) {
    const auto byte = static_cast<unsigned char>(name[i]);
    const bool is_high_control = byte == 0xc2 && i + 1 < name.size() && static_cast<unsigned char>(name[i + 1]) < 0xa0;
    i += is_high_control ? 1 : 0;
    safe += byte < 0x20 || byte == 0x7f || is_high_control ? '?' : static_cast<char>(byte);
  }
  return safe;
}

std::string bold(std::string_view words) {
  static const bool styled = is_terminal(1) && std::getenv("NO_COLOR") == nullptr;
  return styled ? text("\x1b[1m{}\x1b[0m", words) : std::string(words);
}

std::string grouped(uint64_t number) {
  std::string digits = std::to_string(number);
  for (size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, ",");
  return digits;
}

std::string byte_size(uint64_t bytes) {
  const auto size = static_cast<double>(bytes);
  return size < 1e3   ? text("{} B", bytes)
         : size < 1e6 ? text("{:.1f} kB", size / 1e3)
         : size < 1e9 ? text("{:.1f} MB", size / 1e6)
                      : text("{:.2f} GB", size / 1e9);
}

std::string counted(uint64_t number, std::string_view noun) {
  return text("{} {}{}", grouped(number), noun, number == 1 ? "" : "s");
}

void print_table(const std::vector<std::vector<std::string>>& rows, std::string_view alignment) {
  std::vector<size_t> widths(alignment.size());
  for (const auto& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], columns_of(row[i]));
  }
  for (const auto& row : rows) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - columns_of(row[i]), ' ');
      line += "  " + (alignment[i] == 'r' ? padding + printable(row[i]) : printable(row[i]) + padding);
    }
    print(line.substr(0, line.find_last_not_of(' ') + 1));
  }
}

}  // namespace muster::cli
