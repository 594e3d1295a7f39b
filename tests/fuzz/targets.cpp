#include "targets.hpp"

#include <array>
#include <random>

#include "auditor/skim.hpp"
#include "baker/format.hpp"
#include "base/error.hpp"
#include "gltf/read.hpp"
#include "image/image.hpp"
#include "muster/optimize.hpp"
#include "tiles/tree.hpp"

namespace muster::fuzz {
namespace {

/// A temporary folder with files for a tileset to name.
class Site {
 public:
  Site() {
    for (const char* name : {"0.glb", "content/0/0/0.glb", "content/1/0/1.glb", "subtrees/0.0.0.subtree"})
      write_files({{path_ / name, {}}});
  }
  Site(const Site&) = delete;
  Site& operator=(const Site&) = delete;
  ~Site() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  void list(const Bytes& tileset) const {
    write_files({{path_ / "tileset.json", {tileset}}});
    tiles::list_tree(path_ / "tileset.json", {});
  }

 private:
  Path path_ = std::filesystem::temp_directory_path() / text("muster-fuzz-{}", std::random_device()());
};

}  // namespace

void model(ByteSpan input) {
  FileAudit audit;
  try {
    auditor::skim_bytes(Bytes::borrow(input), audit);
  } catch (const Error&) {
    audit = {};  // the reader must meet what the skim refuses, too
  }
  const std::array<Options, 4> choices = {{{.verify = true},
                                           {},
                                           {.compression = Compression::meshopt, .quantize = 0.001},
                                           {.compression = Compression::draco, .rigid_to_skin = true}}};
  // A GLB's size is a multiple of 8.
  const size_t choice = input.size() / 8 % (choices.size() + 1);
  if (choice < choices.size()) {
    optimize(input, choices[choice]);
  } else {
    Baker(input, {.max_bytes = 1 << 20}).character().type();
  }
}

void tile(ByteSpan input) {
  const tiles::Tile opened = tiles::open_tile(Bytes::borrow(input));
  tiles::pack_tile(opened);
  tiles::links_of(opened);
  if (opened.container == tiles::Container::bare) {
    static const Site site;
    site.list(Bytes::borrow(input));
  } else {
    model(input);
  }
}

void character(ByteSpan input) {
  const std::optional<Character> loaded = baker::read_character(gltf::read(Bytes::borrow(input), {}));
  if (!loaded) return;
  loaded->type();
  std::vector<uint32_t> frames = {0};
  for (const BakedClip& clip : loaded->clips) frames.push_back(clip.at(UINT16_MAX).next);
  for (const BakedPart& part : loaded->parts) {
    for (size_t level = 0; level < loaded->levels.size(); ++level) {
      for (const uint32_t index : part.indices.at(level)) {
        for (const size_t frame : frames) {
          std::ignore = part.positions.at(frame * part.vertices + index);
          if (!part.normals.empty()) std::ignore = part.normals.at(frame * part.vertices + index);
        }
      }
    }
  }
}

void ktx2(ByteSpan input) {
  // A larger image only takes longer.
  if (image::codec_of(input) != image::Codec::ktx2 || image::probe(input).texels() > 1 << 20) fail("not a small KTX2");
  image::decode(input);
}

}  // namespace muster::fuzz
