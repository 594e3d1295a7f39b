#include "optimizer/emit/materials.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "gltf/extensions.hpp"

namespace muster::optimizer {
namespace {

Json& point_slot_at(Json& body, size_t slot, Id texture, size_t set) {
  Json& info = gltf::edit_owner(body, kSlots[slot]).edit(kSlots[slot].texture);
  info.edit("index") = texture;
  if (set > 0) info.edit("texCoord") = set;
  return info;
}

bool has_texture(const PlannedParts& planned, const Page& page, size_t slot) {
  return std::ranges::any_of(page.rects, [&](const PageRect& rect) {
    return rect.texture_set &&
           std::ranges::count(planned.texture_set(rect.texture_set).maps, slot, &TextureRef::slot) > 0;
  });
}

}  // namespace

MaterialMaker::MaterialMaker(gltf::Document& document, const Plan& plan, const Atlas& atlas)
    : document_(document), planned_(plan.parts), pages_(plan.atlas.pages) {
  for (const PageId id : atlas.pages.indices()) {
    const PaintedPage& painted = atlas.pages[id];
    const Page& page = pages_.all[id];
    const auto first_image = static_cast<Id>(document_.images.size());
    for (const PageImage& image : painted.images) document_.images.push_back({.bytes = image.bytes, .is_atlas = true});
    PerSlot<Id>& textures = page_textures_.emplace_back();
    for (size_t slot = 0; slot < kSlots.size(); ++slot) {
      textures[slot] = painted.image_of[slot];
      if (textures[slot] == kNone) continue;
      // Flat patches read exactly, at any distance, without filtering or mip levels.
      const Filter filter = has_texture(planned_, page, slot) ? page.slots[slot].filter : Filter{kNearest, kNearest};
      textures[slot] = texture_for(first_image + painted.image_of[slot], filter);
    }
  }
}

Id MaterialMaker::texture_for(Id image, const Filter& filter) {
  Json sampler = Json::object(
      {{"magFilter", filter.magnify}, {"minFilter", filter.minify}, {"wrapS", kClampToEdge}, {"wrapT", kClampToEdge}});
  if (!filter.is_stated) sampler.take("minFilter");
  Json texture = Json::object({{"sampler", append(document_.samplers, sampler)}});
  gltf::set_image(document_, texture, image);
  return append(document_.textures, std::move(texture));
}

Json MaterialMaker::body_for(Id part) const {
  const Surface& surface = planned_.surface(part);
  Json body = surface.settings;
  PerSlot<vec4> factors = surface.factors;
  for (size_t set = 0; set < kUvSets; ++set) {
    if (const PageId page = pages_.entries[part].page[set]) {
      for (size_t slot = 0; slot < kSlots.size(); ++slot) {
        if (pages_.all[page].slots[slot].set == set) factors[slot] = pages_.all[page].factors[slot];
        if (page_textures_[page][slot] != kNone) point_slot_at(body, slot, page_textures_[page][slot], set);
      }
    } else if (surface.texture_sets[set]) {
      const TextureSet& texture_set = planned_.texture_set(surface.texture_sets[set]);
      for (const TextureRef& map : texture_set.maps) {
        Json& info = point_slot_at(body, map.slot, map.texture, set);
        if (!texture_set.bakes_transform && !map.transform.is_null())
          gltf::edit_extension(info, gltf::kTextureTransform) = map.transform;
      }
    }
  }
  for (size_t slot = kBaseColour + 1; slot < kSlots.size(); ++slot)
    gltf::write_factors(body, kSlots[slot], factors[slot]);
  if (surface.alpha_mode != AlphaMode::opaque)
    body.edit("alphaMode") = surface.alpha_mode == AlphaMode::mask ? "MASK" : "BLEND";
  if (planned_[part].is_two_sided) body.edit("doubleSided") = true;
  return body;
}

BatchMaterial MaterialMaker::add(const Batch& batch) {
  BatchMaterial result = add_shared(batch);
  if (batch.stack == kNone) return result;
  // three.js draws in the order in which it makes materials. It makes one that is nobody else's when its primitive's
  // turn comes, provided that the primitive has vertex colours or no tangents.
  result.material =
      append(document_.materials, result.material == kNone ? gltf::Material::from({})
                                                           : gltf::Material(document_.materials[result.material]));
  if (document_.stream(planned_.input.primitive(batch.parts.front()), "TANGENT"))
    result.tints.resize(batch.parts.size(), vec4(1));
  return result;
}

BatchMaterial MaterialMaker::add_shared(const Batch& batch) {
  const Id first = batch.parts.front();
  const auto all_same = [&](const auto& value_of) {
    return std::ranges::all_of(batch.parts, [&](Id part) { return value_of(part) == value_of(first); });
  };
  const auto extras_of = [&](Id part) -> const Json& {
    return document_.material_body(planned_[part].material)["extras"];
  };
  const bool has_own_pages = batch.shape == kNone && pages_.entries[first].is_atlased();
  if (!has_own_pages && all_same([&](Id part) { return planned_.look(part); })) return {planned_[first].material};

  // Scaling a part's alpha by the ratio of two cutoffs moves its cutoff exactly, filtered texels included.
  float cutoff = planned_.surface(first).cutoff;
  for (const Id part : batch.parts) cutoff = std::min(cutoff, planned_.surface(part).cutoff);
  BatchMaterial result{.keeps_uvs = false};
  for (const Id part : batch.parts) {
    result.tints.push_back(pages_.base_colour(planned_, part));
    if (planned_.surface(part).cutoff != cutoff) result.tints.back().a *= cutoff / planned_.surface(part).cutoff;
  }
  const bool is_uniform = std::ranges::count(result.tints, result.tints.front()) == std::ssize(result.tints);

  Json body = body_for(first);
  gltf::write_factors(body, kSlots[kBaseColour], is_uniform ? result.tints.front() : vec4(1));
  if (is_uniform) result.tints.clear();
  if (planned_.surface(first).alpha_mode == AlphaMode::mask && cutoff != 0.5F)
    body.edit("alphaCutoff") = static_cast<double>(cutoff);
  if (!extras_of(first).is_null() && all_same(extras_of)) body.edit("extras") = extras_of(first);
  const auto [number, is_new] = bodies_.add(body.hash());
  if (is_new)
    materials_.push_back(
        append(document_.materials, gltf::Material::from(std::move(body), text("muster_material_{}", number))));
  result.material = materials_[number];
  return result;
}

}  // namespace muster::optimizer
