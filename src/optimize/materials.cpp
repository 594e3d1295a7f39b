#include "optimize/materials.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "gltf/extensions.hpp"

namespace muster::optimizer {
namespace {

constexpr int kClampToEdge = 33071;

Json& point_slot_at(Json& body, size_t slot, Id texture, size_t set) {
  Json& info = gltf::edit_owner(body, kSlots[slot]).edit(kSlots[slot].texture);
  info.edit("index") = texture;
  if (set > 0) info.edit("texCoord") = set;
  return info;
}

bool has_texture(const Job& job, const Page& page, size_t slot) {
  return std::ranges::any_of(page.cells, [&](const Cell& cell) {
    return cell.layer != kNone && std::ranges::count(job.layers[cell.layer].maps, slot, &Map::slot) > 0;
  });
}

}  // namespace

MaterialMaker::MaterialMaker(Job& job, const MergePlan& plan) : job_(job), plan_(plan) {
  for (size_t i = 0; i < plan.painted.size(); ++i) {
    const PaintedPage& painted = plan.painted[i];
    const Page& page = plan.paging.pages[i];
    const auto first_image = static_cast<Id>(job.document.images.size());
    for (const PageImage& image : painted.images)
      job.document.images.push_back({.bytes = image.bytes, .is_atlas = true});
    PerSlot<Id>& textures = page_textures_.emplace_back();
    for (size_t slot = 0; slot < kSlots.size(); ++slot) {
      textures[slot] = painted.image_of[slot];
      if (textures[slot] == kNone) continue;
      // Flat patches read exactly, at any distance, without filtering or mip levels.
      const Filter filter =
          has_texture(job, page, slot) ? page.profile[slot].filter : Filter{Filter::kNearest, Filter::kNearest};
      textures[slot] = texture_for(first_image + painted.image_of[slot], filter);
    }
  }
}

Id MaterialMaker::texture_for(Id image, const Filter& filter) {
  gltf::Document& document = job_.document;
  Json sampler = Json::object(
      {{"magFilter", filter.magnify}, {"minFilter", filter.minify}, {"wrapS", kClampToEdge}, {"wrapT", kClampToEdge}});
  if (!filter.is_stated) sampler.take("minFilter");
  Json texture = Json::object({{"sampler", append(document.samplers, sampler)}});
  const bool is_webp = image::codec_of(document.images[image].bytes.span()) == image::Codec::webp;
  (is_webp ? gltf::edit_extension(texture, gltf::kWebp) : texture).edit("source") = image;
  if (is_webp) document.require_extension(gltf::kWebp);
  return append(document.textures, std::move(texture));
}

Json MaterialMaker::body_for(Id part) const {
  const Surface& surface = job_.surface(part);
  Json body = surface.residue;
  PerSlot<vec4> factors = surface.factors;
  for (size_t set = 0; set < kUvSets; ++set) {
    if (const Id page = plan_.paging.seats[part].page[set]; page != kNone) {
      for (size_t slot = 0; slot < kSlots.size(); ++slot) {
        if (plan_.paging.pages[page].profile[slot].set == set) factors[slot] = plan_.paging.pages[page].factors[slot];
        if (page_textures_[page][slot] != kNone) point_slot_at(body, slot, page_textures_[page][slot], set);
      }
    } else if (surface.layers[set] != kNone) {
      const Layer& layer = job_.layers[surface.layers[set]];
      for (const Map& map : layer.maps) {
        Json& info = point_slot_at(body, map.slot, map.texture, set);
        if (!layer.bakes_transform && !map.transform.is_null())
          gltf::edit_extension(info, gltf::kTextureTransform) = map.transform;
      }
    }
  }
  for (size_t slot = kBaseColour + 1; slot < kSlots.size(); ++slot)
    gltf::write_factors(body, kSlots[slot], factors[slot]);
  if (surface.alpha_mode != AlphaMode::opaque)
    body.edit("alphaMode") = surface.alpha_mode == AlphaMode::mask ? "MASK" : "BLEND";
  if (surface.two_sided) body.edit("doubleSided") = true;
  return body;
}

Finish MaterialMaker::finish(const Batch& batch) {
  Finish finish = shared_finish(batch);
  if (batch.stack == kNone) return finish;
  // three.js draws in the order in which it makes materials. It makes one that is nobody else's when its primitive's
  // turn comes, provided that the primitive has vertex colours or no tangents.
  gltf::Document& document = job_.document;
  finish.material =
      append(document.materials,
             finish.material == kNone ? gltf::Material::from({}) : gltf::Material(document.materials[finish.material]));
  if (document.stream(job_.primitive(batch.parts.front()), "TANGENT")) finish.tints.resize(batch.parts.size(), vec4(1));
  return finish;
}

Finish MaterialMaker::shared_finish(const Batch& batch) {
  gltf::Document& document = job_.document;
  const Id first = batch.parts.front();
  const auto all_same = [&](const auto& value_of) {
    return std::ranges::all_of(batch.parts, [&](Id part) { return value_of(part) == value_of(first); });
  };
  const auto extras_of = [&](Id part) -> const Json& {
    return document.material_body(job_.parts[part].material)["extras"];
  };
  const bool has_own_pages = batch.shape == kNone && plan_.paging.seats[first].page != kNonePerSet;
  if (!has_own_pages && all_same([&](Id part) { return job_.surface(part).identity(); }))
    return {job_.parts[first].material};

  // Scaling a part's alpha by the ratio of two cutoffs moves its cutoff exactly, filtered texels included.
  float cutoff = job_.surface(first).cutoff;
  for (const Id part : batch.parts) cutoff = std::min(cutoff, job_.surface(part).cutoff);
  Finish finish{.keeps_uvs = false};
  for (const Id part : batch.parts) {
    finish.tints.push_back(plan_.base_colour(job_, part));
    if (job_.surface(part).cutoff != cutoff) finish.tints.back().a *= cutoff / job_.surface(part).cutoff;
  }
  const bool is_uniform = std::ranges::count(finish.tints, finish.tints.front()) == std::ssize(finish.tints);

  Json body = body_for(first);
  gltf::write_factors(body, kSlots[kBaseColour], is_uniform ? finish.tints.front() : vec4(1));
  if (is_uniform) finish.tints.clear();
  if (job_.surface(first).alpha_mode == AlphaMode::mask && cutoff != 0.5F)
    body.edit("alphaCutoff") = static_cast<double>(cutoff);
  if (!extras_of(first).is_null() && all_same(extras_of)) body.edit("extras") = extras_of(first);
  const auto [number, is_new] = bodies_.add(body.hash());
  if (is_new)
    materials_.push_back(
        append(document.materials, gltf::Material::from(std::move(body), text("muster_material_{}", number))));
  finish.material = materials_[number];
  return finish;
}

}  // namespace muster::optimizer
