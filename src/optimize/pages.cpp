#include "optimize/pages.hpp"

#include <algorithm>

namespace muster::optimizer {
namespace {

// Two blocks keep a patch's middle clear of what lossy codecs smear in from its neighbours.
constexpr int kPatchSize = 2 * kBlock;
constexpr size_t kMostTints = 256;

/// The cells that one group needs on one UV set.
struct Request {
  size_t set;
  Page blank;
  std::vector<Cell> cells;
  std::vector<Hash> keys;
  std::vector<Ids> users;
};

struct OpenPage {
  Id page;
  geometry::Skyline skyline;
  Numbering cells;
};

Request make_request(const Job& job, const Group& group, size_t set) {
  Request request{set};
  Profile& profile = request.blank.profile;
  for (size_t slot = 0; slot < kSlots.size(); ++slot) {
    if (group.profile[slot].set == set) profile[slot] = group.profile[slot];
  }
  const bool has_base = profile[kBaseColour].textured;
  request.blank.keeps_alpha = has_base && job.surface(group.parts.front()).alpha_mode != AlphaMode::opaque;

  const std::vector<Ids> by_surface = group_by(group.parts, [&](Id part) { return job.parts[part].surface; });
  const auto plain = std::ranges::count_if(
      by_surface, [&](const Ids& parts) { return job.surface(parts.front()).layers[set] == kNone; });
  // Lossy WebP shifts flat colours by a few levels.
  const bool tints = has_base && profile[kBaseColour].encoding != image::Encoding::lossy_webp &&
                     static_cast<size_t>(plain) <= kMostTints;
  Numbering keys;
  for (const Ids& parts : by_surface) {
    const Surface& surface = job.surface(parts.front());
    const Cell cell{surface.layers[set], job.parts[parts.front()].surface,
                    tints && surface.layers[set] == kNone && surface.folds_base};
    if (cell.layer != kNone) request.blank.aspect = std::max(request.blank.aspect, job.layers[cell.layer].aspect);
    Hash key = hash_of(cell.layer, cell.tinted ? hash_factor(vec4(vec3(surface.factors[kBaseColour]), 1)) : 0);
    for (size_t slot = kBaseColour + 1; slot < kSlots.size(); ++slot) {
      if (profile[slot].set != kNoSet) key = mix(key, hash_factor(surface.factors[slot]));
    }
    const auto [number, is_new] = keys.add(key);
    if (is_new) {
      request.cells.push_back(cell);
      request.keys.push_back(key);
      request.users.emplace_back();
    }
    extend(request.users[number], parts);
  }
  return request;
}

class Pager {
 public:
  Pager(const Job& job, const Windows& windows) : job_(job), windows_(windows) { plan_.seats.resize(job.parts.size()); }

  void add(const Request& request) {
    const Hash family_key =
        hash_of(hash_profile(request.blank.profile), request.blank.keeps_alpha, request.blank.aspect);
    const auto [family, is_new] = families_.add(family_key);
    if (is_new) open_.push_back(start_page(request));
    OpenPage& open = open_[family];
    const auto turn_page = [&] {
      close(open);
      open = start_page(request);
    };
    Ids waiting = all_ids(request.cells.size());
    if (!is_new && !fits(request, open, waiting)) turn_page();
    for (waiting = seat(request, open, waiting); !waiting.empty(); waiting = seat(request, open, waiting)) turn_page();
  }

  PagePlan finish() {
    for (const OpenPage& open : open_) close(open);
    // A page of one cell would only copy what its parts already have.
    for (Seat& seat : plan_.seats) {
      for (Id& page : seat.page) page = page != kNone && plan_.pages[page].cells.empty() ? kNone : page;
    }
    return std::move(plan_);
  }

 private:
  OpenPage start_page(const Request& request) {
    return {append(plan_.pages, request.blank), geometry::Skyline(page_limit(job_, request.blank.aspect)), {}};
  }

  static Ids missing_from(const OpenPage& open, const Request& request, const Ids& wanted) {
    return ids_where(wanted, [&](Id cell) { return open.cells.find(request.keys[cell]) == kNone; });
  }

  std::vector<geometry::PackItem> items_for(const Request& request, const Ids& cells) const {
    std::vector<geometry::PackItem> items;
    for (const Id cell : cells) {
      const Id layer = request.cells[cell].layer;
      items.push_back({layer == kNone ? ivec2(kPatchSize) : windows_.layers[layer].size});
    }
    return items;
  }

  bool fits(const Request& request, const OpenPage& open, const Ids& wanted) const {
    const std::vector<geometry::PackItem> items = items_for(request, missing_from(open, request, wanted));
    return items.empty() || std::ranges::count(geometry::Skyline(open.skyline).place(items), kNone) == 0;
  }

  /// Seats the parts of as many `wanted` cells as fit, and returns the other cells.
  Ids seat(const Request& request, OpenPage& open, const Ids& wanted) {
    Page& page = plan_.pages[open.page];
    const Ids missing = missing_from(open, request, wanted);
    const std::vector<geometry::PackItem> items = items_for(request, missing);
    const Ids numbers = open.skyline.place(items);
    Ids placed = ids_where(all_ids(missing.size()), [&](Id i) { return numbers[i] != kNone; });
    std::ranges::sort(placed, {}, [&](Id i) { return numbers[i]; });
    for (const Id i : placed) {
      open.cells.add(request.keys[missing[i]]);
      page.cells.push_back(request.cells[missing[i]]);
      page.items.push_back(items[i]);
    }
    for (const Id cell : wanted) {
      const Id number = open.cells.find(request.keys[cell]);
      for (size_t i = 0; number != kNone && i < request.users[cell].size(); ++i) {
        plan_.seats[request.users[cell][i]].page[request.set] = open.page;
        plan_.seats[request.users[cell][i]].cell[request.set] = number;
      }
    }
    return missing_from(open, request, missing);
  }

  void close(const OpenPage& open) {
    Page& page = plan_.pages[open.page];
    if (page.cells.size() < 2) {
      page.cells.clear();
      return;
    }
    page.packing = open.skyline.finish(page.size_for(open.skyline.extent()));
    for (size_t slot = 0; slot < kSlots.size(); ++slot) {
      vec4& top = page.factors[slot] = vec4(slot == kBaseColour ? 1 : 0);
      for (const Cell& cell : page.cells) {
        if (slot != kBaseColour) top = glm::max(top, job_.surfaces[cell.surface].factors[slot]);
      }
    }
  }

  const Job& job_;
  const Windows& windows_;
  PagePlan plan_;
  Numbering families_;
  std::vector<OpenPage> open_;  ///< by family
};

}  // namespace

bool Page::has_textures() const { return std::ranges::any_of(profile, &SlotUse::textured); }

ivec2 Page::size_for(ivec2 extent) const {
  dvec2 size = extent;
  if (aspect > 0) size = glm::max(size, dvec2(size.y * aspect, size.x / aspect));
  return ivec2(glm::ceil(size / double{kBlock} - 1e-6)) * kBlock;
}

vec4 Page::share(const Job& job, const Cell& cell, size_t slot) const {
  const vec4& own = job.surfaces[cell.surface].factors[slot];
  if (slot == kBaseColour) return cell.tinted ? vec4(vec3(own), 1) : vec4(1);
  vec4 result(1);
  for (int k = 0; k < 4; ++k) result[k] = factors[slot][k] > 0 ? own[k] / factors[slot][k] : 1;
  return result;
}

PagePlan plan_pages(const Job& job, const std::vector<Group>& groups, const Windows& windows) {
  Pager pager(job, windows);
  for (const Group& group : groups) {
    for (size_t set = 0; set < kUvSets; ++set) {
      if (group.paged[set]) pager.add(make_request(job, group, set));
    }
  }
  return pager.finish();
}

}  // namespace muster::optimizer
