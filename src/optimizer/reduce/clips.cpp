#include "optimizer/reduce/clips.hpp"

#include <ranges>

#include "base/parallel.hpp"
#include "gltf/foreign.hpp"
#include "gltf/pose.hpp"
#include "gltf/references.hpp"
#include "optimizer/reduce/reach.hpp"
#include "optimizer/reduce/track.hpp"

namespace muster::optimizer {
namespace {

// Of the error: for channels that all but stand still, and the most for any other.
constexpr double kStillShare = 1.0 / 8;
constexpr double kMostShare = 1.0 / 16;
// Small things keep their motion, for someone who comes close: in radians, and of a morph's weight.
constexpr double kMostTurn = 0.004;
constexpr double kMostWeightError = 0.004;
// Keys at times of their own need an accessor for those.
constexpr size_t kFewestKeysWorthDropping = 12;

struct Channel {
  Id clip;
  Id number;
  gltf::Pointer target;
  std::optional<Track> track;  ///< nothing if it stays as it is
  double lever = 0;            ///< what turns an error in its values into a distance
  double most_error = 0;       ///< in its values
  bool is_still = false;
  bool is_at_rest = false;
  std::optional<gltf::Accessor> times;
  gltf::Accessor values;

  Hash property() const { return hash_of(target.id, target.tail); }
};

std::vector<Channel> list_channels(const gltf::Document& document, const scene::Survey& survey) {
  const gltf::Marks frozen = gltf::find_frozen(document);
  const scene::MotionBounds motion(document, survey);
  const std::vector<double> reaches = find_reaches(document, survey, motion);
  std::vector<Channel> channels;
  for (Id clip = 0; clip < document.animations.size(); ++clip) {
    for (Id number = 0; const Json& channel : document.animations[clip]["channels"].items()) {
      const auto target = gltf::channel_target(channel);
      if (target && gltf::poses_a_node(channel)) channels.push_back({clip, number, *target});
      ++number;
    }
  }
  parallel_for(channels.size(), 16, [&](size_t i) {
    Channel& channel = channels[i];
    const Json& clip = document.animations[channel.clip];
    const Id node = channel.target.id;
    const std::string_view path = channel.target.tail;
    if (frozen[gltf::Kind::animation][channel.clip] || survey.nodes[node].scenes == kNone) return;
    channel.track = Track::read(document, clip["samplers"].at(clip["channels"].at(channel.number)["sampler"].id()),
                                path == "rotation");
    const Id parent = survey.nodes[node].parent;
    if (path == "scale" || std::isinf(reaches[node])) return;
    if (path == "rotation") {
      channel.lever = reaches[node];
      channel.most_error = kMostTurn;
    } else if (path == "translation") {
      channel.lever = parent == kNone ? 1 : motion.largest_scale(parent);
      channel.most_error =
          channel.lever > 0 ? kMostTurn * std::max(reaches[node] / channel.lever, motion.largest_offset(node) / 8) : 0;
    } else if (const Id mesh = document.nodes[node].mesh; mesh != kNone) {
      channel.lever = morph_reach(document, document.meshes[mesh]) * motion.largest_scale(node);
      channel.most_error = kMostWeightError;
    }
  });
  return channels;
}

/// By node: the most properties on one path from a root to a leaf through it, of those that `counts`. Their errors add
/// up.
template <class Counts>
std::vector<double> count_on_paths(const scene::Survey& survey, const std::vector<Channel>& channels,
                                   const Counts& counts) {
  std::vector<double> above(survey.nodes.size());
  Numbering properties;
  for (const Channel& channel : channels) {
    if (channel.most_error > 0 && counts(channel) && properties.add(channel.property()).is_new)
      ++above[channel.target.id];
  }
  for (const Id node : survey.order)
    above[node] += survey.nodes[node].parent == kNone ? 0 : above[survey.nodes[node].parent];
  for (const Id node : std::views::reverse(survey.order)) {
    if (const Id parent = survey.nodes[node].parent; parent != kNone)
      above[parent] = std::max(above[parent], above[node]);
  }
  return above;
}

double tolerance_of(const Channel& channel, double distance) {
  return channel.lever > 0 ? std::min(distance / channel.lever, channel.most_error) : channel.most_error;
}

std::vector<float> rest_value(const gltf::Node& node, std::string_view path) {
  const Trs* rest = std::get_if<Trs>(&node.transform);
  if (rest == nullptr || path == "weights") return {};
  const vec4 turn(rest->rotation.x, rest->rotation.y, rest->rotation.z, rest->rotation.w);
  const vec3 vector = path == "scale" ? rest->scale : rest->translation;
  return path == "rotation" ? std::vector{turn.x, turn.y, turn.z, turn.w} : std::vector{vector.x, vector.y, vector.z};
}

/// A viewer may leave a property where the last clip had it, so a channel goes only if no clip moves that.
void find_still(const gltf::Document& document, const scene::Survey& survey, double error,
                std::vector<Channel>& channels) {
  const std::vector<double> counts = count_on_paths(survey, channels, [](const Channel&) { return true; });
  parallel_for(channels.size(), 16, [&](size_t i) {
    Channel& channel = channels[i];
    if (!channel.track) return;
    // Exporters leave noise in the last bits of a scale of 1.
    const double noise = channel.target.tail == "scale" ? 1e-6 * std::abs(channel.track->value(0)[0]) : 0;
    const double tolerance =
        std::max(noise, tolerance_of(channel, kStillShare * error / std::max(counts[channel.target.id], 1.0)));
    channel.is_still = channel.track->distance_from(channel.track->value(0)) <= tolerance;
    channel.is_at_rest = channel.is_still && channel.track->distance_from(rest_value(document.nodes[channel.target.id],
                                                                                     channel.target.tail)) <= tolerance;
  });
  Numbering moved;
  for (const Channel& channel : channels) {
    if (!channel.is_at_rest) moved.add(channel.property());
  }
  for (Channel& channel : channels) channel.is_at_rest = moved.find(channel.property()) == kNone;
}

void reduce_keys(Channel& channel, const Track& track, double tolerance, bool sets_length) {
  const Ids keys = !channel.is_still                 ? track.needed_keys(tolerance / 2)
                   : sets_length && track.size() > 1 ? Ids{0, static_cast<Id>(track.size() - 1)}
                                                     : Ids{0};
  const bool pays =
      channel.is_still || (keys.size() + kFewestKeysWorthDropping <= track.size() && 2 * keys.size() <= track.size());
  if (pays) channel.times = track.times_at(keys);
  channel.values = track.values_at(pays ? keys : all_ids(track.size()), channel.is_still || track.has_half_turns() ? 0
                                                                        : pays ? tolerance / 2
                                                                               : tolerance);
}

void rewrite_clip(gltf::Document& document, const Ids& members, std::vector<Channel>& channels) {
  Json& clip = document.animations[channels[members.front()].clip];
  std::vector<Json> entries(clip["channels"].items().begin(), clip["channels"].items().end());
  std::vector<Json> samplers;
  std::ranges::transform(entries, std::back_inserter(samplers),
                         [&](const Json& entry) { return clip["samplers"].at(entry["sampler"].id()); });
  for (const Id member : members) {
    Channel& channel = channels[member];
    Json& sampler = samplers[channel.number];
    if (channel.is_at_rest) {
      sampler = Json();
      continue;
    }
    if (channel.times) sampler.edit("input") = append(document.accessors, std::move(*channel.times));
    sampler.edit("output") = append(document.accessors, std::move(channel.values));
    if (sampler["interpolation"] == Json("LINEAR")) sampler.take("interpolation");
  }
  clip.edit("channels") = clip.edit("samplers") = Json();
  for (size_t i = 0; i < entries.size(); ++i) {
    if (samplers[i].is_null()) continue;
    entries[i].edit("sampler") = append(clip.edit("samplers").edit_items(), std::move(samplers[i]));
    clip.edit("channels").edit_items().push_back(std::move(entries[i]));
  }
}

}  // namespace

void simplify_clips(gltf::Document& document, const scene::Survey& survey, double error) {
  std::vector<Channel> channels = list_channels(document, survey);
  find_still(document, survey, error, channels);
  const std::vector<double> counts =
      count_on_paths(survey, channels, [](const Channel& channel) { return !channel.is_still; });
  const std::vector<Ids> clips =
      group_by(ids_where(all_ids(channels.size()), [&](Id i) { return channels[i].track.has_value(); }),
               [&](Id i) { return channels[i].clip; });
  for (const Ids& members : clips) {
    // A clip lasts until its last key, so one channel keeps that.
    const Id longest = std::ranges::max(members, {}, [&](Id i) {
      const std::optional<Track>& track = channels[i].track;
      return std::tuple(track ? track->end() : 0, !channels[i].is_still, !channels[i].is_at_rest);
    });
    channels[longest].is_at_rest = false;
    parallel_for(members.size(), 4, [&](size_t i) {
      Channel& channel = channels[members[i]];
      const double share = std::min((1 - kStillShare) / std::max(counts[channel.target.id], 1.0), kMostShare);
      if (channel.track)
        reduce_keys(channel, *channel.track, tolerance_of(channel, share * error), members[i] == longest);
    });
    rewrite_clip(document, members, channels);
  }
}

}  // namespace muster::optimizer
