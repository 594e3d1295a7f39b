#include "scene/motion.hpp"

#include <map>

#include "gltf/pose.hpp"
#include "gltf/references.hpp"

namespace muster::scene {
namespace {

// In radians: rotations are sampled this finely, and boxes are padded for what lies between.
constexpr double kLargestTurn = 0.05;

Aabb padded(const Aabb& box, double margin) { return {box.low - margin, box.high + margin}; }

/// A cubic segment lies within the hull of its Bezier points.
void add_values(const gltf::Document& document, const Json& sampler, Aabb& box) {
  const Stream times = document.stream(sampler["input"].id());
  const Stream values = document.stream(sampler["output"].id());
  if (sampler["interpolation"] != Json("CUBICSPLINE")) {
    for (size_t i = 0; i < values.count; ++i) box.add(dvec3(values.get<3>(i)));
    return;
  }
  const size_t keys = std::min(times.count, values.count / 3);
  for (size_t key = 0; key < keys; ++key) {
    const dvec3 value = values.get<3>(3 * key + 1);
    const auto third_to = [&](size_t other) { return (times.get<1>(other).x - times.get<1>(key).x) / 3.0; };
    box.add(value);
    if (key > 0) box.add(value + third_to(key - 1) * dvec3(values.get<3>(3 * key)));
    if (key + 1 < keys) box.add(value + third_to(key + 1) * dvec3(values.get<3>(3 * key + 2)));
  }
}

double angle_between(const dquat& a, const dquat& b) { return 2 * std::acos(std::min(std::abs(glm::dot(a, b)), 1.0)); }

/// Visits rotations of a sampler that are at most kLargestTurn apart, wherever it passes from one to the next.
template <class Visit>
void for_each_rotation(const gltf::Document& document, const Json& sampler, const Visit& visit) {
  const Stream times = document.stream(sampler["input"].id());
  const auto at = [&](double time) {
    const std::vector<float> value = gltf::sample(document, sampler, time, true);
    return value.size() == 4 ? glm::normalize(dquat(value[3], value[0], value[1], value[2])) : dquat(1, 0, 0, 0);
  };
  const int pieces = sampler["interpolation"] == Json("CUBICSPLINE") ? 16 : 1;
  for (size_t key = 0; key < times.count; ++key) {
    const double start = times.get<1>(key).x;
    const double span = key + 1 < times.count ? (times.get<1>(key + 1).x - start) / pieces : 0;
    for (int piece = 0; piece < pieces; ++piece) {
      const dquat from = at(start + span * piece);
      const double angle = angle_between(from, at(start + span * (piece + 1)));
      visit(from);
      const int steps = angle > kLargestTurn
                            ? static_cast<int>(std::ceil(pieces > 1 ? 2 * angle / kLargestTurn : angle / kLargestTurn))
                            : 1;
      for (int step = 1; step < steps; ++step) visit(at(start + span * (piece + static_cast<double>(step) / steps)));
    }
  }
}

}  // namespace

MotionBounds::MotionBounds(const gltf::Document& document, const Survey& survey)
    : document_(document),
      survey_(survey),
      range_of_(document.nodes.size(), kNone),
      depths_(range_of_.size()),
      scales_(range_of_.size()) {
  for (const Json& clip : document.animations) {
    for (const Json& channel : clip["channels"].items()) {
      const auto target = gltf::channel_target(channel);
      if (!target || !gltf::poses_a_node(channel) || target->tail == "weights") continue;
      if (range_of_[target->id] == kNone) {
        const gltf::Node& node = document.nodes[target->id];
        const Trs* stated = std::get_if<Trs>(&node.transform);
        const Trs rest = stated != nullptr ? *stated : decompose(node.matrix(), 1).value_or(Trs());
        range_of_[target->id] =
            append(ranges_, Range{{rest.translation, rest.translation}, {rest.scale, rest.scale}, {}, rest.rotation});
      }
      Range& range = ranges_[range_of_[target->id]];
      const Json& sampler = clip["samplers"].at(channel["sampler"].id());
      if (target->tail == "rotation") {
        range.rotations.push_back(&sampler);
      } else {
        add_values(document, sampler, target->tail == "scale" ? range.scales : range.translations);
      }
    }
  }
  std::vector<bool> moves(range_of_.size());
  for (const Id node : survey.order) {
    const Id parent = survey.nodes[node].parent;
    depths_[node] = parent == kNone ? 0 : depths_[parent] + 1;
    moves[node] = range_of_[node] != kNone || (parent != kNone && moves[parent]);
    scales_[node] = largest(axis_scales(moves[node] ? document.nodes[node].matrix() : survey.nodes[node].world));
    if (range_of_[node] != kNone) {
      const Aabb& scales = ranges_[range_of_[node]].scales;
      scales_[node] = std::max(largest(glm::abs(scales.low)), largest(glm::abs(scales.high)));
    }
    if (moves[node] && parent != kNone) scales_[node] *= scales_[parent];
  }
}

Aabb MotionBounds::turned(const Aabb& box, const Range& range) const {
  Aabb result;
  const auto add = [&](const dquat& rotation) { result.add(transformed(box, Trs{.rotation = rotation}.matrix())); };
  add(range.rest_rotation);
  for (const Json* sampler : range.rotations) for_each_rotation(document_, *sampler, add);
  return padded(result, range.rotations.empty() ? 0 : radius_of(box) * kLargestTurn / 2);
}

Aabb MotionBounds::swept(const std::vector<std::pair<Id, Aabb>>& boxes) const {
  // A box grows at every turn, so a long chain is also bounded by a ball around each node.
  struct Volume {
    Aabb box;
    double radius = 0;

    void add(const Aabb& other, double other_radius) {
      box.add(other);
      radius = std::max(radius, other_radius);
    }
  };
  std::map<std::pair<Id, Id>, Volume, std::greater<>> pending;  // deepest first
  for (const auto& [node, box] : boxes) pending[{depths_[node], node}].add(box, radius_of(box));
  Aabb world;
  while (!pending.empty()) {
    const Id node = pending.begin()->first.second;
    auto [box, radius] = pending.extract(pending.begin()).mapped();
    if (range_of_[node] == kNone) {
      const dmat4 matrix = document_.nodes[node].matrix();
      box = transformed(box, matrix);
      radius = radius * largest(axis_scales(matrix)) + glm::length(dvec3(matrix[3]));
    } else {
      const Range& range = ranges_[range_of_[node]];
      Aabb scaled;
      for (const dvec3& scale : {range.scales.low, range.scales.high})
        scaled.add(transformed(box, Trs{.scale = scale}.matrix()));
      radius *= std::max(largest(glm::abs(range.scales.low)), largest(glm::abs(range.scales.high)));
      box = turned(scaled, range);
      box = {glm::max(box.low, -radius) + range.translations.low, glm::min(box.high, radius) + range.translations.high};
      radius += radius_of(range.translations);
    }
    const Id parent = survey_.nodes[node].parent;
    if (parent == kNone) {
      world.add(box);
    } else {
      pending[{depths_[parent], parent}].add(box, std::min(radius, radius_of(box)));
    }
  }
  return world;
}

}  // namespace muster::scene
