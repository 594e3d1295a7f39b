#include "optimizer/analyze/keep.hpp"

#include <numeric>

#include "base/error.hpp"
#include "base/glob.hpp"
#include "base/strings.hpp"
#include "gltf/references.hpp"
#include "scene/engine_names.hpp"

namespace muster::optimizer {
namespace {

using scene::Reason;

constexpr size_t kLongestCompared = 64;

bool any_matches(const std::vector<std::string>& patterns, const std::string& name) {
  return !name.empty() &&
         std::ranges::any_of(patterns, [&](const std::string& pattern) { return glob_matches(pattern, name); });
}

/// Without case, or the punctuation that loaders change.
std::string simplified(std::string_view name) {
  std::string simple = lower_case(name.substr(0, kLongestCompared));
  std::erase_if(simple, [](char c) { return std::string_view(" _-.:/").find(c) != std::string_view::npos; });
  return simple;
}

/// Levenshtein distance, where `*` and `?` in the pattern match at no cost.
size_t edit_distance(std::string_view pattern, std::string_view name) {
  std::vector<size_t> row(name.size() + 1);
  std::iota(row.begin(), row.end(), size_t{0});
  for (const char wanted : pattern) {
    size_t diagonal = std::exchange(row[0], row[0] + (wanted == '*' ? 0 : 1));
    for (size_t i = 1; i < row.size(); ++i) {
      const size_t replaced = diagonal + (wanted == '?' || wanted == name[i - 1] ? 0 : 1);
      diagonal = std::exchange(
          row[i], wanted == '*' ? std::min(row[i], row[i - 1]) : std::min({replaced, row[i] + 1, row[i - 1] + 1}));
    }
  }
  return row.back();
}

template <class Item>
PatternUse use_of(std::string_view flag, const std::string& pattern, const std::vector<Item>& items,
                  const gltf::Document& document) {
  PatternUse use{text("{} {}", flag, pattern)};
  for (const Item& item : items) use.matches += !item.name.empty() && glob_matches(pattern, item.name) ? 1 : 0;
  if (use.matches > 0) return use;
  const std::string wanted = simplified(pattern);
  size_t best = 2 * (wanted.size() / 3 + 1);
  const auto search = [&](std::string_view noun, const auto& candidates) {
    for (const auto& candidate : candidates) {
      if (candidate.name.empty()) continue;
      // A match of the whole name is nearer than one of a part.
      const std::string name = simplified(candidate.name);
      const size_t distance =
          std::min(2 * edit_distance(wanted, name), 2 * edit_distance("*" + wanted + "*", name) + 1);
      if (distance < std::exchange(best, std::min(best, distance)))
        use.near_miss = text("{}\"{}\"", noun, candidate.name);
    }
  };
  search("", items);
  search("the node ", document.nodes);
  search("the mesh ", document.meshes);
  search("the material ", document.materials);
  return use;
}

}  // namespace

std::vector<Reason> find_kept_nodes(const gltf::Document& document, const Options& options) {
  std::vector<Reason> reasons(document.nodes.size(), Reason::none);
  const std::vector<bool> engines =
      options.engine_names ? scene::find_engine_nodes(document) : std::vector<bool>(reasons.size());
  for (size_t id = 0; id < reasons.size(); ++id) {
    if (engines[id]) reasons[id] = Reason::engine_name;
    if (any_matches(options.keep, document.nodes[id].name)) reasons[id] = Reason::kept;
  }
  return reasons;
}

std::vector<Reason> find_kept_materials(const gltf::Document& document, const Options& options) {
  std::vector<Reason> reasons(document.materials.size(), Reason::none);
  for (size_t id = 0; id < reasons.size(); ++id) {
    const std::string& name = document.materials[id].name;
    if (options.engine_names && scene::is_engine_material(name)) reasons[id] = Reason::engine_name;
    if (any_matches(options.keep_materials, name)) reasons[id] = Reason::kept_material;
  }
  for (const Id id : document.foreign.targets[gltf::Kind::material]) reasons[id] = Reason::unknown_extension;
  for (const Json& animation : document.animations) {
    for (const Json& channel : animation["channels"].items()) {
      if (const auto target = gltf::channel_target(channel); target && target->kind == gltf::Kind::material)
        reasons[target->id] = Reason::material;
    }
  }
  return reasons;
}

std::vector<PatternUse> count_pattern_uses(const gltf::Document& document, const Options& options) {
  std::vector<PatternUse> uses;
  uses.reserve(options.keep.size() + options.keep_materials.size());
  for (const std::string& pattern : options.keep) uses.push_back(use_of("--keep", pattern, document.nodes, document));
  for (const std::string& pattern : options.keep_materials)
    uses.push_back(use_of("--keep-material", pattern, document.materials, document));
  return uses;
}

}  // namespace muster::optimizer
