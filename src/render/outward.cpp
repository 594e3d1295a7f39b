#include "render/outward.hpp"

#include <meshoptimizer.h>

namespace muster::render {
namespace {

// The normals of a closed posed cancel, those of a dome leave a half, and those of a flat sheet all.
constexpr float kLeastSheetShare = 0.7F;

size_t next_corner(size_t index) { return index % 3 == 2 ? index - 2 : index + 1; }

}  // namespace

vec3 Outward::corner(size_t frame, size_t index) const {
  return std::bit_cast<vec3>(part_.positions[frame * part_.vertices + part_.indices.front()[index]]);
}

vec3 Outward::area_of(size_t frame, size_t first_index) const {
  const vec3 first = corner(frame, first_index);
  return glm::cross(corner(frame, first_index + 1) - first, corner(frame, first_index + 2) - first);
}

Outward::Outward(const BakedPart& part)
    : part_(part), first_there_(part.vertices), welded_(part.indices.front().size() / 3 * 3) {
  meshopt_generatePositionRemap(first_there_.data(), &part.positions.front().x, part.vertices, sizeof(crowd::Point));
  for (size_t i = 0; i < welded_.size(); ++i) welded_[i] = first_there_[part.indices.front()[i]];
  const auto edge = [](Id from, Id to) { return Hash{from} << 32 | to; };
  Numbering edges;
  Ids leaders = all_ids(part.vertices);
  const auto shell_of = [&](Id vertex) { return find_root(leaders, vertex); };
  for (size_t i = 0; i < welded_.size(); ++i) {
    edges.add(edge(welded_[i], welded_[next_corner(i)]));
    const Id leader = shell_of(welded_[i]);
    leaders[shell_of(welded_[next_corner(i)])] = leader;
  }
  std::vector<vec4> areas(part.vertices, vec4(0));
  for (size_t i = 0; i < welded_.size(); i += 3)
    areas[shell_of(welded_[i])] += vec4(area_of(0, i), glm::length(area_of(0, i)));
  for (Id i = 0; i < welded_.size(); ++i) {
    const vec4& area = areas[shell_of(welded_[i])];
    if (i % 3 == 0) is_sheet_.push_back(glm::length(vec3(area)) > kLeastSheetShare * area.w);
    if (is_sheet_.back() && edges.find(edge(welded_[next_corner(i)], welded_[i])) == kNone) borders_.push_back(i);
  }
}

std::vector<vec3> Outward::in_frame(size_t frame) const {
  std::vector<vec3> sums(part_.vertices, vec3(0));
  for (size_t i = 0; i < welded_.size(); i += 3) {
    const vec3 normal = is_sheet_[i / 3] ? vec3(0) : normalize_or_zero(area_of(frame, i));
    for (size_t k = 0; k < 3; ++k) sums[welded_[i + k]] += normal;
  }
  for (const size_t i : borders_) {
    const vec3 away =
        normalize_or_zero(glm::cross(corner(frame, next_corner(i)) - corner(frame, i), area_of(frame, i - i % 3)));
    sums[welded_[i]] += away;
    sums[welded_[next_corner(i)]] += away;
  }
  std::vector<vec3> directions(sums.size());
  // The two faces of a sheet that is modelled twice cancel.
  for (size_t i = 0; i < sums.size(); ++i)
    directions[i] = glm::length(sums[first_there_[i]]) > 0.01F ? sums[first_there_[i]] : vec3(0);
  return directions;
}

}  // namespace muster::render
