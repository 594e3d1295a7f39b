#include <algorithm>
#include <cassert>
#include <deque>

#include "baker/format.hpp"
#include "baker/lods.hpp"
#include "baker/schedule.hpp"
#include "baker/surface.hpp"
#include "base/error.hpp"
#include "base/parallel.hpp"
#include "base/stopwatch.hpp"
#include "gltf/compact.hpp"
#include "gltf/read.hpp"
#include "optimizer/compress/dedup.hpp"
#include "optimizer/emit/emit.hpp"
#include "optimizer/pipeline.hpp"
#include "tiles/outputs.hpp"

namespace muster {
namespace {

using baker::Vertex;

constexpr std::array kLevelShares = {0.4, 0.12, 0.03};
static_assert(kLevelShares.size() + 1 == crowd::kLevels);

// Vertices times frames or triangles in one measuring step: a fraction of a millisecond.
constexpr size_t kMeasuringWork = 50'000;

/// Work of many small, independent steps. A stage's count is asked once the stage before it is done.
struct Stage {
  std::function<size_t()> count;
  std::function<void(size_t)> step;
};

struct Stretch {
  size_t part;
  size_t level;
  size_t begin;
  size_t end;
  float error = 0;
};

/// Brings a still to as few draws as it can. Each is one primitive on a node of its own, at the origin.
void merge_parts(gltf::Document& still) {
  const Options options{
      .instance = false, .single_side = false, .cell_size = std::numeric_limits<double>::max(), .engine_names = false};
  const optimizer::Input input = optimizer::prepare(still, options, optimizer::Viewer::crowd);
  const optimizer::Analysis analysis = optimizer::analyze(input);
  const auto [plan, atlas] = optimizer::paint_plan(optimizer::choose_plan(analysis));
  optimizer::emit(still, plan, atlas);
  optimizer::dedup_textures(still);
  gltf::compact(still);
}

}  // namespace

struct Baker::State {
  State(std::function<gltf::Document()> read, BakeOptions chosen) : options(std::move(chosen)) {
    const auto once = [&](std::function<void()> work) {
      stages.push_back({[] { return 1; }, [work = std::move(work)](size_t) { work(); }});
    };
    once([this, read = std::move(read)] { source = read(); });
    once([this] {
      figure = std::make_unique<baker::Figure>(source);
      schedule = plan_frames(source, *figure, options);
    });
    once([this] { join_materials(); });
    stages.push_back({[this] { return schedule.frames.size(); }, [this](size_t frame) { pose(frame); }});
    once([this] { start_levels(); });
    stages.push_back({[this] { return options.pose ? 0 : character.parts.size() * kLevelShares.size(); },
                      [this](size_t i) { simplify(i); }});
    stages.push_back({[this] { return list_stretches(); }, [this](size_t i) { measure(stretches[i]); }});
    once([this] { finish_levels(); });
    once([this] { baker::read_surfaces(still, character); });
  }

  const gltf::Primitive& primitive_of(size_t part) const {
    return still.meshes[character.parts[part].mesh].primitives.front();
  }

  /// The optimizer merges a still of the first frame; each vertex carries the place that it came from.
  void join_materials() {
    still = figure->still(figure->pose(schedule.frames[0].first, schedule.frames[0].second));
    merge_parts(still);
    character.clips = schedule.clips;
    character.frames = static_cast<uint32_t>(schedule.frames.size());
    for (const gltf::Node& node : still.nodes) {
      assert(node.matrix() == dmat4(1) && still.meshes[node.mesh].primitives.size() == 1);
      gltf::Primitive& primitive = still.meshes[node.mesh].primitives.front();
      const Stream places = still.stream(primitive, baker::kSourceAttribute);
      const Stream indices = still.stream(primitive.indices);
      std::erase_if(primitive.attributes,
                    [](const gltf::Attribute& attribute) { return attribute.name == baker::kSourceAttribute; });

      Ids& own = sources.emplace_back(places.count);
      for (size_t i = 0; i < own.size(); ++i) own[i] = static_cast<Id>(places.get<1>(i).x);
      BakedPart& part = character.parts.emplace_back(places.count, node.mesh);
      const auto room = [&](std::string_view name) {
        return still.stream(primitive, name) ? size_t{places.count} * character.frames : 0;
      };
      part.positions.resize(room("POSITION"));
      part.normals.resize(room("NORMAL"));
      tangents.emplace_back(room("TANGENT"));
      part.indices.resize(options.pose ? 1 : crowd::kLevels);
      for (size_t i = 0; i < indices.count; ++i) part.indices[0].push_back(indices.index(i));
    }
    frame_bounds.resize(character.frames);
  }

  void pose(size_t frame) {
    const auto [clip, seconds] = schedule.frames[frame];
    const std::vector<Vertex> posed = figure->pose(clip, seconds);
    Bounds<vec3> bounds;
    for (size_t i = 0; i < sources.size(); ++i) {
      BakedPart& part = character.parts[i];
      for (size_t vertex = 0, at = frame * part.vertices; vertex < part.vertices; ++vertex, ++at) {
        const Vertex& from = posed[sources[i][vertex]];
        bounds.add(from.position);
        part.positions[at] = std::bit_cast<crowd::Point>(from.position);
        if (!part.normals.empty()) part.normals[at] = std::bit_cast<crowd::Point>(from.normal);
        if (!tangents[i].empty()) tangents[i][at] = from.tangent;
      }
    }
    frame_bounds[frame] = bounds;
  }

  void start_levels() {
    Bounds<vec3> bounds;
    for (const Bounds<vec3>& frame : frame_bounds) bounds.add(frame);
    character.low = std::bit_cast<crowd::Point>(bounds.low);
    character.high = std::bit_cast<crowd::Point>(bounds.high);
    for (const BakedPart& part : character.parts) key_frames.push_back(baker::pick_key_frames(part, character.frames));
  }

  void simplify(size_t step) {
    const size_t index = step / kLevelShares.size();
    const size_t level = step % kLevelShares.size();
    BakedPart& part = character.parts[index];
    std::vector<Stream> seams;
    for (const auto& [name, accessor] : primitive_of(index).attributes) {
      if (name == "TEXCOORD_0" || name == "COLOR_0") seams.push_back(still.stream(accessor));
    }
    const bool has_triangles = primitive_of(index).mode == Mode::triangles;
    part.indices[level + 1] =
        has_triangles ? baker::simplify(part, key_frames[index], seams, kLevelShares[level]) : part.indices[0];
  }

  size_t list_stretches() {
    for (size_t index = 0; index < character.parts.size(); ++index) {
      const BakedPart& part = character.parts[index];
      for (size_t level = 1; level < part.indices.size(); ++level) {
        if (part.indices[level].size() == part.indices[0].size()) continue;
        const size_t length =
            std::max<size_t>(kMeasuringWork / (character.frames + part.indices[level].size() / 24), 64);
        for (size_t begin = 0; begin < part.vertices; begin += length)
          stretches.push_back({index, level, begin, std::min<size_t>(begin + length, part.vertices)});
      }
    }
    return stretches.size();
  }

  void measure(Stretch& stretch) {
    const BakedPart& part = character.parts[stretch.part];
    stretch.error = baker::measure_error(part, character.frames, key_frames[stretch.part], part.indices[stretch.level],
                                         stretch.begin, stretch.end);
  }

  /// Drops each LOD that saves too little over the one before it.
  void finish_levels() {
    std::vector<BakedLevel> levels(character.parts.front().indices.size());
    for (const Stretch& stretch : stretches)
      levels[stretch.level].error = std::max(levels[stretch.level].error, stretch.error);
    for (BakedLevel& level : levels) {
      const size_t at = character.levels.size();
      for (size_t i = 0; i < character.parts.size(); ++i)
        level.triangles += primitive_of(i).mode == Mode::triangles ? character.parts[i].indices[at].size() / 3 : 0;
      if (at > 0 && 4 * level.triangles >= 3 * character.levels.back().triangles) {
        for (BakedPart& part : character.parts) part.indices.erase(part.indices.begin() + static_cast<ptrdiff_t>(at));
        continue;
      }
      if (at > 0) level.error = std::max(level.error, character.levels.back().error);
      character.levels.push_back(level);
    }
  }

  /// Takes one step, or all that are left of the stage, on every thread.
  void work(bool takes_all) {
    const Stage& stage = stages.front();
    if (done == 0) steps = stage.count();
    const size_t count = takes_all ? steps - done : std::min<size_t>(steps - done, 1);
    in_file(file, [&] { parallel_for(count, 1, [&](size_t i) { stage.step(done + i); }); });
    done += count;
    if (done < steps) return;
    done = 0;
    stages.pop_front();
  }

  BakeOptions options;
  std::string file;
  std::deque<Stage> stages;
  size_t steps = 0;
  size_t done = 0;

  gltf::Document source;
  std::unique_ptr<baker::Figure> figure;
  baker::Schedule schedule;
  gltf::Document still;
  std::vector<Ids> sources;  ///< by part: each vertex's place in the figure
  std::vector<std::vector<vec3>> tangents;
  std::vector<Bounds<vec3>> frame_bounds;
  std::vector<Ids> key_frames;
  std::vector<Stretch> stretches;
  Character character;
};

Baker::Baker(std::span<const uint8_t> model, const BakeOptions& options)
    : state_(std::make_unique<State>([bytes = Bytes::from(std::vector(model.begin(), model.end())),
                                      root = options.root] { return gltf::read(bytes, {root, root}); },
                                     options)) {}

Baker::Baker(const Path& model, const BakeOptions& options)
    : state_(std::make_unique<State>([model, root = options.root] { return gltf::read(model, root); }, options)) {
  state_->file = model.string();
}

Baker::Baker(Baker&&) noexcept = default;
Baker& Baker::operator=(Baker&&) noexcept = default;
Baker::~Baker() = default;

bool Baker::advance(double budget_milliseconds) {
  Stopwatch clock;
  for (double spent = 0; !state_->stages.empty();) {
    state_->work(false);
    spent += clock.lap();
    if (spent >= budget_milliseconds) break;
  }
  return state_->stages.empty();
}

const Character& Baker::character() {
  with_threads(state_->options.threads, [&] {
    while (!state_->stages.empty()) state_->work(true);
  });
  return state_->character;
}

Character Baker::take() && {
  character();
  return std::move(state_->character);
}

void Baker::write(const Path& output) {
  if (!is_model_extension(extension_of(output)))
    throw Error("the output must end in .glb or .gltf").in_file(output.string());
  const Character& baked = character();
  tiles::Outputs outputs;
  outputs.protect(state_->file);
  for (const FileStamp& source : state_->source.source_files) outputs.protect(source.path);
  outputs.claim(output);
  with_threads(state_->options.threads, [&] {
    gltf::Document document = state_->still;
    baker::write_character(document, baked, state_->tangents, state_->figure->placement(),
                           state_->options.pose.has_value());
    const auto claim = [&](const OutputFile& file) { return outputs.try_claim(file, output); };
    outputs.write(gltf::serialize_to(document, {output, extension_of(output) == ".gltf", claim}).files, {});
  });
}

Character bake(const Path& input, const Path& output, const BakeOptions& options) {
  Baker baker(input, options);
  baker.write(output);
  return std::move(baker).take();
}

}  // namespace muster
