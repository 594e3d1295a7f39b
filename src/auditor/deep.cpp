#include "auditor/deep.hpp"

#include <algorithm>
#include <cmath>

#include "auditor/overlaps.hpp"
#include "base/error.hpp"
#include "base/parallel.hpp"
#include "geometry/shell.hpp"
#include "gltf/read.hpp"
#include "optimizer/content.hpp"
#include "optimizer/cost.hpp"

#include "optimizer/plan/plan.hpp"
#include "optimizer/report_sum.hpp"

namespace muster::auditor {
namespace {

using optimizer::Input;

constexpr size_t kMostListed = 10;
constexpr size_t kMostPairsListed = 100;

void add_name(std::vector<std::string>& names, std::string name) {
  if (names.size() < kMostListed && std::ranges::count(names, name) == 0) names.push_back(std::move(name));
}

std::string name_of(const Input& input, Id part) {
  const std::string_view name = input.name(part);
  return name.empty() ? text("nodes[{}]", input.draw(part).node) : std::string(name);
}

/// Each mesh is welded as a whole, since a solid may be split between materials.
void measure_shells(const Input& input, DeepAudit& deep) {
  const Ids firsts = ids_where(all_ids(input.part_count()), [&](Id part) { return input.draw(part).slot == 0; });
  const std::vector<Ids> meshes =
      group_by(firsts, [&](Id part) { return input.document.nodes[input.draw(part).node].mesh; });
  std::vector<geometry::Shell> shells(meshes.size());
  parallel_for(meshes.size(), 1, [&](size_t i) {
    std::vector<geometry::MeshView> views;
    const Id first = meshes[i].front();
    for (Id part = first; part < input.part_count() && input.draw(part).node == input.draw(first).node; ++part) {
      views.push_back(input.view(part));
    }
    shells[i] = geometry::measure_shell(views);
  });
  for (size_t i = 0; i < shells.size(); ++i) {
    deep.edges += shells[i].edges;
    deep.border_edges += shells[i].border_edges;
    if (shells[i].inside_out) add_name(deep.inside_out, name_of(input, meshes[i].front()));
  }
}

void find_needless_blending(const Input& input, const optimizer::Materials& materials, DeepAudit& deep) {
  for (Id part = 0; part < input.part_count(); ++part) {
    const Id material = input.primitive(part).material;
    const auto blends = [&](Id id) { return gltf::alpha_mode_of(materials.table.body(id)) == gltf::AlphaMode::blend; };
    if (!blends(material) || blends(materials.of_part[part])) continue;
    const std::string& name = input.document.materials[material].name;
    add_name(deep.needless_blending, name.empty() ? text("materials[{}]", material) : name);
  }
}

void list_repeats(const Input& input, const optimizer::Plan& plan, DeepAudit& deep) {
  const Ids parts =
      ids_where(all_ids(input.part_count()), [&](Id part) { return static_cast<bool>(plan.parts.surface_id(part)); });
  const auto key = [&](Id part) {
    return hash_of(plan.repeats[input.draw(part).geometry].shape, plan.parts.surface(part).front);
  };
  for (const Ids& group : group_by(parts, key)) {
    uint64_t copies = 0;
    for (const Id part : group) copies += input.draw(part).copies();
    if (copies > 1)
      deep.repeats.push_back(
          {name_of(input, group.front()), copies,
           optimizer::cost::break_even_copies(plan.parts.layout(group.front()).bytes, plan.parts.prices.draw_bytes)});
  }
  std::ranges::stable_sort(deep.repeats, std::greater(), [](const RepeatGroup& group) {
    return static_cast<double>(group.copies) / static_cast<double>(group.break_even);
  });
  deep.repeats.resize(std::min(deep.repeats.size(), kMostListed));
}

void list_overlaps(const Input& input, DeepAudit& deep) {
  const auto list = [&](const std::vector<std::array<Id, 2>>& pairs, uint64_t& count, std::vector<ObjectPair>& names) {
    count += pairs.size();
    for (size_t i = 0; i < pairs.size() && names.size() < kMostPairsListed; ++i)
      names.push_back({name_of(input, pairs[i][0]), name_of(input, pairs[i][1])});
  };
  const Overlaps overlaps = find_overlaps(input.document, input.survey);
  list(overlaps.duplicates, deep.duplicate_count, deep.duplicates);
  list(overlaps.z_fighting, deep.z_fighting_count, deep.z_fighting);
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
    const bool is_for_cesium = is_tile || leaf.container != tiles::Container::bare;
    const Input input =
        optimizer::prepare(document, options, is_for_cesium ? optimizer::Viewer::cesium : optimizer::Viewer::three);
    const optimizer::Analysis analysis = optimizer::analyze(input);
    find_needless_blending(input, analysis.materials, deep);
    const optimizer::Plan plan = optimizer::choose_plan(analysis);
    optimizer::add_report(reasons, {.reasons = plan.reasons});
    list_repeats(input, plan, deep);
    measure_shells(input, deep);
    list_overlaps(input, deep);
    for (const image::Info& info : input.images) texture_bytes += info.gpu_bytes();
  });
  deep.reasons = std::move(reasons.reasons);
  for (const DrawReason& reason : deep.reasons) deep.reachable_draws += reason.draws;
  audit.texture_bytes = texture_bytes;
  audit.deep = std::move(deep);
}

}  // namespace muster::auditor
