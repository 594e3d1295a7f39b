#include "optimizer/compress/transcode.hpp"

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "gltf/extensions.hpp"
#include "gltf/slots.hpp"
#include "image/mipmapped.hpp"
#include "optimizer/compress/encodings.hpp"
#include "optimizer/options.hpp"
#include "scene/allowances.hpp"
#include "scene/image_roles.hpp"

namespace muster::optimizer {
namespace {

using image::Codec;
using image::Encoding;
using scene::ImageRole;

// Lossy coding saves next to nothing on an image this small, whatever it is for.
constexpr uint64_t kMostTexelsOfASwatch = 4096;
constexpr int kLongestJpegSide = 65500;
// Each lossy encoding adds its own errors, so one more must bring an image down to this.
constexpr size_t kPercentWorthAnotherLoss = 90;

Codec codec_of(Encoding encoding) {
  if (image::is_ktx2(encoding)) return Codec::ktx2;
  return encoding == Encoding::png ? Codec::png : encoding == Encoding::jpeg ? Codec::jpeg : Codec::webp;
}

int longest_side_of(Codec codec) {
  return codec == Codec::webp ? image::kLongestWebpSide : codec == Codec::jpeg ? kLongestJpegSide : INT32_MAX;
}

/// What is to become of one image.
struct Conversion {
  image::Info info;
  gltf::ImageUse use;
  image::Averaging averaging;
  std::optional<image::Resize> resize;
  Encoding encoding = Encoding::png;
  bool converts = false;

  bool is_data() const { return use.as_data || !use.as_colour; }
  uint64_t texels() const {
    return resize ? image::Info{.width = resize->width, .height = resize->height}.texels() : info.texels();
  }
};

/// Nothing if the image is left as it is.
std::optional<Conversion> plan_conversion(Conversion job, const gltf::Image& source, const Options& options,
                                          int known_quality, bool is_palette) {
  const image::Info& info = job.info = image::probe(source.bytes.span());
  if (!info.plain) return std::nullopt;
  const bool is_small = info.texels() <= kMostTexelsOfASwatch;
  const bool is_swatch =
      options.texture_format == TextureFormat::webp && (info.lossless || options.texture_quality) && is_small;
  job.encoding = encoding_for(options, info, is_palette || is_swatch, job.is_data());
  // KTX2 states one colour space, which one of two such slots would get wrong.
  if (image::is_ktx2(job.encoding) && job.use.is_mixed()) job.encoding = image::encoding_of(info);
  const bool is_ktx2 = image::is_ktx2(job.encoding);
  // A small image is seen magnified, where the blocks of ETC1S show.
  if (is_ktx2 && is_small && info.codec != Codec::ktx2 && options.texture_format == TextureFormat::ktx2)
    job.encoding = Encoding::uastc;
  job.converts = is_ktx2 ? job.encoding != image::encoding_of(info) : codec_of(job.encoding) != info.codec;
  job.resize = source.resize;
  if (is_ktx2 && job.resize)
    job.resize = {image::whole_blocks(job.resize->width), image::whole_blocks(job.resize->height),
                  job.resize->averaging};
  const bool lowers_quality = options.texture_quality && *options.texture_quality < known_quality &&
                              !image::is_lossless(job.encoding) && !is_ktx2;
  const bool fits = std::max(info.width, info.height) <= longest_side_of(codec_of(job.encoding));
  // A palette gains nothing from a format that it was not asked to take.
  const bool is_exempt = is_palette && (asks_for_ktx2(options) ||
                                        (info.codec == Codec::ktx2 && options.texture_format == TextureFormat::keep));
  return job.resize || ((job.converts || lowers_quality) && fits && !is_exempt) ? std::optional(job) : std::nullopt;
}

/// Nothing if the image is better left as it is.
std::optional<Bytes> convert(const Conversion& job, const gltf::Image& source, const Input& input) {
  const Options& options = input.options;
  Texture texture{image::decode(source.bytes.span()), false, job.is_data(), job.averaging};
  // A kept material may be made transparent later.
  const bool drops_alpha = (options.texture_quality || image::is_ktx2(job.encoding)) &&
                           options.keep_materials.empty() && !job.use.reads_alpha &&
                           (job.use.as_colour || job.use.as_data);
  texture.keeps_alpha = job.info.has_alpha && !drops_alpha && texture.pixels.lowest_alpha() < UINT8_MAX;
  if (job.resize) texture.pixels = image::resized(texture.pixels, *job.resize);
  if (job.resize || image::is_ktx2(job.encoding)) return encode_texture(texture, job.encoding, input);
  if (job.encoding == Encoding::jpeg && job.info.codec == Codec::png && texture.keeps_alpha) return std::nullopt;
  std::optional<Bytes> bytes = try_encoding(texture, job.encoding, input);
  if (!bytes && job.info.lossless)
    bytes = image::encode(texture.pixels, image::lossless_kin(job.encoding), texture.keeps_alpha);
  // Every viewer reads PNG and JPEG, so where size is the aim, those can stay.
  const bool may_stay =
      options.texture_quality && (!job.converts || job.info.codec == Codec::png || job.info.codec == Codec::jpeg);
  const size_t worth_it =
      job.info.lossless ? source.bytes.size() : source.bytes.size() * kPercentWorthAnotherLoss / 100;
  return bytes && may_stay && bytes->size() >= worth_it ? std::nullopt : bytes;
}

void replace(gltf::Image& image, const Bytes& bytes, bool is_shared) {
  const std::string ending = text(".{:012x}{}", hash_bytes(bytes.span()) >> 16, image::file_type(bytes.span()).suffix);
  const auto renamed = [&](const std::string& name) {
    return is_shared && !name.empty() ? Path(name).replace_extension(ending).generic_string() : "";
  };
  image = {.bytes = bytes,
           .rest = image.rest,
           .uri = renamed(image.uri),
           .tree_path = renamed(image.tree_path),
           .is_recoded = true,
           .is_palette = image.is_palette};
}

}  // namespace

void transcode_images(gltf::Document& document, const Input& input) {
  std::vector<bool> palettes;
  palettes.reserve(document.images.size());
  for (const gltf::Image& image : document.images) palettes.push_back(image.is_palette);
  const std::vector<ImageRole> roles = scene::find_image_roles(document, palettes);
  const std::vector<gltf::ImageUse> uses = gltf::find_image_uses(document);
  const int known_quality = scene::read_allowances(document).texture_quality.value_or(INT32_MAX);
  const std::vector<Ids> alike = group_by(all_ids(roles.size()), [&](Id id) {
    return hash_of(reinterpret_cast<uintptr_t>(document.images[id].bytes.data()), roles[id]);
  });
  const std::vector<image::Averaging> averagings = scene::find_averagings(document);
  std::vector<std::optional<Conversion>> jobs;
  for (const Ids& copies : alike) {
    const Id id = copies.front();
    const bool is_free =
        roles[id] != ImageRole::unused && roles[id] != ImageRole::untouchable && !document.images[id].is_atlas;
    const std::optional<Conversion>& job =
        jobs.emplace_back(is_free ? plan_conversion({.use = uses[id], .averaging = averagings[id]}, document.images[id],
                                                    input.options, known_quality, roles[id] == ImageRole::palette)
                                  : std::nullopt);
    if (job && image::is_ktx2(job->encoding)) input.progress->expect(job->texels());
  }
  std::vector<uint8_t> is_replaced(roles.size());
  parallel_for(alike.size(), 1, [&](size_t i) {
    const std::optional<Conversion>& job = jobs[i];
    if (!job) return;
    const Id id = alike[i].front();
    const gltf::Image& source = document.images[id];
    const auto recode = [&] { return within("images", id, [&] { return convert(*job, source, input); }); };
    const bool is_shared = !source.tree_path.empty() && input.library->users(source.tree_path) > 1;
    const Hash key = hash_of(job->encoding, uses[id].as_colour, uses[id].as_data, uses[id].reads_alpha,
                             job->averaging.hash(), job->resize.value_or(image::Resize()).hash());
    const std::optional<Bytes> bytes = is_shared ? input.library->recode_once(source.tree_path, key, recode) : recode();
    if (!bytes) return;
    for (const Id member : alike[i]) {
      replace(document.images[member], *bytes, is_shared);
      is_replaced[member] = 1;
    }
  });
  for (Json& texture : document.textures) {
    const Ids images = gltf::images_of(texture);
    if (images.size() == 1 && is_replaced[images.front()] != 0) gltf::set_image(document, texture, images.front());
  }
}

}  // namespace muster::optimizer
