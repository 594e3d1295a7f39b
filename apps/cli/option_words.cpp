#include "option_words.hpp"

#include <charconv>
#include <vector>

#include "base/error.hpp"
#include "optimizer/options.hpp"

namespace muster::cli {
namespace {

using optimizer::OptionInfo;

/// Empty for an option that is not set.
template <class T>
std::string spell(const OptionInfo& info, const T& value) {
  std::string words;
  if constexpr (std::is_same_v<T, bool>) {
    if (value != info.flag.starts_with("--no-")) words = text(" {}", info.flag);
  } else if constexpr (std::is_same_v<T, Distance>) {
    words = spell(info, value.unit == Distance::Unit::automatic
                            ? "auto"
                            : text("{}{}", value.amount, value.unit == Distance::Unit::percent ? "%" : ""));
  } else if constexpr (std::is_enum_v<T>) {
    for (const auto& [word, meaning] : words_for(value)) words += meaning == value ? spell(info, word) : "";
  } else if constexpr (std::is_same_v<T, std::vector<std::string>>) {
    for (const std::string& each : value) words += spell(info, each);
  } else if constexpr (requires { value.has_value(); }) {
    if (value) words = spell(info, *value);
  } else {
    words = text(" {} {}", info.flag, value);
  }
  return words;
}

std::vector<std::string> spell_all(const Options& options) {
  std::vector<std::string> all;
  optimizer::for_each_option(options,
                             [&](const OptionInfo& info, const auto& value) { all.push_back(spell(info, value)); });
  return all;
}

}  // namespace

std::map<std::string, Compression> words_for(Compression) {
  return {{"keep", Compression::keep},
          {"none", Compression::none},
          {"meshopt", Compression::meshopt},
          {"draco", Compression::draco}};
}

std::map<std::string, TextureFormat> words_for(TextureFormat) {
  return {{"keep", TextureFormat::keep},   {"webp", TextureFormat::webp},  {"jpeg", TextureFormat::jpeg},
          {"png", TextureFormat::png},     {"core", TextureFormat::core},  {"ktx2", TextureFormat::ktx2},
          {"etc1s", TextureFormat::etc1s}, {"uastc", TextureFormat::uastc}};
}

std::optional<Distance> parse_distance(std::string_view word) {
  if (word == "auto") return Distance::automatic();
  const bool is_percent = word.ends_with('%');
  const char* const end = std::to_address(word.end()) - (is_percent ? 1 : 0);
  double amount = 0;
  const auto [stop, error] = std::from_chars(std::to_address(word.begin()), end, amount);
  if (error != std::errc() || stop != end) return std::nullopt;
  return is_percent ? Distance::percent(amount) : Distance(amount);
}

std::string flags_of(const Options& options) {
  const std::vector<std::string> usual = spell_all({});
  const std::vector<std::string> chosen = spell_all(options);
  std::string flags;
  for (size_t i = 0; i < usual.size(); ++i) flags += chosen[i] == usual[i] ? "" : chosen[i];
  return flags.empty() ? flags : flags.substr(1);
}

}  // namespace muster::cli
