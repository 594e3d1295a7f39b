#include "verifier/shading.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "gltf/extensions.hpp"

namespace muster::verifier {
namespace {

using gltf::AlphaMode;
using gltf::Content;
using gltf::kBaseColour;
using gltf::kSlots;

// What a sample may be off by, of a displayed range of 1.
constexpr float kExactTolerance = 2.5F / 255;
constexpr float kLossyTolerance = 16.0F / 255;
// On average, for normals and other data: about 4 degrees.
constexpr float kDataTolerance = 6.0F / 255;

constexpr float kFewestGuesses = 16;

bool nearly_equal(const Json& a, const Json& b) {
  if (a.is_number() && b.is_number())
    return std::abs(a.number() - b.number()) <= 1e-4 * std::max(1.0, std::abs(a.number()));
  if (a.is_array()) return std::ranges::equal(a.items(), b.items(), nearly_equal);
  if (!a.is_object()) return a == b;
  return a.members().size() == b.members().size() && std::ranges::all_of(a.members(), [&](const Json::Member& member) {
           return nearly_equal(member.second, b[member.first]);
         });
}

/// How much the displayed value varies within `reach` texels of the point.
vec4 contrast(const Shader& shader, size_t slot, const SurfacePoint& point, int reach) {
  const Channel& channel = shader.channels[slot];
  if (!is_sampled(channel)) return vec4(0);
  const dvec2 corner = glm::floor(texel_position(channel, point) + (0.5 - reach));
  Bounds<vec4> range;
  const int step = reach / 13 + 1;
  for (int y = 0; y < 2 * reach; y += step) {
    for (int x = 0; x < 2 * reach; x += step) range.add(fetch(channel, kSlots[slot].content, corner + dvec2(x, y)));
  }
  return glm::abs(display(shader, slot, range.high, point) - display(shader, slot, range.low, point));
}

bool reads_same_texel(const Channel& a, const SurfacePoint& at_a, const Channel& b, const SurfacePoint& at_b,
                      double slide) {
  if (a.picture == nullptr || b.picture == nullptr || a.picture->hash() != b.picture->hash() ||
      a.is_read_as_srgb != b.is_read_as_srgb)
    return false;
  const dvec2 first = dvec2(a.transform * dvec3(at_a.uvs[a.set], 1));
  const dvec2 second = dvec2(b.transform * dvec3(at_b.uvs[b.set], 1));
  const bool is_inside = Rect{dvec2(0), dvec2(1)}.contains(first);
  // The margin is for UVs that were quantized to 12 bits.
  return (a.wrap == b.wrap || is_inside) && a.is_nearest == b.is_nearest &&
         !(largest(glm::abs(first - second)) > (is_sampled(a) ? 1e-5 : 1e-3) * (1 + largest(glm::abs(first))) + slide);
}

/// In texels, and less whole repeats; infinite unless the two images have one size.
double texels_apart(const Channel& a, const SurfacePoint& at_a, const Channel& b, const SurfacePoint& at_b) {
  const auto size_of = [](const Channel& channel) {
    return is_sampled(channel) ? dvec2(channel.picture->info().width, channel.picture->info().height) : dvec2(0);
  };
  if (!is_sampled(a) || size_of(a) != size_of(b)) return std::numeric_limits<double>::infinity();
  const dvec2 offset = texel_position(a, at_a) - texel_position(b, at_b);
  return largest(glm::abs(offset - size_of(a) * glm::round(offset / size_of(a))));
}

/// Puts the second alpha on the scale of the first; between modes, only what is covered counts.
void align_alpha(const Shader& before, float& first, const Shader& after, float& second) {
  if (before.alpha_mode == AlphaMode::mask && after.alpha_mode == AlphaMode::mask && after.cutoff > 0) {
    second *= before.cutoff / after.cutoff;
    return;
  }
  if (before.alpha_mode == AlphaMode::mask) first = first >= before.cutoff ? 1 : 0;
  if (after.alpha_mode == AlphaMode::mask) second = second >= after.cutoff ? 1 : 0;
}

std::string slot_name(size_t slot) {
  return std::string(kSlots[slot].texture.substr(0, kSlots[slot].texture.size() - 7));
}

std::string levels(const vec4& value) {
  return text("({:.0f}, {:.0f}, {:.0f}, {:.0f})", 255 * value.r, 255 * value.g, 255 * value.b, 255 * value.a);
}

std::string compare_slot(size_t slot, const Shader& before, const SurfacePoint& at_before, const Shader& after,
                         const SurfacePoint& at_after, Drift& drift, const TextureRules& rules, const Blur& blur) {
  const Channel& a = before.channels[slot];
  const Channel& b = after.channels[slot];
  const Content content = kSlots[slot].content;
  const double slide = 2 * blur.uvs[a.set] * std::max(glm::length(a.transform[0]), glm::length(a.transform[1]));
  const int slid_texels =
      is_sampled(a) ? static_cast<int>(std::min(
                          std::ceil(slide * std::max(a.picture->info().width, a.picture->info().height)), 256.0))
                    : 0;
  const bool is_same_texel = reads_same_texel(a, at_before, b, at_after, slide);
  const auto is_opaque_data = [](const Channel& channel) { return channel.picture != nullptr && !is_sampled(channel); };
  if (!is_same_texel && (is_opaque_data(a) || is_opaque_data(b)))
    return slot_name(slot) + " reads another image, or another part of it";
  // With the same texel on both sides, no image needs decoding; an off-white one shows every factor.
  const vec4 stand_in(0.9F, 0.9F, 0.9F, 1);
  vec4 first = display(before, slot, is_same_texel ? stand_in : filtered(a, content, at_before), at_before);
  vec4 second = display(after, slot, is_same_texel ? stand_in : filtered(b, content, at_after), at_after);
  if (slot == kBaseColour && is_same_texel && before.alpha_mode != after.alpha_mode) {
    first.a = shade(before, slot, at_before).a;
    second.a = shade(after, slot, at_after).a;
  }
  if (slot == kBaseColour) align_alpha(before, first.a, after, second.a);

  const vec4 error = second - first;
  const bool is_recoded = a.picture == nullptr || b.picture == nullptr || a.picture->hash() != b.picture->hash();
  const bool is_palette =
      a.picture != nullptr && a.picture->index() < rules.palettes.size() && rules.palettes[a.picture->index()];
  const bool is_lossy = is_recoded && !is_palette && b.picture != nullptr && !b.picture->info().lossless;
  const double apart = is_same_texel ? 0 : texels_apart(a, at_before, b, at_after);
  if (is_lossy && content != Content::colour && apart < 0.01 && rules.looseness == 1) {
    drift.data_errors[slot] += glm::abs(error);
    ++drift.data_counts[slot];
  }
  vec4 tolerance = (is_lossy ? rules.looseness * kLossyTolerance : kExactTolerance) * glm::max(first, 1.0F);
  if (slot == kBaseColour) tolerance += blur.colour + (blur.is_set ? kExactTolerance : 0);
  // Where the texture is busy, rounded UVs, enlarged maps and lossy codecs all move a sample further.
  vec4 busy(0);
  const bool is_misplaced = !is_recoded && apart > 1 + slid_texels;
  const bool is_in_place = is_palette && apart < 0.01 && !a.is_nearest && !blur.is_set;
  if (!is_same_texel && !is_misplaced && !is_in_place && largest(glm::abs(error)) > kExactTolerance) {
    // KTX2 fits all of a block of 4 x 4 texels at once.
    const bool has_blocks = is_lossy && b.picture->info().codec == image::Codec::ktx2;
    busy = contrast(before, slot, at_before, (has_blocks ? 5 : 2) + slid_texels);
    // Subsampled chroma spreads an edge in one channel to the others.
    tolerance +=
        is_lossy ? vec4(vec3(largest(vec3(busy))), busy.a) : (a.is_nearest || blur.is_set ? 1.0F : 0.5F) * busy;
  }
  if (is_lossy && largest(busy) < kLossyTolerance) {
    drift.sums[slot] += error;
    ++drift.counts[slot];
    if (slot == kBaseColour && a.picture != nullptr) {
      drift.is_retinted = drift.is_retinted ||
                          glm::distance(vec3(a.factor * at_before.colour), vec3(b.factor * at_after.colour)) > 0.02F;
    }
  }
  // An edge also rings through the rest of its block.
  if (is_lossy && largest(glm::abs(error) - tolerance) > 0)
    tolerance += largest(vec3(contrast(before, slot, at_before, 12))) * vec4(0.125F, 0.125F, 0.125F, 0);
  if (largest(glm::abs(error) - tolerance) <= 0) return {};
  return text("{} was {} and is {}", slot_name(slot), levels(first), levels(second));
}

}  // namespace

std::string compare_settings(const Shader& before, const Shader& after) {
  return nearly_equal(before.rest, after.rest)
             ? ""
             : text("settings were {} and are {}", before.rest.dump(), after.rest.dump());
}

std::string Drift::verdict(const TextureRules& rules) const {
  for (size_t slot = 0; slot < sums.size(); ++slot) {
    const auto count = static_cast<float>(std::max<size_t>(counts[slot], 1));
    const vec4 mean = sums[slot] / count;
    const float bias =
        (slot == kBaseColour && is_retinted ? 0.5F : 2) * kExactTolerance + (rules.looseness - 1) * kDataTolerance;
    if ((!has_guesses || count >= kFewestGuesses) &&
        largest(glm::abs(mean)) >
            bias + rules.looseness * std::max(kLossyTolerance / count, 2 * kExactTolerance / std::sqrt(count))) {
      return text("{} is off by {} on average", slot_name(slot), levels(mean));
    }
    const auto data_count = static_cast<float>(std::max<size_t>(data_counts[slot], 1));
    if (const vec4 error = data_errors[slot] / data_count;
        largest(error) > kDataTolerance + kLossyTolerance / std::sqrt(data_count))
      return text("{} is off by {} on average", slot_name(slot), levels(error));
  }
  return {};
}

std::string compare_samples(const Shader& before, const SurfacePoint& at_before, const Shader& after,
                            const SurfacePoint& at_after, Drift& drift, const TextureRules& rules, const Blur& blur) {
  for (const Id slot : before.slots_in_use) {
    if (std::string detail = compare_slot(slot, before, at_before, after, at_after, drift, rules, blur);
        !detail.empty())
      return detail;
  }
  for (const Id slot : after.slots_in_use) {
    if (std::ranges::count(before.slots_in_use, slot) > 0) continue;
    if (std::string detail = compare_slot(slot, before, at_before, after, at_after, drift, rules, blur);
        !detail.empty())
      return detail;
  }
  return {};
}

}  // namespace muster::verifier
