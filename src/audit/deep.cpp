#include "audit/deep.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "geometry/shell.hpp"
#include "gltf/read.hpp"
#include "optimize/content.hpp"
#include "optimize/cost.hpp"
#include "optimize/object_table.hpp"
#include "optimize/plan.hpp"
#include "optimize/report_sum.hpp"

namespace muster::census {
namespace {

using optimizer::Job;

constexpr size_t kMostListed = 10;

void add_name(std::vector<std::string>& names, std::string name) {
  if (names.size() < kMostListed && std::ranges::count(names, name) == 0) names.push_back(std::move(name));
}

std::string name_of(const Job& job, Id part) {
  const std::string_view name = optimizer::display_name(job, job.draw(part).node);
  return name.empty() ? text("nodes[{}]", job.draw(part).node) : std::string(name);
}

/// RGBA with mip levels; KTX2 stays compressed, at about a byte a texel.
uint64_t texture_memory(const Job& job) {
  uint64_t bytes = 0;
  for (const image::Info& info : job.images)
    bytes += info.texels() * (info.codec == image::Codec::ktx2 ? 1 : 4) * 4 / 3;
  return bytes;
}

/// Each mesh is welded as a whole, since a solid may be split between materials.
void measure_shells(const Job& job, DeepAudit& deep) {
  const Ids firsts = ids_where(all_ids(job.parts.size()), [&](Id part) { return job.draw(part).slot == 0; });
  const std::vector<Ids> meshes =
      group_by(firsts, [&](Id part) { return job.document.nodes[job.draw(part).node].mesh; });
  std::vector<geometry::Shell> shells(meshes.size());
  parallel_for(meshes.size(), 1, [&](size_t i) {
    std::vector<geometry::Patch> patches;
    const Id first = meshes[i].front();
    for (Id part = first; part < job.parts.size() && job.draw(part).node == job.draw(first).node; ++part) {
      patches.push_back({&job.topology(part), job.survey.geometries[job.parts[part].geometry].positions});
    }
    shells[i] = geometry::measure_shell(patches);
  });
  for (size_t i = 0; i < shells.size(); ++i) {
    deep.edges += shells[i].edges;
    deep.border_edges += shells[i].border_edges;
    if (shells[i].inside_out) add_name(deep.inside_out, name_of(job, meshes[i].front()));
  }
}

void find_needless_blending(const Job& job, DeepAudit& deep) {
  for (Id part = 0; part < job.parts.size(); ++part) {
    const Id material = job.primitive(part).material;
    const auto blends = [&](Id id) {
      return gltf::alpha_mode_of(job.document.material_body(id)) == gltf::AlphaMode::blend;
    };
    if (!blends(material) || blends(job.parts[part].material)) continue;
    const std::string& name = job.document.materials[material].name;
    add_name(deep.needless_blending, name.empty() ? text("materials[{}]", material) : name);
  }
}

void list_repeats(const Job& job, const optimizer::Plan& plan, DeepAudit& deep) {
  const Ids parts = ids_where(all_ids(job.parts.size()), [&](Id part) { return job.parts[part].surface != kNone; });
  const auto key = [&](Id part) {
    return hash_of(plan.repeats[job.parts[part].geometry].shape, job.surface(part).front);
  };
  for (const Ids& group : group_by(parts, key)) {
    uint64_t copies = 0;
    for (const Id part : group) copies += job.draw(part).copies();
    if (copies > 1)
      deep.repeats.push_back(
          {name_of(job, group.front()), copies, optimizer::cost::break_even_copies(job.parts[group.front()].bytes)});
  }
  std::ranges::stable_sort(deep.repeats, std::greater(), [](const RepeatGroup& group) {
    return static_cast<double>(group.copies) / static_cast<double>(group.break_even);
  });
  deep.repeats.resize(std::min(deep.repeats.size(), kMostListed));
}

}  // namespace

void audit_deeply(FileAudit& audit, const Path& root, bool is_tile) {
  DeepAudit deep;
  Report reasons;
  uint64_t texture_bytes = 0;
  const tiles::Tile tile = tiles::open_tile(read_file(audit.file));
  tiles::for_each_leaf(tile, [&](const tiles::Tile& leaf) {
    if (leaf.container != tiles::Container::bare && !tiles::why_untouchable(leaf).empty()) return;
    gltf::Document document = gltf::read(leaf.model, gltf::Location::of_file(audit.file, root));
    const Options options =
        optimizer::options_for(document, leaf.container, is_tile ? tiles::Role::tile : tiles::Role::model, {});
    const optimizer::Lap untimed = [](const char*) {};
    Job job = optimizer::prepare(
        document, options, nullptr,
        is_tile || leaf.container != tiles::Container::bare ? optimizer::Viewer::cesium : optimizer::Viewer::three,
        untimed);
    find_needless_blending(job, deep);
    const optimizer::Plan plan = optimizer::make_plan(job, false, untimed);
    optimizer::add_report(reasons, {.reasons = plan.reasons});
    list_repeats(job, plan, deep);
    measure_shells(job, deep);
    texture_bytes += texture_memory(job);
  });
  deep.reasons = std::move(reasons.reasons);
  for (const DrawReason& reason : deep.reasons) deep.reachable_draws += reason.draws;
  audit.texture_bytes = texture_bytes;
  audit.deep = std::move(deep);
}

}  // namespace muster::census
