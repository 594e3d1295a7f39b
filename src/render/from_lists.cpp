// The CPU path: a Lister's lists become the entries, commands and markers that the GPU would have made.

#include "base/parallel.hpp"
#include "render/viewport.hpp"

namespace muster::render {
namespace {

using crowd::Instance;

size_t count_instances(const crowd::Lists& lists) {
  size_t count = 0;
  for (const crowd::List& list : lists.lists) count += list.instances.size() + list.leaving.size();
  return count;
}

class ListUpload {
 public:
  ListUpload(Viewport::State& state, size_t instances)
      : state_(state), gpu_(state.shared.gpu), staged_(gpu_.stage(instances * sizeof(Instance))) {}

  void add_meshes(const crowd::Lists& lists, bool is_shadow) {
    for (const crowd::List& list : lists.lists) {
      if (is_shadow && (state_.shared.types.type_params[list.type].flags & kCastsShadow) == 0) continue;
      add(list, list.instances, is_shadow, false);
      if (!is_shadow) add(list, list.leaving, false, true);
    }
  }

  void finish(VkCommandBuffer commands, const crowd::Lists& lists) {
    const VkBufferCopy instances{staged_.offset, 0, count_ * sizeof(Instance)};
    if (count_ > 0) vkCmdCopyBuffer(commands, staged_.buffer, state_.entries.get(), 1, &instances);
    Counters counters{.meshes = static_cast<uint>(lists.instances)};
    for (size_t list = 0; list < kCommandLists; ++list) {
      counters.commands[list] = static_cast<uint>(commands_[list].size());
      gpu_.upload(commands, state_.draw_commands, gpu::bytes_of(commands_[list]),
                  list * state_.culling.command_room * sizeof(DrawCommand));
    }
    counters.rings = add_markers(commands, 0, lists.rings.size(), [&](size_t i) {
      return Marker{std::bit_cast<vec3>(lists.rings[i].centre), std::bit_cast<uint>(lists.rings[i].radius)};
    });
    counters.bars = add_markers(commands, state_.culling.marker_room, lists.bars.size(), [&](size_t i) {
      const crowd::BarMark mark = i < lists.bar_marks.size() ? lists.bar_marks[i] : crowd::BarMark();
      const auto fill = static_cast<uint>(std::lround(clamp(lists.bars[i].health, 0.0F, 1.0F) * 255));
      return Marker{std::bit_cast<vec3>(lists.bars[i].top), bar_value(fill, mark.rank, mark.is_shield)};
    });
    gpu_.upload(commands, state_.counters, gpu::bytes_of(std::span(&counters, 1)));
  }

 private:
  void add(const crowd::List& list, std::span<const Instance> instances, bool is_shadow, bool is_leaving) {
    if (instances.empty()) return;
    parallel_ranges(instances.size(), 1 << 14, [&](size_t begin, size_t end) {
      std::memcpy(staged_.data + (count_ + begin) * sizeof(Instance), &instances[begin],
                  (end - begin) * sizeof(Instance));
    });
    const TypeStore& types = state_.shared.types;
    const TypeParams& params = types.type_params[list.type];
    const bool is_outlined = !is_shadow && (params.flags & kIsOutlined) != 0 && state_.frame.outline_pixels > 0;
    for (uint part = params.first_part; part < params.first_part + params.parts; ++part) {
      DrawCommand command = command_for(types.parts[part], part, list.level, static_cast<uint>(count_),
                                        static_cast<uint>(instances.size()), is_outlined);
      command.is_leaving = is_leaving ? 1 : 0;
      commands_[command_list(is_shadow, (types.parts[part].flags & kIsTwoSided) != 0)].push_back(command);
    }
    count_ += instances.size();
  }

  /// Returns their draw.
  template <class Make>
  uvec4 add_markers(VkCommandBuffer commands, uint first, size_t count, const Make& make) {
    std::vector<Marker> markers(std::min<size_t>(count, state_.culling.marker_room));
    for (size_t i = 0; i < markers.size(); ++i) markers[i] = make(i);
    gpu_.upload(commands, state_.markers, gpu::bytes_of(markers), first * sizeof(Marker));
    return {6 * markers.size(), 1, 6 * first, 0};
  }

  Viewport::State& state_;
  gpu::Gpu& gpu_;
  gpu::Staged staged_;
  size_t count_ = 0;
  std::array<std::vector<DrawCommand>, kCommandLists> commands_;
};

}  // namespace

void Viewport::upload(VkCommandBuffer commands, const Frame& frame, const crowd::Lists& lists,
                      const crowd::Lists& shadow_lists) {
  State& state = *state_;
  state.is_from_lists = true;
  state.blocks = 0;
  state.refused.assign(lists.refused.begin(), lists.refused.end());
  const size_t instances = count_instances(lists) + count_instances(shadow_lists);
  state.begin(commands, frame, instances * sizeof(Instance) / sizeof(uint),
              std::max(lists.rings.size(), lists.bars.size()));
  ListUpload upload(state, instances);
  upload.add_meshes(lists, false);
  upload.add_meshes(shadow_lists, true);
  upload.finish(commands, lists);
  state.report(commands);
}

}  // namespace muster::render
