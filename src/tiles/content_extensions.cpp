#include "tiles/content_extensions.hpp"

#include <algorithm>

namespace muster::tiles {

void ExtensionLists::add(const Json& owner) {
  for (const Json& name : owner["extensionsUsed"].items()) used.emplace(name.string());
  for (const Json& name : owner["extensionsRequired"].items()) required.emplace(name.string());
}

bool ExtensionLists::complete(Json& owner) const {
  bool is_changed = false;
  for (const auto& [key, names] : {std::pair("extensionsUsed", &used), std::pair("extensionsRequired", &required)}) {
    for (const std::string& name : *names) {
      if (std::ranges::count(owner[key].items(), Json(name)) > 0) continue;
      owner.edit(key).edit_items().emplace_back(name);
      is_changed = true;
    }
  }
  return is_changed;
}

}  // namespace muster::tiles
