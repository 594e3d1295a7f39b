#include "optimizer/atlas/paint.hpp"

#include <algorithm>

#include "base/parallel.hpp"
#include "optimizer/atlas/texels.hpp"
#include "optimizer/compress/encodings.hpp"
#include "scene/image_roles.hpp"

namespace muster::optimizer {
namespace {

using image::Encoding;
using image::Pixels;

// With fewer rectangles than this, there is no choice of neighbours worth the room.
constexpr size_t kFewestRectsToSortByColour = 48;

struct Patch {
  bool is_flat = true;
  Region waiting;  ///< its texels, while it has no place yet
  uint32_t mean = 0;
};

/// One image of a page, while it is being made.
struct Canvas {
  size_t slot;
  bool is_textured = false;
  std::vector<Patch> patches;  ///< by rectangle
  Pixels pixels;
};

const TextureRef* map_of(const PlannedParts& planned, const PageRect& rect, size_t slot) {
  if (!rect.texture_set) return nullptr;
  const std::vector<TextureRef>& maps = planned.texture_set(rect.texture_set).maps;
  const auto found = std::ranges::find(maps, slot, &TextureRef::slot);
  return found == maps.end() ? nullptr : &*found;
}

bool wants_alpha(const Page& page, size_t slot) {
  return slot == kBaseColour ? page.keeps_alpha : kSlots[slot].reads_alpha;
}

/// Lists the distinct images that a page needs, and fills `canvas_of`.
std::vector<Canvas> list_canvases(const PlannedParts& planned, const Page& page, PerSlot<Id>& canvas_of) {
  std::vector<Canvas> canvases;
  Numbering contents;
  canvas_of.fill(kNone);
  for (size_t slot = 0; slot < kSlots.size(); ++slot) {
    if (page.slots[slot].set == kNoSet) continue;
    Canvas canvas{slot};
    bool is_needed = false;
    Hash spec = hash_of(wants_alpha(page, slot), kSlots[slot].content);
    for (const PageRect& rect : page.rects) {
      const TextureRef* map = map_of(planned, rect, slot);
      const vec4 share = page.share(planned, rect, slot);
      spec = mix(spec, hash_factor(share));
      if (map != nullptr) spec = hash_of(spec, map->image, map->wrap[0], map->wrap[1], map->filter.magnify);
      canvas.is_textured = canvas.is_textured || map != nullptr;
      is_needed = is_needed || map != nullptr || share != vec4(1);
    }
    if (!is_needed) continue;
    const auto [number, is_new] = contents.add(spec);
    if (is_new) canvases.push_back(std::move(canvas));
    canvas_of[slot] = number;
  }
  return canvases;
}

/// An image of flat patches alone needs one texel for each block.
int shrink_of(const Canvas& canvas) { return canvas.is_textured ? 1 : kBlock; }

void start_pixels(const Page& page, Canvas& canvas) {
  canvas.pixels = Pixels(page.packing.size.x / shrink_of(canvas), page.packing.size.y / shrink_of(canvas));
}

Region region_of(const Canvas& canvas, ivec2 at, ivec2 size) {
  return {canvas.pixels, at / shrink_of(canvas), size / shrink_of(canvas)};
}

/// Straight into the canvases that have their pixels already, which spares a copy of the page.
void cut_patches(const PlannedParts& planned, const UvRects& uv_rects, const Page& page, std::span<Canvas> canvases) {
  struct Cut {
    Patch* patch;
    const Canvas* canvas;
    size_t rect;
    const TextureRef* map;
  };
  std::vector<Cut> cuts;
  for (Canvas& canvas : canvases) {
    canvas.patches.resize(page.rects.size());
    for (size_t i = 0; i < page.rects.size(); ++i) {
      const PageRect& rect = page.rects[i];
      if (const TextureRef* map = map_of(planned, rect, canvas.slot)) {
        cuts.push_back({&canvas.patches[i], &canvas, i, map});
      } else {
        canvas.patches[i].mean = flat_texel(page.share(planned, rect, canvas.slot), kSlots[canvas.slot].content);
      }
    }
  }
  const std::vector<Ids> by_image = group_by(all_ids(cuts.size()), [&](Id cut) { return cuts[cut].map->image; });
  parallel_for(by_image.size(), 1, [&](size_t i) {
    const Id image = cuts[by_image[i].front()].map->image;
    const Pixels source = planned.input.decode(image);
    for (const Id id : by_image[i]) {
      const auto& [patch, canvas, index, map] = cuts[id];
      const PageRect& rect = page.rects[index];
      const ivec2 size = page.items[index].size;
      if (canvas->pixels.width == 0) patch->waiting = {Pixels(size.x, size.y), ivec2(0), size};
      const Region region =
          canvas->pixels.width == 0 ? patch->waiting : region_of(*canvas, page.packing.places[index], size);
      UvRect uv_rect = uv_rects.texture_sets[rect.texture_set];
      uv_rect.size = size;
      copy_uv_rect(source, *map, planned.texture_set(rect.texture_set).resolution, uv_rect, region);
      multiply(region, page.share(planned, rect, map->slot), kSlots[map->slot].content);
      patch->mean = mean_texel(region);
      patch->is_flat = false;
    }
  });
}

void lay_out_again(const PlannedParts& planned, bool by_colour, Page& page) {
  const auto repack = [&](bool colours) {
    return geometry::pack(page.items, page_limit(planned, page.aspect), colours,
                          [&](ivec2 extent) { return page.size_for(extent); });
  };
  std::optional<geometry::Packing> packing = repack(by_colour);
  if (!packing && by_colour) packing = repack(false);
  if (packing) page.packing = std::move(*packing);
}

/// Past the third mip level, neighbours bleed into each other; between like colours that does not show.
bool sorts_by_colour(const Page& page, const std::vector<Canvas>& canvases) {
  return page.rects.size() >= kFewestRectsToSortByColour && std::ranges::any_of(canvases, &Canvas::is_textured);
}

/// Sheets that are made together: all of a page that is sorted by colour, or else one, whose memory the next reuses.
struct Task {
  Page* page;
  std::span<Canvas> canvases;
  PageImage* images;
  bool by_colour;

  double work() const {
    double texels = 0;
    for (const Canvas& canvas : canvases)
      texels +=
          static_cast<double>(page->packing.size.x) * page->packing.size.y / (shrink_of(canvas) * shrink_of(canvas));
    return texels;
  }
};

void cut_canvases(const PlannedParts& planned, const UvRects& uv_rects, const Task& task) {
  Page& page = *task.page;
  if (!task.by_colour) start_pixels(page, task.canvases.front());
  cut_patches(planned, uv_rects, page, task.canvases);
  if (!task.by_colour) return;
  const auto leading = std::ranges::find_if(task.canvases, &Canvas::is_textured);
  for (size_t i = 0; i < page.rects.size(); ++i) {
    const auto [red, green, blue, alpha] = std::bit_cast<std::array<uint8_t, 4>>(leading->patches[i].mean);
    page.items[i].colour = vec3(red, green, blue) / 255.0F;
  }
  lay_out_again(planned, true, page);
}

Encoding encoding_of(const Page& page, const Canvas& canvas, const Options& options) {
  const Encoding encoding =
      canvas.is_textured ? page.slots[canvas.slot].encoding : encoding_for(options, {.lossless = true}, true, false);
  // A factor above 1 would magnify a codec's errors.
  if (largest(page.factors[canvas.slot]) <= 1) return encoding;
  return image::is_ktx2(encoding) ? Encoding::uastc : image::lossless_kin(encoding);
}

PageImage paint_canvas(const PlannedParts& planned, const Page& page, Canvas canvas) {
  if (canvas.pixels.width == 0) start_pixels(page, canvas);
  const Pixels& pixels = canvas.pixels;
  parallel_for(canvas.patches.size(), 4, [&](size_t i) {
    Patch& patch = canvas.patches[i];
    const Region place = region_of(canvas, page.packing.places[i], page.items[i].size);
    if (patch.is_flat) fill(place, patch.mean);
    paste(std::exchange(patch.waiting, {}), place);
  });
  for (const geometry::Void& room : page.packing.voids)
    fill(region_of(canvas, room.at, room.size), canvas.patches[room.neighbour == kNone ? 0 : room.neighbour].mean);
  const bool keep_alpha = wants_alpha(page, canvas.slot) && pixels.lowest_alpha() < UINT8_MAX;
  const AlphaMode mode = keep_alpha ? AlphaMode::blend : AlphaMode::opaque;
  Texture texture{pixels, keep_alpha, kSlots[canvas.slot].content != gltf::Content::colour,
                  scene::averaging_of(canvas.slot, mode, 0)};
  for (size_t i = 0; i < page.rects.size(); ++i) {
    const Surface& surface = planned.analysis.surfaces.all[page.rects[i].surface];
    const float cutoff = keep_alpha ? surface.cutoff / std::max(surface.factors[kBaseColour].a, 1e-3F) : 0;
    texture.rects.push_back({page.packing.places[i], page.items[i].size,
                             scene::averaging_of(canvas.slot, surface.alpha_mode, cutoff).cutoff});
  }
  return {encode_texture(texture, encoding_of(page, canvas, planned.input.options), planned.input),
          pixels.bytes.size() / 4};
}

}  // namespace

double planned_texels(const PlannedParts& planned, const Page& page) {
  double area = 0;
  for (const geometry::PackItem& item : page.items) area += static_cast<double>(item.size.x) * item.size.y;
  PerSlot<Id> canvas_of{};
  double texels = 0;
  for (const Canvas& canvas : list_canvases(planned, page, canvas_of))
    texels += area / (shrink_of(canvas) * shrink_of(canvas));
  return texels;
}

Spending Atlas::spending() const {
  Spending total;
  for (const PaintedPage& page : pages) {
    for (const PageImage& image : page.images) {
      total.texels += static_cast<double>(image.texels);
      total.bytes += static_cast<double>(image.bytes.size());
    }
  }
  return total;
}

UvMap Atlas::uv_map(const PlannedParts& planned, const AtlasPlan& plan, Id part, size_t set) const {
  const AtlasEntry& entry = plan.pages.entries[part];
  const UvMap& transform = planned.surface(part).transforms[set];
  if (!entry.page[set]) return transform;
  const Page& page = plan.pages.all[entry.page[set]];
  const geometry::Packing& packing = pages[entry.page[set]].packing;
  const dvec2 texel = 1.0 / dvec2(packing.size);
  const dvec2 corner = packing.places[entry.rect[set]];
  const TextureSetId id = page.rects[entry.rect[set]].texture_set;
  if (!id) return UvMap::constant((corner + dvec2(page.items[entry.rect[set]].size) / 2.0) * texel);
  return transform.then(dvec2(1), plan.uv_rects.shifts[part][set])
      .then(planned.texture_set(id).resolution, corner - dvec2(plan.uv_rects.texture_sets[id].origin))
      .then(texel, dvec2(0));
}

Atlas paint_atlas(const PlannedParts& planned, const AtlasPlan& plan) {
  const UvRects& uv_rects = plan.uv_rects;
  std::vector<Page> pages = plan.pages.all;
  std::vector<PaintedPage> painted(pages.size());
  std::vector<std::vector<Canvas>> canvases(pages.size());
  parallel_for(pages.size(), 1, [&](size_t i) {
    canvases[i] = list_canvases(planned, pages[i], painted[i].image_of);
    painted[i].images.resize(canvases[i].size());
    if (!pages[i].rects.empty() && !sorts_by_colour(pages[i], canvases[i])) lay_out_again(planned, false, pages[i]);
  });
  std::vector<Task> tasks;
  for (size_t i = 0; i < pages.size(); ++i) {
    for (const Canvas& canvas : canvases[i]) {
      if (image::is_ktx2(encoding_of(pages[i], canvas, planned.input.options)))
        planned.input.progress->expect(static_cast<size_t>(pages[i].packing.size.x) *
                                       static_cast<size_t>(pages[i].packing.size.y));
    }
    const bool by_colour = sorts_by_colour(pages[i], canvases[i]);
    const size_t together = by_colour ? canvases[i].size() : 1;
    for (size_t k = 0; k < canvases[i].size(); k += together)
      tasks.push_back({&pages[i], std::span(canvases[i]).subspan(k, together), &painted[i].images[k], by_colour});
  }
  // A lossy image is encoded on one thread, so the largest goes first, and all threads help to cut it.
  std::ranges::stable_sort(tasks, std::greater(), &Task::work);
  if (!tasks.empty()) cut_canvases(planned, uv_rects, tasks.front());
  parallel_queue(tasks.size(), [&](size_t i) {
    const Task& task = tasks[i];
    if (i > 0) cut_canvases(planned, uv_rects, task);
    parallel_for(task.canvases.size(), 1,
                 [&](size_t k) { task.images[k] = paint_canvas(planned, *task.page, std::move(task.canvases[k])); });
  });
  Atlas atlas;
  for (size_t i = 0; i < pages.size(); ++i) {
    painted[i].packing = std::move(pages[i].packing);
    atlas.pages.push_back(std::move(painted[i]));
  }
  return atlas;
}

}  // namespace muster::optimizer
