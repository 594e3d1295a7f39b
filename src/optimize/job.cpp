#include "optimize/job.hpp"

#include "base/error.hpp"
#include "geometry/cells.hpp"
#include "optimize/cost.hpp"
#include "optimize/shared_images.hpp"

namespace muster::optimizer {

std::string uv_attribute(size_t set) { return "TEXCOORD_" + std::to_string(set); }

std::vector<bool> batched_parts(const Job& job, const std::vector<Batch>& batches) {
  std::vector<bool> is_batched(job.parts.size());
  for (const Batch& batch : batches) {
    for (const Id part : batch.parts) is_batched[part] = !batch.stays;
  }
  return is_batched;
}

size_t Job::users_of(Id image) const {
  const std::string& path = document.images[image].tree_path;
  return path.empty() ? 1 : shared->users(path);
}

image::Pixels Job::decode(Id image, image::Wanted wanted) const {
  const gltf::Image& source = document.images[image];
  return within("images", image, [&] {
    return source.tree_path.empty() ? image::decode(source.bytes.span(), wanted)
                                    : shared->decode(source.tree_path, source.bytes.span());
  });
}

Stream Job::uvs(Id part, size_t set) const { return document.stream(primitive(part), uv_attribute(set)); }

Hash Job::merge_class_but_sides(Id id) const {
  const Part& part = parts[id];
  const Surface& look = surface(id);
  return hash_of(part.frame.hash(), part.layout, part.tint, part.flipped, look.features, look.alpha_mode);
}

std::vector<Ids> Job::cells(const Ids& members) const {
  if (members.size() == 1 || parts[members.front()].frame.skin != kNone || parts[members.front()].frame.rig != kNone)
    return {members};
  std::vector<geometry::CellItem> items;
  items.reserve(members.size());
  for (const Id part : members) items.push_back({part, parts[part].world_bounds.centre(), parts[part].weight});
  const double widest = cost::kWidestBatchMetres * units_per_metre;
  const double size = options.cell_size > 0 ? options.cell_size : cost::kCellMetres * units_per_metre;
  return geometry::split_into_cells(std::move(items), {size, cost::kDrawTriangles, widest});
}

}  // namespace muster::optimizer
