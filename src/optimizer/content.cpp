#include "optimizer/content.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "gltf/extensions.hpp"
#include "gltf/read.hpp"
#include "optimizer/cost.hpp"
#include "optimizer/footprint.hpp"
#include "optimizer/metadata/batch_table.hpp"
#include "optimizer/options.hpp"
#include "optimizer/pipeline.hpp"
#include "optimizer/report_sum.hpp"
#include "scene/census.hpp"
#include "scene/reasons.hpp"
#include "verifier/tile_compare.hpp"

namespace muster::optimizer {
namespace {

using gltf::Document;
using tiles::Container;
using tiles::Role;
using tiles::Tile;

// Under this share of the usual spending, a file is not tried again.
constexpr double kLeastThrift = 0.02;

gltf::Location location_of(const Source& source, const Options& options) {
  if (source.folder == nullptr) return {options.root, options.root};
  return {source.folder->path() / Path(source.path).parent_path(), source.folder->root()};
}

bool has_custom_shaders(const Document& document) {
  return std::ranges::any_of(document.root["extensionsUsed"].items(), [](const Json& name) {
    return name == Json("KHR_techniques_webgl") || name == Json("KHR_technique_webgl") ||
           name == Json("KHR_materials_common");
  });
}

/// How many primitives, or their nodes, have feature ids: none, some or all.
std::pair<bool, bool> some_and_all_have_ids(const Document& document) {
  bool some = std::ranges::any_of(document.nodes, [](const gltf::Node& node) {
    return !gltf::extension(node.rest, gltf::kInstanceFeatures).is_null();
  });
  bool all = !some;
  for (const gltf::Mesh& mesh : document.meshes) {
    for (const gltf::Primitive& primitive : mesh.primitives) {
      const bool has_ids = !gltf::extension(primitive.rest, gltf::kMeshFeatures).is_null();
      some = some || has_ids;
      all = all && has_ids;
    }
  }
  return {some, all};
}

std::string uri_of(const Source& source, const std::string& tree_path) {
  return gltf::encode_uri(Path(tree_path).lexically_relative(Path(source.path).parent_path()).generic_string());
}

/// Images and side files inside the tree stay where they are, so that the models that name one still share it.
void keep_files_external(const Source& source, Document& document) {
  for (gltf::SideFile& file : document.side_files) {
    try {
      file.is_copied = !source.folder->follow(source.path, file.uri).empty();
    } catch (const Error&) {
      continue;  // reached through --root, so it goes beside the model
    }
  }
  for (gltf::Image& image : document.images) {
    if (image.uri.empty()) continue;
    try {
      image.tree_path = source.folder->follow(source.path, image.uri);
    } catch (const Error&) {
      continue;  // reached through --root, so it is embedded
    }
    image.uri = uri_of(source, image.tree_path);
  }
}

/// Replaces the leaf's model. Returns why not, if it is better left as it is.
std::string_view optimize_leaf(const Source& source, const Path& output, const Options& chosen, Stopwatch& clock,
                               Tile& leaf, Content& content, double thrift = 1) {
  const bool is_tile = leaf.container != Container::bare || source.role != Role::model;
  if (const std::string_view reason = tiles::why_untouchable(leaf); is_tile && !reason.empty()) return reason;
  Document document = gltf::read(leaf.model, location_of(source, chosen));
  extend(content.sources, document.source_files);
  Report report;
  const bool is_text = leaf.container == Container::bare && extension_of(output) == ".gltf";
  // We write one buffer, so a file whose extensions count on its own can only be copied.
  if (document.foreign.names_buffers && leaf.container == Container::bare &&
      is_text == as_text(leaf.model.span()).starts_with("glTF") && !output.empty()) {
    throw Error("an extension that muster does not know refers to the file's buffers",
                "end the output as the input ends, to have it copied");
  }
  if (source.library != nullptr) keep_files_external(source, document);
  if (document.foreign.names_buffers || (is_tile && has_custom_shaders(document))) {
    report.before = scene::count(document, scene::survey(document));
    report.before.gpu_bytes = Footprint(document).gpu_bytes();
    report.after = report.before;
    report.left = report.before.draws;
    const scene::ReasonText words = scene::describe(scene::Reason::unknown_extension);
    report.reasons.push_back({std::string(words.id), std::string(words.cause), std::string(words.remedy), report.left});
    add_report(content.report, report);
    return document.foreign.names_buffers ? "an extension refers to its buffers" : "custom shaders";
  }

  const bool has_joined = source.properties->join(document, report);
  Tile edited = leaf;
  if (leaf.container == Container::b3dm && chosen.ids && !some_and_all_have_ids(document).first)
    add_batch_table(document, edited);
  const Options options = options_for(document, leaf.container, source.role, chosen);
  const auto claim = [&](const OutputFile& file) { return !source.claim || source.claim(file, content); };
  gltf::Serialized result = run_pipeline(
      document, options, {{output, is_text, claim}, source.library, is_tile ? Viewer::cesium : Viewer::three, thrift},
      clock, report);

  // Sizes under a codec can only be guessed while planning.
  const auto size_before = static_cast<double>(report.before.bytes);
  const double overspent =
      (static_cast<double>(report.after.bytes) - size_before) / (cost::byte_limit(size_before) - size_before);
  if (keeps_byte_limit(options) && overspent > 1 && thrift > kLeastThrift)
    return optimize_leaf(source, output, chosen, clock, leaf, content, thrift * (thrift == 1 ? 0.9 : 0.5) / overspent);

  const bool gains = has_joined || report.after.draws < report.before.draws || report.single_sided > 0 ||
                     options.compression != Compression::keep || options.quantize || recodes_images(options) ||
                     options.simplify || options.simplify_clips;
  // A lone model is written anew if it changes its form, or has files that must be gathered.
  const bool can_be_copied = is_text != as_text(leaf.model.span()).starts_with("glTF") &&
                             (source.library != nullptr || document.source_files.empty());
  if (!gains && (is_tile || (can_be_copied && report.after.bytes > report.before.bytes))) {
    report.after = report.before;
    report.left = report.before.draws;
    report.merged = report.instanced = 0;
    report.new_requirements.clear();
    report.growth.clear();
    add_report(content.report, report);
    return "nothing to gain";
  }
  add_report(content.report, report);
  for (const gltf::Image& image : document.images) {
    if (image.tree_path.empty()) continue;
    if (image.is_recoded) content.shared_images.emplace_back(image.tree_path, image.bytes);
    if (!image.is_recoded) content.copies.push_back(image.uri);
  }
  for (const gltf::SideFile& file : document.side_files) {
    if (file.is_copied) content.copies.push_back(file.uri);
  }
  extend(content.used_extensions, result.used_extensions);
  extend(content.required_extensions, result.required_extensions);
  OutputFile model = std::move(result.files.back());
  result.files.pop_back();
  extend(content.files, std::move(result.files));
  if (leaf.container == Container::bare && !leaf.gzipped) {
    content.files.push_back({output, std::move(model.pieces)});
  } else {
    edited.model = model.joined();
    leaf = std::move(edited);
  }
  return {};
}

void verify_content(const Source& source, const Path& output, const Content& content, const Options& options) {
  const gltf::Location location = location_of(source, options);
  gltf::Location written = location;
  for (const OutputFile& file : content.files)
    written.unwritten[gltf::encode_uri(file.path.lexically_relative(output.parent_path()).generic_string())] =
        file.joined();
  for (const auto& [path, bytes] : content.shared_images) written.unwritten[uri_of(source, path)] = bytes;
  const VerifyOptions rules{.picking = options.ids,
                            .single_side_openness = options.single_side_openness.value_or(0),
                            .engine_names = options.engine_names};
  const Verdict verdict = verifier::compare_files({source.bytes, location}, {content.files.back().joined(), written},
                                                  source.role, rules, {});
  if (verdict.same()) return;
  const Difference& first = verdict.differences.front();
  throw CheckFailure(text("the result differs from the input: {}: {}: {}", first.object, first.kind, first.detail),
                     "it was not written; please report this fault in muster");
}

}  // namespace

Options options_for(const Document& document, Container container, Role role, Options options) {
  if (container == Container::bare && role == Role::model) return options;
  options.engine_names = false;
  // A tile is culled as a whole.
  if (options.cell_size == 0) options.cell_size = std::numeric_limits<double>::max();
  // Clients of 1.0 know batch ids and no instancing inside a model. CesiumJS reads one table for a whole tile, so ours
  // cannot stand in for the tile's own on the primitives that have none.
  const auto [some, all] = some_and_all_have_ids(document);
  if (container != Container::bare || role == Role::instanced_model) options.ids = options.instance = false;
  if (some && !all) options.ids = false;
  if (role == Role::instanced_model || container == Container::i3dm) options.rigid_to_skin = false;
  return options;
}

Content copy_content(const Bytes& bytes, const Path& output, std::string_view reason) {
  Content content{.files = {{output, {bytes}}}};
  if (!reason.empty()) content.report.copied.push_back({std::string(reason), 1});
  return content;
}

Content optimize_content(const Source& source, const Path& output, const Options& options, Stopwatch& clock) {
  Tile tile = tiles::open_tile(source.bytes);
  Content content;
  bool is_changed = false;
  std::string_view reason = "not a model";
  tiles::for_each_leaf(tile, [&](Tile& leaf) {
    const std::string_view why_not = optimize_leaf(source, output, options, clock, leaf, content);
    is_changed = is_changed || why_not.empty();
    if (why_not.empty()) return;
    reason = why_not;
    extend(content.copies, tiles::links_of(leaf));
  });
  const bool is_realigned = !tile.is_regular && reason == "nothing to gain";
  if (!is_changed && !is_realigned) {
    Content copy = copy_content(source.bytes, output, reason);
    content.files = std::move(copy.files);
    content.report.copied = std::move(copy.report.copied);
  } else if (tile.container != Container::bare || tile.gzipped) {
    content.files.push_back({output, {tiles::pack_tile(tile)}});
  }
  if (options.verify && is_changed) {
    verify_content(source, output, content, options);
    content.report.passes.push_back({"verify", clock.lap()});
  }
  return content;
}

}  // namespace muster::optimizer
