#include "baker/format.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "gltf/allowance.hpp"
#include "gltf/compact.hpp"

namespace muster::baker {
namespace {

using gltf::Accessor;
using gltf::Document;

constexpr std::string_view kKey = "muster_character";
constexpr int kVersion = 1;
constexpr Format kVector{Component::f32, 3};

template <class Vector>
void add_frames(Document& document, gltf::Primitive& primitive, const char* name, const std::vector<Vector>& values,
                size_t vertices) {
  const size_t frames = values.size() / vertices;
  if (frames < 2) return;
  primitive.targets.resize(frames);
  for (size_t frame = 0; frame < frames; ++frame) {
    std::vector<vec3> offsets(vertices);
    for (size_t i = 0; i < vertices; ++i)
      offsets[i] = std::bit_cast<vec3>(values[frame * vertices + i]) - std::bit_cast<vec3>(values[i]);
    primitive.targets[frame].push_back(
        {name, append(document.accessors, Accessor::over(Bytes::from(std::move(offsets)), kVector, vertices))});
  }
}

/// Each key gives one frame all the weight, so that a viewer blends from frame to frame.
Json make_clip(Document& document, const BakedClip& clip, uint32_t frames, const Ids& nodes) {
  std::vector<float> times(clip.frames);
  std::vector<float> weights(size_t{clip.frames} * frames);
  for (size_t key = 0; key < clip.frames; ++key) {
    times[key] = key == 0 ? 0 : static_cast<float>(double{clip.seconds} * static_cast<double>(key) / (clip.frames - 1));
    weights[key * frames + clip.first_frame + key] = 1;
  }
  const Id input = append(document.accessors, Accessor::over(Bytes::from(std::move(times)), {}, clip.frames));
  const Id output =
      append(document.accessors, Accessor::over(Bytes::from(std::move(weights)), {}, size_t{clip.frames} * frames));
  document.accessors[output].sparse = true;
  const auto channel = [](Id node) {
    return Json::object({{"sampler", 0}, {"target", Json::object({{"node", node}, {"path", "weights"}})}});
  };
  Json animation = Json::object({{"samplers", Json::array({Json::object({{"input", input}, {"output", output}})})},
                                 {"channels", Json::map(nodes, channel)}});
  if (!clip.name.empty()) animation.edit("name") = clip.name;
  return animation;
}

Json to_json(const crowd::Point& point) { return Json::array({point.x, point.y, point.z}); }

Json describe(const Character& character) {
  const auto clip = [](const BakedClip& entry) {
    return Json::object({{"name", entry.name},
                         {"firstFrame", entry.first_frame},
                         {"frames", entry.frames},
                         {"seconds", entry.seconds}});
  };
  const auto level = [](const BakedLevel& entry) {
    return Json::object({{"triangles", entry.triangles}, {"error", entry.error}});
  };
  return Json::object({{"version", kVersion},
                       {"frames", character.frames},
                       {"clips", Json::map(character.clips, clip)},
                       {"levels", Json::map(character.levels, level)},
                       {"min", to_json(character.low)},
                       {"max", to_json(character.high)}});
}

std::vector<crowd::Point> read_frames(const Document& document, const gltf::Primitive& primitive, std::string_view name,
                                      size_t frames, gltf::Allowance& allowance) {
  const Stream base = document.stream(primitive, name);
  const size_t vertices = base ? document.stream(primitive, "POSITION").count : 0;
  allowance.spend(frames * vertices * sizeof(crowd::Point));
  std::vector<crowd::Point> values(frames * vertices);
  for (size_t frame = 0; frame < frames; ++frame) {
    const Stream offsets =
        frames > 1 ? document.stream(gltf::find_attribute(primitive.targets[frame], name)) : Stream();
    for (size_t i = 0; i < vertices; ++i)
      values[frame * vertices + i] =
          std::bit_cast<crowd::Point>(base.get<3>(i) + (offsets ? offsets.get<3>(i) : vec3(0)));
  }
  return values;
}

void read_level(const Document& document, size_t level, gltf::Allowance& allowance, Character& character) {
  const Id root = level < document.scenes.size() ? document.scenes[level]["nodes"].at(0).id() : kNone;
  if (root == kNone || document.nodes[root].children.empty() ||
      (level > 0 && document.nodes[root].children.size() != character.parts.size()))
    fail("level {} has no scene of its parts", level);
  const Ids& nodes = document.nodes[root].children;
  character.parts.resize(nodes.size());
  for (size_t i = 0; i < nodes.size(); ++i) {
    const Id mesh = document.nodes[nodes[i]].mesh;
    if (mesh == kNone || document.meshes[mesh].primitives.size() != 1)
      fail("nodes[{}] is not a part of one primitive", nodes[i]);
    const gltf::Primitive& primitive = document.meshes[mesh].primitives.front();
    const uint32_t vertices = document.stream(primitive, "POSITION").count;
    BakedPart& part = character.parts[i];
    if (vertices == 0 || (character.frames > 1 && primitive.targets.size() != character.frames) ||
        (level > 0 && vertices != part.vertices)) {
      fail("meshes[{}] does not have the character's frames and vertices", mesh);
    }
    if (level == 0) {
      part = {vertices, mesh, read_frames(document, primitive, "POSITION", character.frames, allowance),
              read_frames(document, primitive, "NORMAL", character.frames, allowance)};
      const auto is_finite = [](const crowd::Point& point) { return std::isfinite(point.x + point.y + point.z); };
      if (!std::ranges::all_of(part.positions, is_finite))
        fail("meshes[{}] has a vertex that is NaN or infinite", mesh);
    }
    const Stream indices = document.stream(primitive.indices);
    allowance.spend(indices.count * sizeof(Id));
    Ids& list = part.indices.emplace_back(indices.count);
    for (size_t k = 0; k < list.size(); ++k) list[k] = indices.index(k);
  }
}

crowd::Point to_point(const Json& json) {
  return std::bit_cast<crowd::Point>(vec3(json.at(0).number(), json.at(1).number(), json.at(2).number()));
}

}  // namespace

void write_character(Document& document, const Character& character, const std::vector<std::vector<vec3>>& tangents,
                     const Trs& placement, bool is_pose) {
  const Ids finest = all_ids(character.parts.size());
  std::vector<Ids> levels(character.levels.size());
  for (const Id node : finest) {
    const BakedPart& part = character.parts[node];
    gltf::Primitive& primitive = document.meshes[part.mesh].primitives.front();
    add_frames(document, primitive, "POSITION", part.positions, part.vertices);
    add_frames(document, primitive, "NORMAL", part.normals, part.vertices);
    add_frames(document, primitive, "TANGENT", tangents[node], part.vertices);
    for (size_t level = 0; level < levels.size(); ++level) {
      levels[level].push_back(level == 0 ? node : append(document.nodes, gltf::Node(document.nodes[node])));
      Id& mesh = document.nodes[levels[level].back()].mesh;
      if (level > 0) mesh = append(document.meshes, gltf::Mesh(document.meshes[part.mesh]));
      document.meshes[mesh].primitives.front().indices =
          append(document.accessors, gltf::index_accessor(part.indices[level], part.vertices));
    }
  }
  document.scenes.clear();
  for (Ids& parts : levels) {
    gltf::Node root{.children = std::move(parts)};
    root.transform = placement;
    const Id node = append(document.nodes, std::move(root));
    document.scenes.push_back(
        Json::object({{"name", text("level {}", document.scenes.size())}, {"nodes", Json::array({node})}}));
  }
  for (size_t i = 0; character.frames > 1 && i < character.clips.size(); ++i)
    document.animations.push_back(make_clip(document, character.clips[i], character.frames, finest));
  if (!is_pose) document.root.edit("extras").edit(kKey) = describe(character);
  gltf::compact(document);
}

std::optional<Character> read_character(const Document& document) {
  const Json& json = document.root["extras"][kKey];
  if (json.is_null()) return std::nullopt;
  return within("extras.muster_character", [&] {
    if (json["version"].integer() != kVersion)
      throw Error(text("this is format {}", json["version"].dump()), "use a newer muster");
    Character character{
        .frames = std::max(json["frames"].id(1), 1U), .low = to_point(json["min"]), .high = to_point(json["max"])};
    for (const Json& clip : json["clips"].items()) {
      character.clips.push_back({std::string(clip["name"].string()), clip["firstFrame"].id(0), clip["frames"].id(0),
                                 static_cast<float>(clip["seconds"].number())});
      const BakedClip& added = character.clips.back();
      if (added.frames == 0 || uint64_t{added.first_frame} + added.frames > character.frames)
        fail("a clip is outside the frames");
    }
    const Json::Array& levels = json["levels"].items();
    if (levels.empty() || levels.size() > crowd::kLevels) fail("expected 1 to {} levels", crowd::kLevels);
    gltf::Allowance allowance(document.source_bytes);  // parts and frames may all name one accessor
    for (const Json& level : levels) {
      read_level(document, character.levels.size(), allowance, character);
      character.levels.push_back({level["triangles"].id(0), static_cast<float>(level["error"].number())});
    }
    return character;
  });
}

}  // namespace muster::baker
