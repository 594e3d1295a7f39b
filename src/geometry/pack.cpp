#include "geometry/pack.hpp"

#include <algorithm>
#include <cmath>

namespace muster::geometry {
namespace {

// How many waiting items are weighed for each gap; this keeps packing linear.
constexpr size_t kCandidates = 400;

double area_of(ivec2 size) { return static_cast<double>(size.x) * size.y; }

float brightness(const PackItem& item) { return item.colour.x + item.colour.y + item.colour.z; }

Packing in_item_order(const Packing& packing, const Ids& numbers) {
  Packing ordered = packing;
  Ids items(numbers.size());
  for (Id item = 0; item < numbers.size(); ++item) {
    ordered.places[item] = packing.places[numbers[item]];
    items[numbers[item]] = item;
  }
  for (Void& room : ordered.voids) room.neighbour = room.neighbour == kNone ? kNone : items[room.neighbour];
  return ordered;
}

}  // namespace

Skyline::Skyline(ivec2 limit) : limit_(limit), ledges_{{0, limit.x, 0, kNone}} {}

Skyline::Gap Skyline::lowest_gap() const {
  const auto first = static_cast<size_t>(std::ranges::min_element(ledges_, {}, &Ledge::y) - ledges_.begin());
  Gap gap{first, first, {ledges_[first].x, ledges_[first].y}, 0};
  for (; gap.end < ledges_.size() && ledges_[gap.end].y == gap.at.y; ++gap.end) gap.width += ledges_[gap.end].width;
  return gap;
}

size_t Skyline::best_match(const Gap& gap, std::span<const PackItem> items, const Ids& waiting) const {
  const Ledge* left = gap.first > 0 ? &ledges_[gap.first - 1] : nullptr;
  const Ledge* right = gap.end < ledges_.size() ? &ledges_[gap.end] : nullptr;
  size_t best = waiting.size();
  float lowest = std::numeric_limits<float>::max();
  for (size_t tried = 0; tried < std::min(waiting.size(), kCandidates); ++tried) {
    const size_t at = waiting.size() - 1 - tried;
    const PackItem& item = items[waiting[at]];
    if (!fits(gap, item.size)) continue;
    const auto clash = [&](const Ledge* ledge) {
      return ledge != nullptr && ledge->item != kNone ? glm::distance(colours_[ledge->item], item.colour) : 0.0F;
    };
    size_t below = gap.first;
    while (ledges_[below].x + ledges_[below].width < gap.at.x + item.size.x / 2) ++below;
    const int spare = gap.width - item.size.x;
    const bool closes_gap = spare < item.size.x / 2;
    const int step = left != nullptr ? std::abs(left->y - gap.at.y - item.size.y) : 0;
    const float waste = static_cast<float>(closes_gap ? spare : 0) / static_cast<float>(item.size.x);
    const float raggedness = std::min(static_cast<float>(step) / static_cast<float>(item.size.y), 0.25F);
    const float score = clash(left) + clash(&ledges_[below]) + (closes_gap ? clash(right) - 0.25F : 0) + 2 * waste +
                        0.4F * raggedness + 0.15F * static_cast<float>(tried) / kCandidates;
    if (score < lowest) {
      lowest = score;
      best = at;
    }
  }
  return best;
}

void Skyline::cover(const Gap& gap, ivec2 size, Id item) {
  const int right = gap.at.x + size.x;
  size_t end = gap.first;
  while (end < gap.end && ledges_[end].x + ledges_[end].width <= right) ++end;
  if (end < gap.end) {
    ledges_[end].width -= right - ledges_[end].x;
    ledges_[end].x = right;
  }
  const auto first =
      ledges_.erase(ledges_.begin() + static_cast<ptrdiff_t>(gap.first), ledges_.begin() + static_cast<ptrdiff_t>(end));
  ledges_.insert(first, {gap.at.x, size.x, gap.at.y + size.y, item});
}

/// Raises a gap that nothing fits to its lower side. False if it spans the whole bin.
bool Skyline::give_up(const Gap& gap) {
  const Ledge* side = gap.first > 0 ? &ledges_[gap.first - 1] : nullptr;
  if (gap.end < ledges_.size() && (side == nullptr || ledges_[gap.end].y < side->y)) side = &ledges_[gap.end];
  if (side == nullptr) return false;
  packing_.voids.push_back({gap.at, {gap.width, side->y - gap.at.y}, side->item});
  cover(gap, packing_.voids.back().size, side->item);
  return true;
}

Ids Skyline::place(std::span<const PackItem> items, bool by_colour) {
  Ids chosen = all_ids(items.size());
  Ids numbers(items.size(), kNone);
  double mean_area = 0;
  for (const Id item : chosen) mean_area += area_of(items[item].size) / static_cast<double>(chosen.size());
  // Outsized items go first whatever their colour, or they would be left to stick out at the top.
  const auto goes_by_size = [&](Id item) { return !by_colour || area_of(items[item].size) > 4 * mean_area; };
  std::ranges::stable_sort(chosen, std::greater(), [&](Id item) {
    const ivec2 size = goes_by_size(item) ? items[item].size : ivec2(0);
    return std::tuple(size.y, size.x, brightness(items[item]));
  });
  std::ranges::reverse(chosen);  // taken from the back

  while (!chosen.empty()) {
    const Gap gap = lowest_gap();
    size_t at = goes_by_size(chosen.back()) ? chosen.size() : best_match(gap, items, chosen);
    for (size_t tried = 0; at == chosen.size() && tried < std::min(chosen.size(), 8 * kCandidates); ++tried) {
      if (fits(gap, items[chosen[chosen.size() - 1 - tried]].size)) at = chosen.size() - 1 - tried;
    }
    if (at == chosen.size()) {
      if (!give_up(gap)) break;
      continue;
    }
    const Id item = chosen[at];
    chosen.erase(chosen.begin() + static_cast<ptrdiff_t>(at));
    numbers[item] = append(packing_.places, gap.at);
    colours_.push_back(items[item].colour);
    packing_.size = glm::max(packing_.size, gap.at + items[item].size);
    cover(gap, items[item].size, numbers[item]);
  }
  return numbers;
}

Packing Skyline::finish(ivec2 size) const {
  Packing packing = packing_;
  packing.size = size;
  for (const Ledge& ledge : ledges_)
    packing.voids.push_back({{ledge.x, ledge.y}, {ledge.width, size.y - ledge.y}, ledge.item});
  packing.voids.push_back({{limit_.x, 0}, {size.x - limit_.x, size.y}, kNone});
  for (Void& room : packing.voids) room.size = glm::min(room.at + room.size, size) - room.at;
  std::erase_if(packing.voids, [](const Void& room) { return smallest(room.size) <= 0; });
  return packing;
}

std::optional<Packing> pack(std::span<const PackItem> items, ivec2 limit, bool by_colour,
                            const std::function<ivec2(ivec2)>& page_for) {
  double area = 0;
  int widest = 0;
  for (const PackItem& item : items) {
    area += area_of(item.size);
    widest = std::max(widest, item.size.x);
  }
  const double ideal = std::sqrt(area * limit.x / limit.y);
  std::vector<int> widths = {static_cast<int>(1.05 * ideal)};
  if (items.size() < 200) {
    for (int i = 0; i < 12; ++i) widths.push_back(static_cast<int>(ideal * (0.75 + 0.1 * i)));
    for (int i = 1; i <= 4; ++i) widths.push_back(i * widest);
  }
  widths.push_back(limit.x);

  std::optional<Packing> best;
  for (const int width : widths) {
    if (best && items.size() >= 200) break;
    Skyline skyline({std::clamp(page_for({std::max(width, widest), 1}).x, 1, limit.x), limit.y});
    const Ids numbers = skyline.place(items, by_colour);
    if (std::ranges::count(numbers, kNone) > 0) continue;
    const ivec2 size = page_for(skyline.extent());
    if (!best || area_of(size) < area_of(best->size)) best = in_item_order(skyline.finish(size), numbers);
  }
  return best;
}

}  // namespace muster::geometry
