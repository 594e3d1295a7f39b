#include "scene/draw_order.hpp"

#include "gltf/extensions.hpp"
#include "gltf/slots.hpp"

namespace muster::scene {
namespace {

/// When three.js makes a material.
struct Moment {
  Id image = 0;  ///< how many images have loaded
  /// It copies a material for a primitive with vertex colours, or without tangents or normals, once the whole mesh has
  /// loaded.
  bool is_copy = false;
  Id draw = 0;

  auto operator<=>(const Moment&) const = default;
};

/// By material: how many images have loaded once all of its own have. They are taken to load in the order of request.
Ids find_waits(const gltf::Document& document, const Survey& survey, DrawOrder& order) {
  Ids waits(document.materials.size());
  order.requesters.resize(document.images.empty() ? 0 : waits.size());
  Numbering images;
  Ids firsts;
  std::vector<bool> is_seen(waits.size());
  for (Id draw = 0; !document.images.empty() && draw < survey.draws.size(); ++draw) {
    const Id material = primitive_of(document, survey.draws[draw]).material;
    if (material == kNone || is_seen[material]) continue;
    is_seen[material] = true;
    gltf::for_each_texture(document.material_body(material), [&](size_t, const Json& info) {
      const Ids offered = gltf::images_of(document.textures[info["index"].id()]);
      if (offered.empty()) return;
      const auto [number, is_new] = images.add(offered.front());
      if (is_new) firsts.push_back(draw);
      waits[material] = std::max(waits[material], number + 1);
      order.requesters[material].push_back(firsts[number]);
    });
  }
  return waits;
}

/// Fills `leaders` and `loaders`, and gives the moment of each draw's material.
std::vector<Moment> find_moments(const gltf::Document& document, const Survey& survey, DrawOrder& order) {
  const Ids waits = find_waits(document, survey, order);
  const auto wait_of = [&](Id draw) {
    const Id material = primitive_of(document, survey.draws[draw]).material;
    return material == kNone ? 0 : waits[material];
  };
  const size_t count = survey.draws.size();
  order.loaders.assign(count, kNone);
  for (Id first = 0, end = 0; first < count; first = end) {
    Id loader = first;
    for (; end < count && survey.draws[end].node == survey.draws[first].node; ++end)
      loader = wait_of(end) > wait_of(loader) ? end : loader;
    if (wait_of(loader) > 0) std::fill(order.loaders.begin() + first, order.loaders.begin() + end, loader);
  }

  Numbering variants(count);
  std::vector<Moment> earliest;
  Ids variant_of(count);
  for (Id draw = 0; draw < count; ++draw) {
    const gltf::Primitive& primitive = primitive_of(document, survey.draws[draw]);
    const auto has = [&](std::string_view name) { return gltf::find_attribute(primitive.attributes, name) != kNone; };
    const std::array needs = {!has("TANGENT"), has("COLOR_0"), !has("NORMAL")};
    const bool is_copy = needs[0] || needs[1] || needs[2];
    const Moment moment{wait_of(is_copy && order.loaders[draw] != kNone ? order.loaders[draw] : draw), is_copy, draw};
    const auto [variant, is_new] = variants.add(hash_of(primitive.material, needs[0], needs[1], needs[2]));
    if (is_new) earliest.push_back(moment);
    earliest[variant] = std::min(earliest[variant], moment);
    variant_of[draw] = variant;
  }
  std::vector<Moment> moments(count);
  order.leaders.resize(count);
  for (Id draw = 0; draw < count; ++draw) {
    moments[draw] = earliest[variant_of[draw]];
    order.leaders[draw] = moments[draw].draw;
  }
  return moments;
}

}  // namespace

Pass pass_of(const Json& material) {
  if (gltf::extension(material, "KHR_materials_transmission")["transmissionFactor"].number() > 0)
    return Pass::transmissive;
  return gltf::alpha_mode_of(material) == gltf::AlphaMode::blend ? Pass::blended : Pass::opaque;
}

DrawOrder draw_order(const gltf::Document& document, const Survey& survey, bool by_material) {
  DrawOrder order;
  const size_t count = survey.draws.size();
  std::vector<Moment> moments = by_material ? find_moments(document, survey, order) : std::vector<Moment>(count);
  std::vector<std::tuple<Pass, Moment, Id>> keys(count);
  for (Id draw = 0; draw < count; ++draw) {
    const Pass pass = pass_of(document.material_body(primitive_of(document, survey.draws[draw]).material));
    // The later passes are sorted by depth, and then follow the tree.
    keys[draw] = {pass, pass == Pass::opaque ? moments[draw] : Moment(), draw};
  }
  if (!std::ranges::is_sorted(keys)) std::ranges::sort(keys);
  order.ranks.resize(count);
  for (Id rank = 0; rank < count; ++rank) order.ranks[std::get<Id>(keys[rank])] = rank;
  return order;
}

}  // namespace muster::scene
