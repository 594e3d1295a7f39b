#include "gltf/clips.hpp"

#include <algorithm>
#include <charconv>

#include "base/error.hpp"

namespace muster::gltf {

std::string name_of_clip(const Json& clip) {
  return clip["name"].is_string() ? std::string(clip["name"].string()) : "";
}

Id find_clip(const Document& document, const std::string& wanted) {
  const auto named = std::ranges::find(document.animations, wanted, name_of_clip);
  if (!wanted.empty() && named != document.animations.end())
    return static_cast<Id>(named - document.animations.begin());
  Id index = kNone;
  const char* end = wanted.data() + wanted.size();
  if (std::from_chars(wanted.data(), end, index).ptr == end && index < document.animations.size()) return index;
  std::string known;
  for (size_t i = 0; i < document.animations.size(); ++i)
    known += text("{}{} {}", i > 0 ? ", " : "", i, name_of_clip(document.animations[i]));
  throw Error(text("there is no clip \"{}\"", wanted),
              known.empty() ? "the model has no clips" : "the clips are " + known);
}

}  // namespace muster::gltf
