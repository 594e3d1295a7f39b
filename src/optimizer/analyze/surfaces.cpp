#include "optimizer/analyze/surfaces.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "gltf/extensions.hpp"
#include "gltf/references.hpp"
#include "scene/image_roles.hpp"

namespace muster::optimizer {
namespace {

using gltf::Content;
using gltf::Kind;

/// What a surface depends on, besides the material's body.
struct Usage {
  Id material;       ///< in the document
  const Json* body;  ///< perhaps of an edited copy
  bool has_tangents;
  bool can_rewrite_uvs;
  Reason kept;
  Hash individual;  ///< of a kept material
};

struct Split {
  Surface surface;
  PerSet<TextureSet> texture_sets;
  PerSet<Hash> texture_set_keys{};
};

Wrap wrap_of(const Json& mode) {
  return mode.id() == kClampToEdge ? Wrap::clamp : mode.id() == kMirroredRepeat ? Wrap::mirror : Wrap::repeat;
}

UvMap to_uv_map(const Json& transform) {
  const double cosine = std::cos(transform["rotation"].number());
  const double sine = std::sin(transform["rotation"].number());
  return {dvec2(cosine, -sine) * transform["scale"].at(0).number(1),
          dvec2(sine, cosine) * transform["scale"].at(1).number(1),
          dvec2(transform["offset"].at(0).number(), transform["offset"].at(1).number())};
}

TextureRef read_map(const Input& input, size_t slot, const Json& info) {
  TextureRef map{slot, info["index"].id()};
  const Json& texture = input.document.textures[map.texture];
  const Ids images = gltf::images_of(texture);
  // An atlas has one format, and would lose a texture's fallbacks.
  if (images.size() == 1 && input.images[images.front()].plain) map.image = images.front();
  map.filter.is_stated = false;
  if (texture.has("sampler")) {
    const Json& sampler = input.document.samplers[texture["sampler"].id()];
    map.wrap = {wrap_of(sampler["wrapS"]), wrap_of(sampler["wrapT"])};
    map.filter = {sampler["magFilter"].id(map.filter.magnify), sampler["minFilter"].id(map.filter.minify),
                  sampler.has("minFilter")};
  }
  map.transform = gltf::extension(info, gltf::kTextureTransform);
  map.transform.take("texCoord");
  return map;
}

/// Removes the texture from a slot of the settings, leaving only what must match between materials.
void strip_map(Json& settings, const gltf::Slot& slot, bool must_be_present) {
  Json& owner = gltf::edit_owner(settings, slot);
  Json& info = owner.edit(slot.texture);
  info.take("index");
  info.take("texCoord");
  gltf::take_extension(info, gltf::kTextureTransform);
  for (const std::string_view key : {"scale", "strength"}) {
    if (info[key].number(1) == 1) info.take(key);
  }
  if (!must_be_present) owner.drop_if_empty(slot.texture);
}

/// An extension may point at the texture or its image, or says something of the image, such as its licence.
bool is_tied_down(const gltf::Document& document, Id texture) {
  const gltf::Foreign& foreign = document.foreign;
  return foreign.is_target(Kind::texture, texture) ||
         foreign.is_target(Kind::sampler, document.textures[texture]["sampler"].id()) ||
         std::ranges::any_of(gltf::images_of(document.textures[texture]), [&](Id image) {
           return foreign.is_target(Kind::image, image) || document.images[image].rest.has("extensions");
         });
}

/// Viewers disagree on how to read the map, so each must find it just as it was.
bool is_disputed(const Input& input, const TextureRef& map) {
  return (input.document.has_undeclared_transforms && !map.transform.is_null()) ||
         std::ranges::any_of(gltf::images_of(input.document.textures[map.texture]), [&](Id image) {
           return input.image_uses[image].is_mixed() ||
                  scene::is_mislabelled(input.images[image], input.image_uses[image]);
         });
}

void describe_texture_set(const Input& input, const Usage& usage, TextureSet& texture_set, UvMap& transform) {
  transform = to_uv_map(texture_set.maps.front().transform);
  for (const TextureRef& map : texture_set.maps) {
    texture_set.bakes_transform = texture_set.bakes_transform && to_uv_map(map.transform) == transform;
    if (map.image == kNone) {
      texture_set.obstacle = Reason::texture_format;
    } else {
      texture_set.resolution =
          glm::max(texture_set.resolution, ivec2(input.images[map.image].width, input.images[map.image].height));
    }
  }
  for (const TextureRef& map : texture_set.maps) {
    if (map.image == kNone) continue;
    const ivec2 size(input.images[map.image].width, input.images[map.image].height);
    if (map.filter.magnify == kNearest && texture_set.resolution % size != ivec2(0))
      texture_set.obstacle = Reason::texture_slots;
    if (kSlots[map.slot].content < Content::normal || usage.has_tangents) continue;
    texture_set.aspect = static_cast<double>(texture_set.resolution.x) / texture_set.resolution.y;
    // Viewers disagree on whether derived tangents turn with the transform.
    if (transform.u.y != 0 || transform.u.x <= 0 || transform.v.y <= 0) texture_set.bakes_transform = false;
  }
  if (!input.options.atlas) texture_set.obstacle = Reason::switched_off;
  if (!texture_set.bakes_transform) texture_set.obstacle = Reason::texture_transform;
  for (const TextureRef& map : texture_set.maps) {
    const bool is_tied = is_tied_down(input.document, map.texture);
    if (!is_tied && !is_disputed(input, map)) continue;
    texture_set.obstacle = is_tied ? Reason::unknown_extension : Reason::texture_format;
    texture_set.bakes_transform = false;
  }
  if (!texture_set.bakes_transform) transform = {};
}

Hash texture_set_key(const Input& input, size_t set, const TextureSet& texture_set, const Surface& surface) {
  Hash key = hash_of(set, texture_set.aspect);
  for (const TextureRef& map : texture_set.maps) {
    for (const Id image : gltf::images_of(input.document.textures[map.texture])) key = mix(key, image);
    key = hash_of(key, map.slot, map.wrap[0], map.wrap[1], map.filter.magnify, map.filter.minify,
                  texture_set.bakes_transform ? 0 : mix(map.transform.hash(), map.texture),
                  map.slot == kBaseColour ? 0 : hash_factor(surface.factors[map.slot]));
  }
  return key;
}

/// Returns false if the material reads textures in a way that cannot be moved to an atlas.
bool read_texture_sets(const Input& input, const Usage& usage, Split& split) {
  const Json& body = *usage.body;
  Surface& surface = split.surface;
  size_t listed = 0;
  bool movable = usage.can_rewrite_uvs;
  for (size_t slot = 0; slot < kSlots.size(); ++slot) {
    const Json& info = gltf::owner_of(body, kSlots[slot])[kSlots[slot].texture];
    if (!info.has("index")) continue;
    ++listed;
    const Id set = gltf::uv_set_of(info);
    surface.named_sets |= 1U << std::min<Id>(set, 31);
    surface.has_tangent_frame = surface.has_tangent_frame || kSlots[slot].content >= Content::normal;
    // The last set is left free for a palette.
    movable = movable && set + 1 < kUvSets;
    if (movable) split.texture_sets[set].maps.push_back(read_map(input, slot, info));
  }
  size_t referenced = 0;
  if (usage.material != kNone) {
    gltf::for_each_reference(input.document, Kind::material, usage.material, [&](Kind, Id texture) {
      ++referenced;
      extend(surface.fixed_images, gltf::images_of(input.document.textures[texture]));
    });
  }
  if (referenced > listed) surface.named_sets = UINT32_MAX;
  const bool is_anisotropic = !gltf::extension(body, "KHR_materials_anisotropy").is_null();
  surface.has_tangent_frame = surface.has_tangent_frame || is_anisotropic || referenced > listed;
  if (is_anisotropic && !usage.has_tangents) surface.named_sets |= 1;
  return movable && referenced == listed && !(is_anisotropic && !usage.has_tangents);
}

Split split_material(const Input& input, const Usage& usage) {
  const Json& body = *usage.body;
  Split split;
  Surface& surface = split.surface;
  Json& settings = surface.settings = body;
  surface.alpha_mode = gltf::alpha_mode_of(body);
  surface.kept = usage.kept;
  surface.two_sided = settings.take("doubleSided").boolean();
  const double cutoff = settings.take("alphaCutoff").number(0.5);
  if (surface.alpha_mode == AlphaMode::mask) surface.cutoff = static_cast<float>(std::clamp(cutoff, 0.0, 2.0));
  settings.take("alphaMode");
  settings.take("extras");
  surface.has_volume = gltf::extension(body, "KHR_materials_volume")["thicknessFactor"].number() > 0;
  for (size_t slot = 0; slot < kSlots.size(); ++slot) {
    surface.factors[slot] = gltf::read_factors(body, kSlots[slot]);
    gltf::write_factors(settings, kSlots[slot], gltf::read_factors({}, kSlots[slot]));
  }
  vec4& base = surface.factors[kBaseColour];
  if (surface.alpha_mode == AlphaMode::opaque) base.a = 1;

  const bool is_movable =
      read_texture_sets(input, usage, split) && surface.alpha_mode != AlphaMode::blend && usage.kept == Reason::none;
  if (is_movable) surface.fixed_images.clear();
  for (size_t set = 0; set < kUvSets; ++set) {
    TextureSet& texture_set = split.texture_sets[set];
    if (!is_movable) texture_set.maps.clear();
    if (texture_set.maps.empty()) continue;
    describe_texture_set(input, usage, texture_set, surface.transforms[set]);
    split.texture_set_keys[set] = texture_set_key(input, set, texture_set, surface);
    if (texture_set.aspect > 0) surface.features = hash_of(surface.features, set, texture_set.aspect);
    for (const TextureRef& map : texture_set.maps) {
      const Content content = kSlots[map.slot].content;
      strip_map(settings, kSlots[map.slot],
                content == Content::direction || (content == Content::normal && !usage.has_tangents));
    }
  }
  settings.drop_if_empty(gltf::kPbr);
  settings.drop_if_empty("extensions");

  // Vertex colours multiply the diffuse colour of a specular-glossiness material, not its fallback base colour.
  surface.folds_base = input.options.fold && usage.kept == Reason::none && largest(base) <= 1 && surface.cutoff > 0 &&
                       gltf::extension(body, "KHR_materials_pbrSpecularGlossiness").is_null();
  const Hash base_key = hash_of(hash_factor(base), surface.cutoff);
  Hash factors_key = 0;
  for (size_t slot = kBaseColour + 1; slot < kSlots.size(); ++slot)
    factors_key = mix(factors_key, hash_factor(surface.factors[slot]));
  surface.features = hash_of(surface.features, settings.hash(), usage.individual, surface.folds_base ? 0 : base_key,
                             is_movable && input.options.fold ? 0 : factors_key);
  surface.front = hash_of(surface.features, surface.alpha_mode, base_key, factors_key);
  for (size_t set = 0; set < kUvSets; ++set) {
    const UvMap& map = surface.transforms[set];
    surface.front = hash_of(surface.front, split.texture_set_keys[set], map.u.x, map.u.y, map.v.x, map.v.y,
                            map.offset.x, map.offset.y);
  }
  return split;
}

/// Materials that are kept by name are one if their names are, and their bodies. Others are known by their number.
Hash individual_key(const gltf::Document& document, Id material, Reason kept) {
  if (kept == Reason::none) return 0;
  const bool is_by_name = kept == Reason::kept_material || kept == Reason::engine_name;
  return is_by_name ? hash_of(document.materials[material].name, document.material_body(material)["extras"].hash())
                    : hash_of(material);
}

}  // namespace

Surfaces analyze_surfaces(const Input& input, const Hierarchy& hierarchy, const Materials& materials) {
  Surfaces surfaces{.of_part = std::vector<SurfaceId>(input.part_count())};
  const std::string last_set = gltf::uv_attribute(kUvSets - 1);
  std::vector<Usage> usages;
  Numbering numbering;
  for (const Id id : hierarchy.open_parts()) {
    const Id material = input.primitive(id).material;
    const gltf::Attributes& attributes = input.primitive(id).attributes;
    const Reason kept = materials.why_kept(id);
    const Usage usage{material,
                      &materials.body_of(id),
                      gltf::find_attribute(attributes, "TANGENT") != kNone,
                      input.topology(id).corners == 3 && gltf::find_attribute(attributes, last_set) == kNone,
                      kept,
                      individual_key(input.document, material, kept)};
    const auto [surface, is_new] = numbering.add(
        hash_of(reinterpret_cast<uintptr_t>(usage.body), usage.has_tangents, usage.can_rewrite_uvs, usage.individual));
    if (is_new) usages.push_back(usage);
    surfaces.of_part[id] = SurfaceId(surface);
  }

  std::vector<Split> splits(usages.size());
  parallel_for(usages.size(), 32, [&](size_t i) {
    splits[i] = within("materials", usages[i].material, [&] { return split_material(input, usages[i]); });
  });
  Numbering texture_sets;
  surfaces.all.reserve(splits.size());
  for (Split& split : splits) {
    for (size_t set = 0; set < kUvSets; ++set) {
      if (split.texture_sets[set].maps.empty()) continue;
      const auto [texture_set, is_new] = texture_sets.add(split.texture_set_keys[set]);
      if (is_new) surfaces.texture_sets.push_back(std::move(split.texture_sets[set]));
      split.surface.texture_sets[set] = TextureSetId(texture_set);
    }
    surfaces.reads_first_set = surfaces.reads_first_set || (split.surface.named_sets & 1U) != 0;
    surfaces.all.push_back(std::move(split.surface));
  }
  return surfaces;
}

}  // namespace muster::optimizer
