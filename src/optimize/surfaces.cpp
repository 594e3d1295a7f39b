#include "optimize/surfaces.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "gltf/extensions.hpp"
#include "gltf/references.hpp"

namespace muster::optimizer {
namespace {

using gltf::Content;
using gltf::Kind;

/// What a surface depends on, besides the material's body.
struct Usage {
  Id material;
  bool has_tangents;
  bool can_rewrite_uvs;
  Reason kept;
  Hash individual;  ///< of a kept material
};

struct Analysis {
  Surface surface;
  PerSet<Layer> layers;
  PerSet<Hash> layer_keys{};
};

Wrap wrap_of(const Json& mode) {
  return mode.id() == 33071 ? Wrap::clamp : mode.id() == 33648 ? Wrap::mirror : Wrap::repeat;
}

UvMap to_uv_map(const Json& transform) {
  const double cosine = std::cos(transform["rotation"].number());
  const double sine = std::sin(transform["rotation"].number());
  return {dvec2(cosine, -sine) * transform["scale"].at(0).number(1),
          dvec2(sine, cosine) * transform["scale"].at(1).number(1),
          dvec2(transform["offset"].at(0).number(), transform["offset"].at(1).number())};
}

Map read_map(const Job& job, size_t slot, const Json& info) {
  Map map{slot, info["index"].id()};
  const Json& texture = job.document.textures[map.texture];
  const Ids images = gltf::images_of(texture);
  // An atlas has one format, and would lose a texture's fallbacks.
  if (images.size() == 1 && job.images[images.front()].plain) map.image = images.front();
  map.filter.is_stated = false;
  if (texture.has("sampler")) {
    const Json& sampler = job.document.samplers[texture["sampler"].id()];
    map.wrap = {wrap_of(sampler["wrapS"]), wrap_of(sampler["wrapT"])};
    map.filter = {sampler["magFilter"].id(map.filter.magnify), sampler["minFilter"].id(map.filter.minify),
                  sampler.has("minFilter")};
  }
  map.transform = gltf::extension(info, gltf::kTextureTransform);
  map.transform.take("texCoord");
  return map;
}

/// Removes the texture from a slot of the residue, leaving only what must match between materials.
void strip_map(Json& residue, const gltf::Slot& slot, bool must_be_present) {
  Json& owner = gltf::edit_owner(residue, slot);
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
bool is_disputed(const Job& job, const Map& map) {
  return (job.document.has_undeclared_transforms && !map.transform.is_null()) ||
         std::ranges::any_of(gltf::images_of(job.document.textures[map.texture]),
                             [&](Id image) { return job.image_uses[image].is_mixed(); });
}

void describe_layer(const Job& job, const Usage& usage, Layer& layer, UvMap& transform) {
  transform = to_uv_map(layer.maps.front().transform);
  for (const Map& map : layer.maps) {
    layer.bakes_transform = layer.bakes_transform && to_uv_map(map.transform) == transform;
    if (map.image == kNone) {
      layer.obstacle = Reason::texture_format;
    } else {
      layer.resolution = glm::max(layer.resolution, ivec2(job.images[map.image].width, job.images[map.image].height));
    }
  }
  for (const Map& map : layer.maps) {
    if (map.image == kNone) continue;
    const ivec2 size(job.images[map.image].width, job.images[map.image].height);
    if (map.filter.magnify == Filter::kNearest && layer.resolution % size != ivec2(0))
      layer.obstacle = Reason::texture_slots;
    if (kSlots[map.slot].content < Content::normal || usage.has_tangents) continue;
    layer.aspect = static_cast<double>(layer.resolution.x) / layer.resolution.y;
    // Viewers disagree on whether derived tangents turn with the transform.
    if (transform.u.y != 0 || transform.u.x <= 0 || transform.v.y <= 0) layer.bakes_transform = false;
  }
  if (!job.options.atlas) layer.obstacle = Reason::switched_off;
  if (!layer.bakes_transform) layer.obstacle = Reason::texture_transform;
  for (const Map& map : layer.maps) {
    const bool is_tied = is_tied_down(job.document, map.texture);
    if (!is_tied && !is_disputed(job, map)) continue;
    layer.obstacle = is_tied ? Reason::unknown_extension : Reason::texture_format;
    layer.bakes_transform = false;
  }
  if (!layer.bakes_transform) transform = {};
}

Hash layer_key(const Job& job, size_t set, const Layer& layer, const Surface& surface) {
  Hash key = hash_of(set, layer.aspect);
  for (const Map& map : layer.maps) {
    for (const Id image : gltf::images_of(job.document.textures[map.texture])) key = mix(key, image);
    key = hash_of(key, map.slot, map.wrap[0], map.wrap[1], map.filter.magnify, map.filter.minify,
                  layer.bakes_transform ? 0 : mix(map.transform.hash(), map.texture),
                  map.slot == kBaseColour ? 0 : hash_factor(surface.factors[map.slot]));
  }
  return key;
}

/// Returns false if the material reads textures in a way that cannot be moved to an atlas.
bool read_layers(const Job& job, const Usage& usage, Analysis& analysis) {
  const Json& body = job.document.material_body(usage.material);
  Surface& surface = analysis.surface;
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
    if (movable) analysis.layers[set].maps.push_back(read_map(job, slot, info));
  }
  size_t referenced = 0;
  if (usage.material != kNone) {
    gltf::for_each_reference(job.document, Kind::material, usage.material, [&](Kind, Id texture) {
      ++referenced;
      extend(surface.fixed_images, gltf::images_of(job.document.textures[texture]));
    });
  }
  if (referenced > listed) surface.named_sets = UINT32_MAX;
  const bool is_anisotropic = !gltf::extension(body, "KHR_materials_anisotropy").is_null();
  surface.has_tangent_frame = surface.has_tangent_frame || is_anisotropic || referenced > listed;
  if (is_anisotropic && !usage.has_tangents) surface.named_sets |= 1;
  return movable && referenced == listed && !(is_anisotropic && !usage.has_tangents);
}

Analysis analyse(const Job& job, const Usage& usage) {
  const Json& body = job.document.material_body(usage.material);
  Analysis analysis;
  Surface& surface = analysis.surface;
  Json& residue = surface.residue = body;
  surface.alpha_mode = gltf::alpha_mode_of(body);
  surface.kept = usage.kept;
  surface.two_sided = residue.take("doubleSided").boolean();
  const double cutoff = residue.take("alphaCutoff").number(0.5);
  if (surface.alpha_mode == AlphaMode::mask) surface.cutoff = static_cast<float>(std::clamp(cutoff, 0.0, 2.0));
  residue.take("alphaMode");
  residue.take("extras");
  surface.has_volume = gltf::extension(body, "KHR_materials_volume")["thicknessFactor"].number() > 0;
  for (size_t slot = 0; slot < kSlots.size(); ++slot) {
    surface.factors[slot] = gltf::read_factors(body, kSlots[slot]);
    gltf::write_factors(residue, kSlots[slot], gltf::read_factors({}, kSlots[slot]));
  }
  vec4& base = surface.factors[kBaseColour];
  if (surface.alpha_mode == AlphaMode::opaque) base.a = 1;

  const bool is_movable =
      read_layers(job, usage, analysis) && surface.alpha_mode != AlphaMode::blend && usage.kept == Reason::none;
  if (is_movable) surface.fixed_images.clear();
  for (size_t set = 0; set < kUvSets; ++set) {
    Layer& layer = analysis.layers[set];
    if (!is_movable) layer.maps.clear();
    if (layer.maps.empty()) continue;
    describe_layer(job, usage, layer, surface.transforms[set]);
    analysis.layer_keys[set] = layer_key(job, set, layer, surface);
    if (layer.aspect > 0) surface.features = hash_of(surface.features, set, layer.aspect);
    for (const Map& map : layer.maps) {
      const Content content = kSlots[map.slot].content;
      strip_map(residue, kSlots[map.slot],
                content == Content::direction || (content == Content::normal && !usage.has_tangents));
    }
  }
  residue.drop_if_empty(gltf::kPbr);
  residue.drop_if_empty("extensions");

  // Vertex colours multiply the diffuse colour of a specular-glossiness material, not its fallback base colour.
  surface.folds_base = job.options.fold && usage.kept == Reason::none && largest(base) <= 1 && surface.cutoff > 0 &&
                       gltf::extension(body, "KHR_materials_pbrSpecularGlossiness").is_null();
  const Hash base_key = hash_of(hash_factor(base), surface.cutoff);
  Hash factors_key = 0;
  for (size_t slot = kBaseColour + 1; slot < kSlots.size(); ++slot)
    factors_key = mix(factors_key, hash_factor(surface.factors[slot]));
  surface.features = hash_of(surface.features, residue.hash(), usage.individual, surface.folds_base ? 0 : base_key,
                             is_movable && job.options.fold ? 0 : factors_key);
  surface.front = hash_of(surface.features, surface.alpha_mode, base_key, factors_key);
  for (size_t set = 0; set < kUvSets; ++set) {
    const UvMap& map = surface.transforms[set];
    surface.front = hash_of(surface.front, analysis.layer_keys[set], map.u.x, map.u.y, map.v.x, map.v.y, map.offset.x,
                            map.offset.y);
  }
  return analysis;
}

/// Materials that are kept by name are one if their names are, and their bodies. Others are known by their number.
Hash individual_key(const gltf::Document& document, Id material, Reason kept) {
  if (kept == Reason::none) return 0;
  const bool is_by_name = kept == Reason::kept_material || kept == Reason::engine_name;
  return is_by_name ? hash_of(document.materials[material].name, document.material_body(material)["extras"].hash())
                    : hash_of(material);
}

Hash address_of(const Json& body) { return reinterpret_cast<uintptr_t>(&body); }

}  // namespace

void find_surfaces(Job& job) {
  const std::string last_set = uv_attribute(kUvSets - 1);
  std::vector<Usage> usages;
  Numbering numbering;
  for (const Id id : job.open_parts()) {
    Part& part = job.parts[id];
    const gltf::Attributes& attributes = job.primitive(id).attributes;
    const Reason kept = part.material == kNone ? Reason::none : job.kept_materials[part.material];
    const Usage usage{part.material, gltf::find_attribute(attributes, "TANGENT") != kNone,
                      job.topology(id).corners == 3 && gltf::find_attribute(attributes, last_set) == kNone, kept,
                      individual_key(job.document, part.material, kept)};
    const auto [surface, is_new] = numbering.add(hash_of(address_of(job.document.material_body(part.material)),
                                                         usage.has_tangents, usage.can_rewrite_uvs, usage.individual));
    if (is_new) usages.push_back(usage);
    part.surface = surface;
  }

  std::vector<Analysis> analyses(usages.size());
  parallel_for(usages.size(), 32, [&](size_t i) {
    analyses[i] = within("materials", usages[i].material, [&] { return analyse(job, usages[i]); });
  });
  Numbering layers;
  job.surfaces.reserve(analyses.size());
  for (Analysis& analysis : analyses) {
    for (size_t set = 0; set < kUvSets; ++set) {
      if (analysis.layers[set].maps.empty()) continue;
      const auto [layer, is_new] = layers.add(analysis.layer_keys[set]);
      if (is_new) job.layers.push_back(std::move(analysis.layers[set]));
      analysis.surface.layers[set] = layer;
    }
    job.reads_first_set = job.reads_first_set || (analysis.surface.named_sets & 1U) != 0;
    job.surfaces.push_back(std::move(analysis.surface));
  }
}

Id MaterialVariants::of(Id material) {
  const gltf::Material source = document_.materials[material];
  const auto [copy, is_new] = sources_.add(hash_of(address_of(*source.body), source.name));
  if (!is_new) return copies_[copy];
  const auto [body, is_new_body] = source_bodies_.add(address_of(*source.body));
  if (is_new_body) {
    Json edited = *source.body;
    edit_(edited);
    bodies_.push_back(gltf::Material::from(std::move(edited)));
  }
  copies_.push_back(append(document_.materials, gltf::Material{source.name, bodies_[body].body}));
  return copies_.back();
}

}  // namespace muster::optimizer
