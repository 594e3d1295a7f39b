#include "optimize/atlas.hpp"

#include <algorithm>

#include "base/parallel.hpp"
#include "optimize/patch.hpp"
#include "optimize/transcode.hpp"

namespace muster::optimizer {
namespace {

using image::Encoding;
using image::Pixels;

// With fewer cells than this, there is no choice of neighbours worth the room.
constexpr size_t kFewestCellsToSortByColour = 48;

struct Patch {
  bool is_flat = true;
  Region waiting;  ///< its texels, while it has no place yet
  uint32_t mean = 0;
};

/// One image of a page, while it is being made.
struct Sheet {
  size_t slot;
  bool is_textured = false;
  std::vector<Patch> patches;  ///< by cell
  Pixels pixels;
};

const Map* map_of(const Job& job, const Cell& cell, size_t slot) {
  if (cell.layer == kNone) return nullptr;
  const std::vector<Map>& maps = job.layers[cell.layer].maps;
  const auto found = std::ranges::find(maps, slot, &Map::slot);
  return found == maps.end() ? nullptr : &*found;
}

bool wants_alpha(const Page& page, size_t slot) {
  return slot == kBaseColour ? page.keeps_alpha : kSlots[slot].reads_alpha;
}

/// Lists the distinct images that a page needs, and fills `sheet_of`.
std::vector<Sheet> list_sheets(const Job& job, const Page& page, PerSlot<Id>& sheet_of) {
  std::vector<Sheet> sheets;
  Numbering recipes;
  sheet_of.fill(kNone);
  for (size_t slot = 0; slot < kSlots.size(); ++slot) {
    if (page.profile[slot].set == kNoSet) continue;
    Sheet sheet{slot};
    bool is_needed = false;
    Hash recipe = hash_of(wants_alpha(page, slot), kSlots[slot].content);
    for (const Cell& cell : page.cells) {
      const Map* map = map_of(job, cell, slot);
      const vec4 share = page.share(job, cell, slot);
      recipe = mix(recipe, hash_factor(share));
      if (map != nullptr) recipe = hash_of(recipe, map->image, map->wrap[0], map->wrap[1], map->filter.magnify);
      sheet.is_textured = sheet.is_textured || map != nullptr;
      is_needed = is_needed || map != nullptr || share != vec4(1);
    }
    if (!is_needed) continue;
    const auto [number, is_new] = recipes.add(recipe);
    if (is_new) sheets.push_back(std::move(sheet));
    sheet_of[slot] = number;
  }
  return sheets;
}

/// An image of flat patches alone needs one texel for each block.
int shrink_of(const Sheet& sheet) { return sheet.is_textured ? 1 : kBlock; }

void start_pixels(const Page& page, Sheet& sheet) {
  sheet.pixels = Pixels(page.packing.size.x / shrink_of(sheet), page.packing.size.y / shrink_of(sheet));
}

Region region_of(const Sheet& sheet, ivec2 at, ivec2 size) {
  return {sheet.pixels, at / shrink_of(sheet), size / shrink_of(sheet)};
}

/// Straight into the sheets that have their pixels already, which spares a copy of the page.
void cut_patches(const Job& job, const Windows& windows, const Page& page, std::span<Sheet> sheets) {
  struct Cut {
    Patch* patch;
    const Sheet* sheet;
    size_t cell;
    const Map* map;
  };
  std::vector<Cut> cuts;
  for (Sheet& sheet : sheets) {
    sheet.patches.resize(page.cells.size());
    for (size_t i = 0; i < page.cells.size(); ++i) {
      const Cell& cell = page.cells[i];
      if (const Map* map = map_of(job, cell, sheet.slot)) {
        cuts.push_back({&sheet.patches[i], &sheet, i, map});
      } else {
        sheet.patches[i].mean = flat_texel(page.share(job, cell, sheet.slot), kSlots[sheet.slot].content);
      }
    }
  }
  const std::vector<Ids> by_image = group_by(all_ids(cuts.size()), [&](Id cut) { return cuts[cut].map->image; });
  parallel_for(by_image.size(), 1, [&](size_t i) {
    const Id image = cuts[by_image[i].front()].map->image;
    const Pixels source = job.decode(image);
    for (const Id id : by_image[i]) {
      const auto& [patch, sheet, index, map] = cuts[id];
      const Cell& cell = page.cells[index];
      const ivec2 size = page.items[index].size;
      if (sheet->pixels.width == 0) patch->waiting = {Pixels(size.x, size.y), ivec2(0), size};
      const Region region =
          sheet->pixels.width == 0 ? patch->waiting : region_of(*sheet, page.packing.places[index], size);
      cut_window(source, *map, job.layers[cell.layer].resolution, windows.layers[cell.layer], region);
      multiply(region, page.share(job, cell, map->slot), kSlots[map->slot].content);
      patch->mean = mean_texel(region);
      patch->is_flat = false;
    }
  });
}

void lay_out_again(const Job& job, bool by_colour, Page& page) {
  const auto repack = [&](bool colours) {
    return geometry::pack(page.items, page_limit(job, page.aspect), colours,
                          [&](ivec2 extent) { return page.size_for(extent); });
  };
  std::optional<geometry::Packing> packing = repack(by_colour);
  if (!packing && by_colour) packing = repack(false);
  if (packing) page.packing = std::move(*packing);
}

/// Past the third mip level, neighbours bleed into each other; between like colours that does not show.
bool sorts_by_colour(const Page& page, const std::vector<Sheet>& sheets) {
  return page.cells.size() >= kFewestCellsToSortByColour && std::ranges::any_of(sheets, &Sheet::is_textured);
}

/// Sheets that are made together: all of a page that is sorted by colour, or else one, whose memory the next reuses.
struct Task {
  Page* page;
  std::span<Sheet> sheets;
  PageImage* images;
  bool by_colour;

  double work() const {
    double texels = 0;
    for (const Sheet& sheet : sheets)
      texels +=
          static_cast<double>(page->packing.size.x) * page->packing.size.y / (shrink_of(sheet) * shrink_of(sheet));
    return texels;
  }
};

void cut_sheets(const Job& job, const Windows& windows, const Task& task) {
  Page& page = *task.page;
  if (!task.by_colour) start_pixels(page, task.sheets.front());
  cut_patches(job, windows, page, task.sheets);
  if (!task.by_colour) return;
  const auto leading = std::ranges::find_if(task.sheets, &Sheet::is_textured);
  for (size_t i = 0; i < page.cells.size(); ++i) {
    const auto [red, green, blue, alpha] = std::bit_cast<std::array<uint8_t, 4>>(leading->patches[i].mean);
    page.items[i].colour = vec3(red, green, blue) / 255.0F;
  }
  lay_out_again(job, true, page);
}

PageImage paint_sheet(const Page& page, Sheet sheet, TextureFormat format) {
  if (sheet.pixels.width == 0) start_pixels(page, sheet);
  const Pixels& pixels = sheet.pixels;
  parallel_for(sheet.patches.size(), 4, [&](size_t i) {
    Patch& patch = sheet.patches[i];
    const Region place = region_of(sheet, page.packing.places[i], page.items[i].size);
    if (patch.is_flat) fill(place, patch.mean);
    paste(std::exchange(patch.waiting, {}), place);
  });
  for (const geometry::Void& room : page.packing.voids)
    fill(region_of(sheet, room.at, room.size), sheet.patches[room.neighbour == kNone ? 0 : room.neighbour].mean);
  const bool keep_alpha = wants_alpha(page, sheet.slot) && pixels.lowest_alpha() < UINT8_MAX;
  Encoding encoding =
      sheet.is_textured ? page.profile[sheet.slot].encoding : encoding_for(format, {.lossless = true}, true, false);
  // A factor above 1 would magnify a codec's errors.
  if (largest(page.factors[sheet.slot]) > 1) encoding = image::lossless_kin(encoding);
  const std::optional<Bytes> bytes = kSlots[sheet.slot].content == gltf::Content::colour
                                         ? image::encode(pixels, encoding, keep_alpha)
                                         : image::encode_data(pixels, encoding, keep_alpha);
  return {bytes ? *bytes : image::encode(pixels, image::lossless_kin(encoding), keep_alpha), pixels.bytes.size() / 4};
}

}  // namespace

double planned_texels(const Job& job, const Page& page) {
  double area = 0;
  for (const geometry::PackItem& item : page.items) area += static_cast<double>(item.size.x) * item.size.y;
  PerSlot<Id> sheet_of{};
  double texels = 0;
  for (const Sheet& sheet : list_sheets(job, page, sheet_of)) texels += area / (shrink_of(sheet) * shrink_of(sheet));
  return texels;
}

std::vector<PaintedPage> paint_pages(const Job& job, const Windows& windows, std::vector<Page>& pages) {
  std::vector<PaintedPage> painted(pages.size());
  std::vector<std::vector<Sheet>> sheets(pages.size());
  parallel_for(pages.size(), 1, [&](size_t i) {
    sheets[i] = list_sheets(job, pages[i], painted[i].image_of);
    painted[i].images.resize(sheets[i].size());
    if (!pages[i].cells.empty() && !sorts_by_colour(pages[i], sheets[i])) lay_out_again(job, false, pages[i]);
  });
  std::vector<Task> tasks;
  for (size_t i = 0; i < pages.size(); ++i) {
    const bool by_colour = sorts_by_colour(pages[i], sheets[i]);
    const size_t together = by_colour ? sheets[i].size() : 1;
    for (size_t k = 0; k < sheets[i].size(); k += together)
      tasks.push_back({&pages[i], std::span(sheets[i]).subspan(k, together), &painted[i].images[k], by_colour});
  }
  // A lossy image is encoded on one thread, so the largest goes first, and all threads help to cut it.
  std::ranges::stable_sort(tasks, std::greater(), &Task::work);
  if (!tasks.empty()) cut_sheets(job, windows, tasks.front());
  parallel_queue(tasks.size(), [&](size_t i) {
    const Task& task = tasks[i];
    if (i > 0) cut_sheets(job, windows, task);
    parallel_for(task.sheets.size(), 1, [&](size_t k) {
      task.images[k] = paint_sheet(*task.page, std::move(task.sheets[k]), job.options.texture_format);
    });
  });
  return painted;
}

}  // namespace muster::optimizer
