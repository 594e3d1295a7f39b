#include "optimizer/metadata/csv.hpp"

#include <algorithm>
#include <boost/spirit/home/x3.hpp>
#include <map>
#include <span>

#include "base/error.hpp"

namespace muster::optimizer {
namespace {

namespace x3 = boost::spirit::x3;

using Row = std::vector<std::string>;
using Rows = std::vector<Row>;

constexpr std::array<std::string_view, 3> kSpaces = {" ", "\t", "\u00a0"};
constexpr size_t kMostDigits = 18;

std::string_view trimmed(std::string_view cell) {
  for (const std::string_view* space = kSpaces.data(); space != std::to_address(kSpaces.end());) {
    const size_t size = cell.size();
    if (cell.starts_with(*space)) cell.remove_prefix(space->size());
    if (cell.ends_with(*space)) cell.remove_suffix(space->size());
    space = cell.size() < size ? kSpaces.data() : space + 1;
  }
  return cell;
}

/// RFC 4180, with any line ending. `end` is where it stopped.
Rows split(std::string_view text, char separator, size_t& end) {
  const auto as_text = [](const auto& parser) { return x3::rule<struct Cell, std::string>() = parser; };
  const auto any = x3::char_;
  const auto quoted =
      x3::omit[*x3::lit(' ')] >> '"' >> *((any - '"') | ('"' >> any('"'))) >> '"' >> x3::omit[*x3::lit(' ')];
  const auto plain = !x3::lit('"') >> *(any - separator - x3::eol);
  const auto row = x3::rule<struct Line, Row>() =
      (as_text(quoted) | as_text(plain)) % separator >> &(x3::eol | x3::eoi);
  Rows rows;
  auto at = text.begin();
  x3::parse(at, text.end(), row % x3::eol, rows);
  end = static_cast<size_t>(at - text.begin());
  for (Row& cells : rows) {
    for (std::string& cell : cells) cell = std::string(trimmed(cell));
  }
  return rows;
}

size_t filled_cells(const Row& row) { return row.size() - static_cast<size_t>(std::ranges::count(row, std::string())); }

/// The one that splits the most lines into the same number of cells.
char choose_separator(std::string_view text) {
  std::tuple<size_t, size_t, char> best{0, 0, ','};
  for (const char separator : {',', ';', '\t', '|'}) {
    std::map<size_t, size_t> lines;  // by their cells
    size_t end = 0;
    for (const Row& row : split(text.substr(0, 1 << 16), separator, end)) ++lines[row.size()];
    for (const auto [cells, count] : lines) {
      if (cells > 1) best = std::max(best, {count, cells, separator});
    }
  }
  return std::get<2>(best);
}

/// Null unless it is a number that loses nothing by being one: "007" and "1E5" are ids.
Json number_in(std::string cell, bool has_decimal_comma) {
  if (has_decimal_comma) std::ranges::replace(cell, ',', '.');
  const auto digits = +x3::char_('0', '9');
  auto at = cell.begin();
  const auto number = -x3::lit('-') >> (x3::lit('0') | digits) >> -('.' >> digits) >>
                      -(x3::char_("eE") >> x3::char_("+-") >> x3::repeat(1, 2)[x3::char_('0', '9')]);
  if (!x3::parse(at, cell.end(), x3::omit[number] >> x3::eoi)) return {};
  const bool is_whole = cell.find_first_of(".eE") == std::string::npos;
  return is_whole && cell.size() > kMostDigits ? Json() : Json::parse(cell);
}

Json boolean_in(const std::string& cell) {
  if (cell == "true" || cell == "True" || cell == "TRUE") return true;
  return cell == "false" || cell == "False" || cell == "FALSE" ? Json(false) : Json();
}

/// What spreadsheets and scripts write where a number is missing.
bool is_gap(std::string_view cell) {
  constexpr auto kWords =
      std::to_array<std::string_view>({"-", "n/a", "N/A", "NA", "NaN", "nan", "null", "NULL", "#N/A", "#NAME?"});
  return std::ranges::count(kWords, cell) > 0 || (cell.starts_with('#') && cell.ends_with('!'));
}

/// Null for an empty cell.
Json::Array values_of(std::span<const Row> rows, size_t column, bool is_text, char separator) {
  const auto all_as = [&](const auto& convert, bool has_gaps = false) {
    Json::Array values;
    for (const Row& row : rows) {
      const bool is_empty = column >= row.size() || row[column].empty() || (has_gaps && is_gap(row[column]));
      if (values.emplace_back(is_empty ? Json() : convert(row[column])).is_null() && !is_empty) return Json::Array();
    }
    return values;
  };
  // Where the comma is the decimal mark, spreadsheets separate by semicolons.
  Json::Array values = is_text
                           ? Json::Array()
                           : all_as([&](const std::string& cell) { return number_in(cell, separator == ';'); }, true);
  if (std::ranges::all_of(values, &Json::is_null)) values.clear();
  if (values.empty() && !is_text) values = all_as(boolean_in);
  return values.empty() ? all_as([](const std::string& cell) { return Json(cell); }) : values;
}

}  // namespace

Json::Array read_csv(std::string_view source,
                     const std::function<std::string(std::span<const std::string>)>& choose_key) {
  const bool names_separator = source.starts_with("sep=") && source.size() > 4;
  const char separator = names_separator ? source[4] : choose_separator(source);
  const std::string_view body = source.substr(names_separator ? 5 : 0);
  size_t end = 0;
  Rows rows = split(body, separator, end);
  if (end < body.size()) {
    throw Error(text("line {} has a quote that is not closed, or text after one",
                     std::ranges::count(body.substr(0, end + 2), '\n') + 1),
                "save the table as CSV again");
  }
  // A title may stand above the header.
  size_t widest = 0;
  for (const Row& row : rows) widest = std::max(widest, filled_cells(row));
  const auto header =
      std::ranges::find_if(rows, [&](const Row& row) { return filled_cells(row) > std::max<size_t>(widest / 2, 1); });
  if (header == rows.end())
    throw Error("no line has two or more columns", "give the table a header, a column of names and one of values");
  const Row names = std::move(*header);
  rows.erase(rows.begin(), header + 1);
  std::erase_if(rows, [&](const Row& row) { return filled_cells(row) == 0 || row == names; });

  Json::Array records(rows.size(), Json::object());
  for (const Row& row : rows) {
    if (filled_cells({row.begin() + static_cast<ptrdiff_t>(std::min(names.size(), row.size())), row.end()}) > 0)
      throw Error(text("the row \"{}\" has more cells than the header", row.front()),
                  text("put quotes around cells that hold \"{}\"", separator));
  }
  const std::string key = choose_key(names);
  for (size_t column = 0; column < names.size(); ++column) {
    const std::string name = names[column].empty() ? text("column {}", column + 1) : names[column];
    if (!names[column].empty() && std::ranges::count(names, name) > 1)
      throw Error(text("two columns are named \"{}\"", name), "rename one");
    for (size_t i = 0; Json& value : values_of(rows, column, name == key, separator)) {
      if (!value.is_null()) records[i].edit_members().emplace_back(name, std::move(value));
      ++i;
    }
  }
  return records;
}

}  // namespace muster::optimizer
