#include "verifier/order.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "scene/draw_order.hpp"
#include "scene/tint.hpp"

namespace muster::verifier {
namespace {

using gltf::AlphaMode;
using scene::Face;

// Of a heap, the faces that are drawn last are the ones that can show.
constexpr size_t kMostFaces = 64;

std::vector<Ids> rank_primitives(const gltf::Document& document, const scene::Survey& survey, bool is_tile) {
  const Ids ranks = scene::draw_order(document, survey, !is_tile).ranks;
  std::vector<Ids> by_node(document.nodes.size());
  for (size_t draw = 0; draw < ranks.size(); ++draw) by_node[survey.draws[draw].node].push_back(ranks[draw]);
  return by_node;
}

/// Where a face is in a stack, on one side.
struct Level {
  double height;
  std::tuple<Id, Id, Id> turn;  ///< of its draw, instance and triangle
};

/// A face of BEFORE that covers the point of a stack, and its partner.
struct Cover {
  Face face;
  Id piece;
  const Piece* source;
  SurfacePoint point;
  double facing;
  std::array<Level, 2> levels;
};

bool hides_what_is_under(const Shader& shader, const SurfacePoint& point) {
  if (shader.alpha_mode == AlphaMode::opaque) return true;
  // Near the cutoff, filtering decides.
  const float least = shader.alpha_mode == AlphaMode::mask ? std::min(shader.cutoff + 0.1F, 1.0F) : 0.98F;
  return shade(shader, scene::base_colour_slot(shader), point).a >= least;
}

bool look_alike(const Cover& a, const Cover& b) {
  Drift unused;
  return compare_samples(*a.source->source->shader, a.point, *b.source->source->shader, b.point, unused).empty();
}

/// How near two faces must be to have one depth, and how far apart to be surely in the order of their heights.
struct Margins {
  double tie;
  double apart;
};

bool is_surely_over(const Level& a, const Level& b, double side, const Margins& margins) {
  const double rise = side * (a.height - b.height);
  return std::abs(rise) <= margins.tie ? a.turn > b.turn : rise > margins.apart;
}

/// Seen from one side: the cover that showed, and one of another look that is now over all that look like it.
std::optional<std::pair<Id, Id>> find_overturn(std::vector<Cover> covers, double side,
                                               const std::array<Margins, 2>& margins,
                                               const std::function<bool(const Face&, const Face&)>& is_meant) {
  std::erase_if(
      covers, [&](const Cover& cover) { return cover.facing * side < 0 && !cover.source->source->shader->two_sided; });
  if (covers.size() < 2) return std::nullopt;
  const auto is_over = [&](const Cover& a, const Cover& b, size_t file) {
    return is_surely_over(a.levels[file], b.levels[file], side, margins[file]);
  };
  const Cover* top = &covers.front();
  for (const Cover& cover : covers) top = is_over(cover, *top, 0) ? &cover : top;
  if (std::ranges::all_of(covers, [&](const Cover& cover) { return &cover == top || is_over(*top, cover, 1); }))
    return std::nullopt;
  const Cover winner = *top;
  const auto others =
      std::ranges::stable_partition(covers, [&](const Cover& cover) { return look_alike(winner, cover); });
  // Blended draws are sorted by their distance, which changes with the view.
  const auto was_hidden = [&](const Cover& other) {
    const auto blends = [](const Cover& cover) { return cover.source->source->shader->alpha_mode == AlphaMode::blend; };
    return is_over(winner, other, 0) && is_meant(winner.face, other.face) &&
           (winner.piece == other.piece || !blends(winner) || !blends(other));
  };
  if (!std::ranges::all_of(others, was_hidden)) return std::nullopt;
  for (const Cover& other : others) {
    if (std::all_of(covers.begin(), others.begin(), [&](const Cover& alike) { return is_over(other, alike, 1); }))
      return std::pair(winner.piece, other.piece);
  }
  return std::nullopt;
}

}  // namespace

OrderCheck::OrderCheck(const gltf::Document& before, const scene::Survey& survey, const gltf::Document& after,
                       bool is_tile, double slack)
    : before_(before), survey_(survey) {
  stacks_ = scene::find_coincidences(before, survey_, 1.5 * slack).stacks;
  find_layers();
  if (stacks_.empty()) return;
  ranks_ = {rank_primitives(before, survey_, is_tile), rank_primitives(after, scene::survey(after), is_tile)};
  for (scene::Stack& stack : stacks_) {
    if (stack.faces.size() <= kMostFaces) continue;
    std::ranges::sort(stack.faces, std::greater(), [&](const Face& face) {
      return std::tuple(ranks_[0][survey_.draws[face.draw].node][survey_.draws[face.draw].slot], face.copy,
                        face.triangle);
    });
    stack.faces.resize(kMostFaces);
  }
}

void OrderCheck::find_layers() {
  const Ids draws = ids_where(all_ids(survey_.draws.size()), [&](Id id) {
    const scene::Draw& draw = survey_.draws[id];
    return gltf::alpha_mode_of(before_.material_body(primitive_of(before_, draw).material)) == AlphaMode::blend &&
           survey_.topology_of(draw.geometry).triangles() > 0;
  });
  const scene::Glass glass = scene::measure_glass(before_, survey_, draws);
  for (const auto& [a, b] : scene::find_contrasting_layers(before_, survey_, glass))
    layers_.push_back({Face{a, 0, 0}, Face{b, 0, 0}});
}

Id OrderCheck::piece_of(const Model& model, const Face& face) const {
  return model.find_piece(survey_.draws[face.draw].node, survey_.draws[face.draw].slot, face.copy, face.triangle);
}

Partners OrderCheck::ask(const Model& before) const {
  Partners partners;
  const auto add = [&](const Face& face) {
    if (const Id piece = piece_of(before, face); piece != kNone) partners.ask_for(piece, face.triangle);
  };
  for (const scene::Stack& stack : stacks_) std::ranges::for_each(stack.faces, add);
  for (const auto& pair : layers_) std::ranges::for_each(pair, add);
  return partners;
}

std::optional<std::pair<Id, Id>> OrderCheck::compare_stack(const Sides& sides, const Partners& partners,
                                                           const scene::Stack& stack) const {
  std::vector<Cover> covers;
  dvec3 up(0);
  dvec3 point(0);
  std::array<Margins, 2> margins = {Margins{stack.tie / 2, 8 * stack.tie}, Margins{4 * stack.tie}};
  for (const Face& face : stack.faces) {
    const Id id = piece_of(sides.before, face);
    if (id == kNone || !sides.before.pieces[id].is_visible) continue;
    const Facet* partner = partners.of(id, face.triangle);
    if (partner == nullptr) return std::nullopt;
    const Facet facet = facet_of(sides.before, id, face.triangle);
    const Piece& piece = sides.before.pieces[id];
    const dvec3 normal = glm::normalize(facet.shape().cross());
    if (up == dvec3(0)) {
      // The stack was found before any skin or clip moved it.
      dvec3 weights = triangle_of(before_, survey_, face).weights_at(stack.point);
      if (mirrors(placement_of(before_, survey_, face.draw, face.copy)) != piece.is_mirrored)
        std::swap(weights.y, weights.z);
      up = normal;
      point = facet.shape().at(weights);
    }
    const dvec3 weights = facet.shape().weights_at(point);
    if (!geometry::are_parallel(normal, normalize_or_zero(partner->shape().cross())) &&
        facet.shape().width() < 4 * sides.after.widest_slack)
      return std::nullopt;
    if (!(smallest(weights) > 0) || !geometry::are_parallel(normal, up)) continue;
    Cover cover{face, id, &piece, piece.source->point(facet.vertices, weights), glm::dot(normal, up)};
    if (!hides_what_is_under(*piece.source->shader, cover.point)) continue;
    for (const size_t side : {0, 1}) {
      const Facet& own = side == 0 ? facet : *partner;
      const Model& model = sides.model(side);
      const Piece& owner = model.pieces[own.piece];
      const geometry::Triangle triangle{own.points};
      const dvec3 across = triangle.cross();
      const auto slot =
          owner.source->primitive - model.document.meshes[model.document.nodes[owner.node].mesh].primitives.data();
      cover.levels[side] = {glm::dot(across, triangle.corners[0] - point) / glm::dot(across, up),
                            {ranks_[side][owner.node][static_cast<size_t>(slot)], owner.instance, own.triangle}};
      if (side == 1) margins[1].tie = std::max(margins[1].tie, 4 * stack.tie + owner.rounding);
    }
    margins[0].apart = std::max(margins[0].apart, 2 * margins[1].tie);
    covers.push_back(cover);
  }
  margins[1].apart = margins[1].tie;
  const auto is_meant = [&](const Face& a, const Face& b) {
    return contact_of(before_, survey_, stack, a, b).is_meant;
  };
  const auto front = find_overturn(covers, 1, margins, is_meant);
  return front ? front : find_overturn(covers, -1, margins, is_meant);
}

void OrderCheck::compare(const Sides& sides, const Partners& partners, Findings& findings) const {
  const auto name_of = [&](Id piece) { return sides.before.name(sides.before.pieces[piece]); };
  std::vector<std::optional<std::pair<Id, Id>>> overturns(stacks_.size());
  parallel_for(stacks_.size(), 64, [&](size_t i) { overturns[i] = compare_stack(sides, partners, stacks_[i]); });
  for (size_t i = 0; i < stacks_.size(); ++i) {
    const auto& overturn = overturns[i];
    if (!overturn || findings.has(overturn->first, "order")) continue;
    const dvec3& at = stacks_[i].point;
    findings.add(overturn->first, "order", name_of(overturn->first),
                 text("it showed at ({:.3f}, {:.3f}, {:.3f}), where a face of \"{}\" that coincides now hides it", at.x,
                      at.y, at.z, name_of(overturn->second)));
  }
  for (const auto& [a, b] : layers_) {
    const Facet* first = partners.of(piece_of(sides.before, a), 0);
    const Facet* second = partners.of(piece_of(sides.before, b), 0);
    if (first == nullptr || second == nullptr) continue;
    const Piece& one = sides.after.pieces[first->piece];
    const Piece& other = sides.after.pieces[second->piece];
    if (one.node != other.node || one.source != other.source || one.source->shader->alpha_mode != AlphaMode::blend)
      continue;
    findings.add(piece_of(sides.before, a), "order", name_of(piece_of(sides.before, a)),
                 text("it is now one draw with \"{}\", a blended layer of another tint, so viewers cannot sort the two",
                      name_of(piece_of(sides.before, b))));
  }
}

}  // namespace muster::verifier
