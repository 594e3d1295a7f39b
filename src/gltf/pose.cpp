#include "gltf/pose.hpp"

#include <algorithm>
#include <glm/gtc/quaternion.hpp>

#include "base/error.hpp"
#include "gltf/references.hpp"

namespace muster::gltf {
namespace {

using Numbers = std::vector<float>;

float component(const Stream& stream, size_t index) {
  return stream.get<4>(index / stream.format.width)[static_cast<int>(index % stream.format.width)];
}

dquat to_quaternion(const Numbers& v) { return {v[3], v[0], v[1], v[2]}; }

void play(const Document& document, const Json& clip, double time, Pose& pose) {
  std::vector<std::optional<Trs>> moved(document.nodes.size());
  for (const Json& channel : clip["channels"].items()) {
    const auto target = channel_target(channel);
    if (!target || !poses_a_node(channel)) continue;
    Numbers value = sample(document, clip["samplers"].at(channel["sampler"].id()), time, target->tail == "rotation");
    if (target->tail == "weights") {
      pose.weights[target->id] = std::move(value);
      continue;
    }
    if (value.size() != (target->tail == "rotation" ? 4U : 3U))
      fail("a channel has the wrong number of values for its keys");
    const Node& node = document.nodes[target->id];
    const Trs* rest = std::get_if<Trs>(&node.transform);
    Trs trs = moved[target->id].value_or(rest != nullptr ? *rest : decompose(node.matrix(), 1).value_or(Trs()));
    if (target->tail == "rotation") {
      trs.rotation = glm::normalize(to_quaternion(value));
    } else {
      (target->tail == "scale" ? trs.scale : trs.translation) = dvec3(value[0], value[1], value[2]);
    }
    moved[target->id] = trs;
    pose.worlds[target->id] = trs.matrix();
  }
}

}  // namespace

std::vector<float> sample(const Document& document, const Json& sampler, double time, bool is_rotation) {
  const Stream times = document.stream(sampler["input"].id());
  const Stream values = document.stream(sampler["output"].id());
  const std::string_view interpolation = sampler["interpolation"].string("LINEAR");
  const size_t per_key = interpolation == "CUBICSPLINE" ? 3 : 1;
  if (times.count == 0) return {};
  const size_t width = size_t{values.count} * values.format.width / times.count / per_key;
  const auto value = [&](size_t key, size_t part) {
    Numbers numbers(width);
    for (size_t k = 0; k < width; ++k) numbers[k] = component(values, (key * per_key + part) * width + k);
    return numbers;
  };
  size_t key = 0;
  for (size_t end = times.count; end - key > 1;)
    (times.get<1>((key + end) / 2).x <= time ? key : end) = (key + end) / 2;
  Numbers result = value(key, per_key / 2);
  const double start = times.get<1>(key).x;
  if (key + 1 == times.count || time <= start || interpolation == "STEP") return result;

  const double span = times.get<1>(key + 1).x - start;
  const double t = (time - start) / span;
  const Numbers next = value(key + 1, per_key / 2);
  if (per_key == 3) {
    const Numbers out = value(key, 2);
    const Numbers in = value(key + 1, 0);
    for (size_t k = 0; k < width; ++k) {
      result[k] = static_cast<float>(glm::mix<double>(result[k], next[k], t * t * (3 - 2 * t)) +
                                     span * t * (1 - t) * (out[k] * (1 - t) - in[k] * t));
    }
  } else if (is_rotation && width == 4) {
    const glm::quat turn(glm::slerp(to_quaternion(result), to_quaternion(next), t));
    result = {turn.x, turn.y, turn.z, turn.w};
  } else {
    for (size_t k = 0; k < width; ++k) result[k] = static_cast<float>(glm::mix<double>(result[k], next[k], t));
  }
  return result;
}

bool poses_a_node(const Json& channel) {
  const auto target = channel_target(channel);
  return target && target->kind == Kind::node &&
         (target->tail == "translation" || target->tail == "rotation" || target->tail == "scale" ||
          target->tail == "weights");
}

Rig::Rig(const Document& document)
    : document_(document),
      parents_(document.nodes.size(), kNone),
      roots_(all_ids(parents_.size())),
      moves_(parents_.size()) {
  for (Id node = 0; node < parents_.size(); ++node) {
    for (const Id child : document.nodes[node].children) parents_[child] = node;
  }
  for (const Json& clip : document.animations) {
    for (const Json& channel : clip["channels"].items()) {
      if (const auto target = channel_target(channel); target && poses_a_node(channel)) moves_[target->id] = true;
    }
  }
  order_ = ids_where(roots_, [&](Id node) { return parents_[node] == kNone; });
  for (size_t i = 0; i < order_.size(); ++i) {
    for (const Id child : document.nodes[order_[i]].children) {
      roots_[child] = roots_[order_[i]];
      moves_[child] = moves_[child] || moves_[order_[i]];
      order_.push_back(child);
    }
  }
}

Deformer::Deformer(const Document& document, const Primitive& primitive) : document_(&document) {
  const auto spatial = [&](const Attributes& attributes) {
    return std::array{document.stream(find_attribute(attributes, "POSITION")),
                      document.stream(find_attribute(attributes, "NORMAL")),
                      document.stream(find_attribute(attributes, "TANGENT"))};
  };
  base_ = spatial(primitive.attributes);
  morphs_.reserve(primitive.targets.size());
  for (const Attributes& target : primitive.targets) morphs_.push_back(spatial(target));
  for (size_t set = 0; document.stream(primitive, "JOINTS_0"); ++set) {
    const Stream joints = document.stream(primitive, text("JOINTS_{}", set));
    const Stream weights = document.stream(primitive, text("WEIGHTS_{}", set));
    if (!joints || !weights) break;
    influences_.emplace_back(joints, weights);
  }
}

dvec3 Deformer::morphed(Attribute attribute, Id vertex, Id node, const Pose& pose) const {
  dvec3 value = base_[attribute].get<3>(vertex);
  if (morphs_.empty()) return value;
  const Node& owner = document_->nodes[node];
  const std::vector<float>& played = pose.weights[node];
  const Json& usual = owner.rest.has("weights") ? owner.rest["weights"] : document_->meshes[owner.mesh].rest["weights"];
  for (size_t i = 0; i < morphs_.size(); ++i) {
    const double weight = i < played.size() ? played[i] : usual.at(i).number();
    if (weight != 0 && morphs_[i][attribute]) value += weight * dvec3(morphs_[i][attribute].get<3>(vertex));
  }
  return value;
}

dmat4 Deformer::matrix(Id vertex, Id node, const dmat4& instance, const Pose& pose) const {
  const Node& owner = document_->nodes[node];
  if (!has_skin(owner)) return pose.worlds[node] * instance;
  const std::vector<dmat4>& palette = pose.palettes[owner.skin];
  dmat4 sum(0);
  for (const auto& [joints, weights] : influences_) {
    const vec4 joint = joints.get<4>(vertex);
    const vec4 weight = weights.get<4>(vertex);
    for (int k = 0; k < 4; ++k) {
      if (weight[k] > 0 && joint[k] >= 0 && joint[k] < static_cast<float>(palette.size())) {
        sum += palette[static_cast<size_t>(joint[k])] * static_cast<double>(weight[k]);
      }
    }
  }
  // Viewers give a vertex without weights to the first joint.
  return sum[3][3] > 0 ? sum / sum[3][3] : palette.empty() ? dmat4(1) : palette.front();
}

Id Deformer::sole_joint(Id vertex) const {
  if (influences_.size() != 1 || influences_.front().second.get<4>(vertex) != vec4(1, 0, 0, 0)) return kNone;
  const float joint = influences_.front().first.get<1>(vertex).x;
  return joint >= 0 && joint <= UINT16_MAX ? static_cast<Id>(joint) : kNone;
}

Pose Rig::rest_locals() const {
  Pose pose;
  pose.weights.resize(parents_.size());
  pose.worlds.reserve(parents_.size());
  for (const Node& node : document_.nodes) pose.worlds.push_back(node.matrix());
  return pose;
}

Pose Rig::pose(Id clip, double time) const {
  Pose pose = rest_locals();
  if (clip != kNone) within("animations", clip, [&] { play(document_, document_.animations[clip], time, pose); });
  return resolved(std::move(pose));
}

Pose Rig::grown_pose() const {
  Pose pose = rest_locals();
  for (const Json& clip : document_.animations) {
    for (const Json& channel : clip["channels"].items()) {
      const auto target = channel_target(channel);
      if (!poses_a_node(channel) || !target || target->tail != "scale") continue;
      const Json& sampler = clip["samplers"].at(channel["sampler"].id());
      const Stream times = document_.stream(sampler["input"].id());
      const Trs* rest = std::get_if<Trs>(&document_.nodes[target->id].transform);
      for (size_t key = 0; rest != nullptr && key < times.count; ++key) {
        const Numbers value = sample(document_, sampler, times.get<1>(key).x, false);
        if (value.size() != 3) break;
        const Trs grown{rest->translation, rest->rotation, {value[0], value[1], value[2]}};
        dmat4& local = pose.worlds[target->id];
        if (glm::determinant(dmat3(grown.matrix())) > std::abs(glm::determinant(dmat3(local))) && !mirrors(local))
          local = grown.matrix();
      }
    }
  }
  return resolved(std::move(pose));
}

Pose Rig::resolved(Pose pose) const {
  for (const Id node : order_) {
    if (parents_[node] != kNone) pose.worlds[node] = pose.worlds[parents_[node]] * pose.worlds[node];
  }
  for (const Json& skin : document_.skins) {
    const Stream binds = document_.stream(skin["inverseBindMatrices"].id());
    std::vector<dmat4>& palette = pose.palettes.emplace_back();
    for (const Json& joint : skin["joints"].items()) {
      palette.push_back(pose.worlds[joint.id()] *
                        (binds ? dmat4(load<glm::mat4>(binds.at(palette.size()))) : dmat4(1)));
    }
  }
  return pose;
}

std::vector<float> Rig::key_times(Id clip) const {
  std::vector<float> times;
  Numbering inputs;
  for (const Json& sampler : document_.animations[clip]["samplers"].items()) {
    const Stream keys = document_.stream(sampler["input"].id());
    if (!inputs.add(sampler["input"].id()).is_new) continue;
    for (size_t i = 0; i < keys.count; ++i) times.push_back(keys.get<1>(i).x);
  }
  std::erase_if(times, [](float time) { return !std::isfinite(time); });
  std::ranges::sort(times);
  times.erase(std::unique(times.begin(), times.end()), times.end());
  return times;
}

}  // namespace muster::gltf
