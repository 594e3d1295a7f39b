#include "optimizer/plan/large_parts.hpp"

#include "optimizer/cost.hpp"
#include "optimizer/plan/batch_key.hpp"

namespace muster::optimizer {
namespace {

/// Of parts with one batch key.
void keep_colours(PlannedParts& planned, const Ids& alike) {
  // A page of textures can hold the colours of plain parts, and colours that are there already cost no more.
  const auto needs_no_attribute = [&](Id part) {
    return planned.surface(part).texture_sets != PerSet<TextureSetId>() ||
           planned.input.document.stream(planned.input.primitive(part), "COLOR_0");
  };
  if (std::ranges::any_of(alike, needs_no_attribute)) return;
  const std::vector<Ids> colours =
      group_by(alike, [&](Id part) { return hash_factor(planned.surface(part).factors[kBaseColour]); });
  for (const Ids& parts : colours.size() > 1 ? colours : std::vector<Ids>()) {
    double bytes = 0;
    for (const Id part : parts) bytes += planned.filler_bytes(part, cost::kColourBytes);
    const double draws = static_cast<double>(planned.cells(parts).size());
    if (bytes <= planned.prices.draw_bytes * draws ||
        std::ranges::any_of(parts, [&](Id part) { return planned[part].is_stacked; }))
      continue;
    for (const Id part : parts) {
      planned[part].keeps_colour = true;
      planned[part].asking_price += planned.filler_bytes(part, cost::kColourBytes);
    }
  }
}

}  // namespace

Ids set_large_parts_apart(PlannedParts& planned, const Ids& parts) {
  Ids rest;
  for (const Ids& alike : group_by(parts, [&](Id part) { return BatchKey(planned, part).hash(); })) {
    Ids small;
    for (const Id id : alike) {
      const double bytes = planned.input.options.ids ? planned.filler_bytes(id, cost::kIdBytes) : 0;
      if (alike.size() == 1 || bytes <= planned.prices.draw_bytes || planned[id].is_stacked ||
          planned.space(id).rigid_skin != kNone) {
        small.push_back(id);
        continue;
      }
      planned[id].refusal = Reason::merge_size;
      planned[id].asking_price = bytes;
    }
    keep_colours(planned, small);
    extend(rest, std::move(small));
  }
  std::ranges::sort(rest);
  return rest;
}

}  // namespace muster::optimizer
