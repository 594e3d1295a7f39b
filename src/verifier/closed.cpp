#include "verifier/closed.hpp"

#include <algorithm>

namespace muster::verifier {
namespace {

template <class Visit>
void for_each_triangle(std::span<const Piece> pieces, const Visit& visit) {
  for (const Piece& piece : pieces) {
    const PrimitiveData& source = *piece.source;
    if (source.corner_count != 3 || piece.instance != pieces.front().instance) continue;
    for (size_t i = piece.run->first; i < piece.run->first + piece.run->count; ++i) {
      const Corners corners = source.corners(i);
      visit(std::array{source.positions.get<3>(corners[0]), source.positions.get<3>(corners[1]),
                       source.positions.get<3>(corners[2])});
    }
  }
}

bool measure(std::span<const Piece> pieces, double openness) {
  Bounds<vec3> bounds;
  for_each_triangle(pieces, [&](const std::array<vec3, 3>& points) {
    for (const vec3& point : points) bounds.add(point);
  });
  const float scale = 0x1p20F / std::max(largest(bounds.size()), 1e-20F);
  Numbering edges;
  std::vector<int> balances;
  double volume = 0;
  for_each_triangle(pieces, [&](const std::array<vec3, 3>& points) {
    std::array<Hash, 3> welded{};
    for (size_t k = 0; k < 3; ++k) {
      const vec3 cell = glm::floor((points[k] - bounds.centre()) * scale + (0x1p20F + 0.37F));
      welded[k] = hash_of(cell.x, cell.y, cell.z);
    }
    volume +=
        glm::determinant(dmat3(points[0] - bounds.centre(), points[1] - bounds.centre(), points[2] - bounds.centre()));
    for (size_t k = 0; k < 3; ++k) {
      const Hash from = welded[k];
      const Hash to = welded[(k + 1) % 3];
      if (from == to) continue;
      const auto [edge, is_new] = edges.add(mix(std::min(from, to), std::max(from, to)));
      if (is_new) balances.push_back(0);
      balances[edge] += from < to ? 1 : -1;
    }
  });
  const auto unpaired = std::ssize(balances) - std::ranges::count(balances, 0);
  return volume > 0 && static_cast<double>(unpaired) <= openness * static_cast<double>(balances.size());
}

}  // namespace

bool ClosedShells::is_closed(std::span<const Piece> pieces) const {
  const std::pair key(pieces.front().run, pieces.size());
  {
    const std::scoped_lock lock(mutex_);
    if (const auto found = known_.find(key); found != known_.end()) return found->second;
  }
  const bool closed = measure(pieces, openness_);
  const std::scoped_lock lock(mutex_);
  return known_[key] = closed;
}

bool ClosedShells::is_closed(const Model& model, const Piece& piece) const {
  if (is_closed(std::span(&piece, 1))) return true;
  std::vector<Piece> solid;
  const auto siblings = std::ranges::equal_range(model.pieces, piece.node, {}, &Piece::node);
  if (siblings.size() > 4096) return false;
  for (const Piece& sibling : siblings) {
    if (sibling.instance == piece.instance && sibling.source->shader->alpha_mode != gltf::AlphaMode::blend)
      solid.push_back(sibling);
  }
  return solid.size() > 1 && is_closed(solid);
}

}  // namespace muster::verifier
