#include "optimizer/plan/repeats.hpp"

#include <algorithm>

#include "base/parallel.hpp"
#include "geometry/rigid.hpp"
#include "optimizer/cost.hpp"
#include "scene/motion.hpp"

namespace muster::optimizer {
namespace {

// Shapes of nearly equal measure that a copy is tried against; this keeps the search linear.
constexpr size_t kMostPrototypes = 16;

struct Candidate {
  Id geometry;
  geometry::Shape shape;
  size_t bytes = 0;  ///< of all its merged copies
  double scale = 0;  ///< the largest that it is drawn at
  double tolerance = 0;
  double measure = 0;
  Hash key = 0;
};

bool is_spatial(std::string_view name) { return name == "POSITION" || name == "NORMAL" || name == "TANGENT"; }

Hash unchanging_attributes(const PlannedParts& planned, const gltf::Primitive& primitive,
                           std::span<const Id> vertices) {
  Hash key = 0;
  std::vector<uint8_t> values;
  for (const auto& [name, accessor] : primitive.attributes) {
    const Stream stream = planned.input.document.stream(accessor);
    values.clear();
    if (!is_spatial(name)) {
      for (const Id vertex : vertices)
        values.insert(values.end(), stream.at(vertex), stream.at(vertex) + stream.format.size());
    }
    key += hash_bytes(values, hash_of(name, is_spatial(name) ? 0 : stream.format.hash()));
  }
  return key;
}

std::vector<Candidate> list_candidates(const PlannedParts& planned) {
  std::vector<Candidate> candidates;
  Ids numbers(planned.input.survey.geometries.size(), kNone);
  const scene::MotionBounds motion(planned.input.document, planned.input.survey);
  for (const Id id : planned.open()) {
    const PartPlan& part = planned[id];
    if (part.placement.space.skin != kNone) continue;
    if (numbers[planned.input.draw(id).geometry] == kNone)
      numbers[planned.input.draw(id).geometry] = append(candidates, Candidate{planned.input.draw(id).geometry});
    Candidate& candidate = candidates[numbers[planned.input.draw(id).geometry]];
    const scene::Draw& draw = planned.input.draw(id);
    candidate.bytes += planned.layout(id).bytes * draw.copies();
    for (size_t copy = 0; copy < draw.copies(); ++copy) {
      const double own =
          draw.instance_count > 0 ? largest(axis_scales(planned.input.survey.place(dmat4(1), draw, copy))) : 1;
      // Code may show a node that rests at a scale of zero.
      candidate.scale =
          std::max({candidate.scale, own * motion.largest_scale(draw.node),
                    part.placement.space.anchor == kNone ? 0 : own * largest(axis_scales(part.placement.matrix))});
    }
  }
  return candidates;
}

void measure(const PlannedParts& planned, Candidate& candidate) {
  const scene::Geometry& geometry = planned.input.survey.geometries[candidate.geometry];
  const gltf::Primitive& primitive = scene::primitive_of(planned.input.document, geometry);
  candidate.shape = {planned.input.survey.topology_of(candidate.geometry).vertices, geometry.positions,
                     planned.input.document.stream(primitive, "NORMAL"),
                     planned.input.document.stream(primitive, "TANGENT")};
  candidate.measure = geometry::rigid_measure(candidate.shape);
  candidate.key = unchanging_attributes(planned, primitive, candidate.shape.vertices);
  // The unit is a guess, so it only makes room for the rounding of floats.
  const double metres = cost::kRepeatToleranceMetres / candidate.scale;
  const double rounding =
      0x1p-21 * std::max(largest(glm::abs(geometry.bounds.low)), largest(glm::abs(geometry.bounds.high)));
  candidate.tolerance = std::min(std::clamp(rounding, metres, metres * planned.analysis.units_per_metre),
                                 0.002 * glm::length(geometry.bounds.size()));
}

bool could_pay(const Prices& prices, const std::vector<Candidate>& candidates, std::span<const Id> members) {
  size_t bytes = 0;
  for (const Id member : members) bytes += candidates[member].bytes;
  return members.size() > 1 && static_cast<double>(bytes) > prices.extension_bytes;
}

/// Splits candidates, sorted by measure, wherever two neighbours cannot be copies.
void add_runs(const Prices& prices, const std::vector<Candidate>& candidates, const Ids& sorted,
              std::vector<Ids>& runs) {
  size_t first = 0;
  for (size_t i = 1; i <= sorted.size(); ++i) {
    if (i < sorted.size() &&
        candidates[sorted[i]].measure - candidates[sorted[i - 1]].measure <= 2 * candidates[sorted[i]].tolerance)
      continue;
    const std::span<const Id> run = std::span(sorted).subspan(first, i - first);
    if (could_pay(prices, candidates, run)) runs.emplace_back(run.begin(), run.end());
    first = i;
  }
}

void match_run(const std::vector<Candidate>& candidates, const Ids& run, std::vector<Repeat>& repeats) {
  const auto try_match = [&](const Candidate& prototype, const geometry::RigidMatcher& matcher, const Candidate& copy) {
    if (std::abs(copy.measure - prototype.measure) > 2 * copy.tolerance) return false;
    const std::optional<dmat4> motion = matcher.match(copy.shape, copy.tolerance);
    if (motion) repeats[copy.geometry] = {prototype.geometry, *motion};
    return motion.has_value();
  };
  // Most runs are one shape, so all cores first try the middle of the run.
  const Candidate& middle = candidates[run[run.size() / 2]];
  const geometry::RigidMatcher likely(middle.shape);
  parallel_for(run.size(), 16, [&](size_t i) {
    if (i != run.size() / 2) try_match(middle, likely, candidates[run[i]]);
  });
  std::vector<std::pair<const Candidate*, geometry::RigidMatcher>> prototypes;
  for (const Id member : run) {
    const Candidate& copy = candidates[member];
    if (repeats[copy.geometry].shape == middle.geometry) continue;
    const auto recent = std::span(prototypes).last(std::min(prototypes.size(), kMostPrototypes));
    if (std::none_of(recent.rbegin(), recent.rend(),
                     [&](const auto& entry) { return try_match(*entry.first, entry.second, copy); })) {
      prototypes.emplace_back(&copy, geometry::RigidMatcher(copy.shape));
    }
  }
}

}  // namespace

std::vector<Repeat> find_repeats(const PlannedParts& planned) {
  std::vector<Repeat> repeats(planned.input.survey.geometries.size());
  for (Id i = 0; i < repeats.size(); ++i) repeats[i].shape = i;
  if (!planned.input.options.instance) return repeats;

  std::vector<Hash> topology_keys(planned.input.survey.topologies.size());
  parallel_for(topology_keys.size(), 64,
               [&](size_t i) { topology_keys[i] = planned.input.survey.topologies[i].hash(); });
  std::vector<Candidate> candidates = list_candidates(planned);
  const auto topology_key = [&](Id i) {
    return topology_keys[planned.input.survey.geometries[candidates[i].geometry].topology];
  };
  Ids promising;
  for (Ids& alike : group_by(all_ids(candidates.size()), topology_key)) {
    if (could_pay(planned.prices, candidates, alike)) extend(promising, std::move(alike));
  }
  parallel_for(promising.size(), 32, [&](size_t i) { measure(planned, candidates[promising[i]]); });

  std::vector<Ids> runs;
  for (Ids& alike : group_by(promising, [&](Id i) { return mix(topology_key(i), candidates[i].key); })) {
    std::ranges::sort(alike, {}, [&](Id i) { return std::pair(candidates[i].measure, i); });
    add_runs(planned.prices, candidates, alike, runs);
  }
  parallel_for(runs.size(), 1, [&](size_t i) { match_run(candidates, runs[i], repeats); });
  return repeats;
}

}  // namespace muster::optimizer
