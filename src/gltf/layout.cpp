#include "gltf/layout.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "gltf/foreign.hpp"
#include "gltf/meshopt.hpp"

namespace muster::gltf {
namespace {

constexpr int kVertexTarget = 34962;
constexpr int kIndexTarget = 34963;

// Loaders copy a view at a time, and threads compress one each.
constexpr size_t kSharedViewSize = size_t{4} << 20;

enum class Use : uint8_t { other, vertices, triangles, indices };

/// An accessor as it will be stored.
struct Stored {
  Accessor accessor;
  Stream source;  ///< before any rounding
  Use use = Use::other;
  size_t stride = 0;
  std::optional<int> exponent;
  Ids changed;  ///< the elements that are not zero, if it is stored sparse
  bool is_sparse = false;
  bool is_placed = false;  ///< in a pinned view, where it was

  bool is_octahedral() const { return accessor.is_direction && accessor.stream.format.component == Component::i8; }
};

/// Accessors that lie one after another in a view.
struct Shelf {
  Ids members;
  size_t size = 0;
  std::vector<Bytes> pieces;
  Json packing;
};

Bytes zeros(size_t size) { return Buffer::zeroed(size).share(); }

size_t append_aligned(Layout& layout, std::vector<Bytes> pieces) {
  const size_t offset = layout.size;
  for (const Bytes& piece : pieces) layout.size += piece.size();
  extend(layout.pieces, std::move(pieces));
  if (layout.size % 8 != 0) layout.pieces.push_back(zeros(8 - layout.size % 8));
  layout.size = round_up(layout.size, 8);
  return offset;
}

std::vector<Stored> find_uses(const Document& document) {
  std::vector<Stored> stored(document.accessors.size());
  for (size_t i = 0; i < stored.size(); ++i) {
    const Accessor& accessor = document.accessors[i];
    stored[i].accessor = accessor.fallback ? *accessor.fallback : accessor;
    stored[i].source = stored[i].accessor.stream;
  }
  const Marks frozen = find_frozen(document);
  const auto use_as_vertices = [&](const Attributes& attributes) {
    for (const auto& [name, id] : attributes) {
      Stored& vertices = stored[id];
      vertices.accessor.bounded = name == "POSITION" || (vertices.use == Use::vertices && vertices.accessor.bounded);
      vertices.use = Use::vertices;
    }
  };
  for (const Mesh& mesh : document.meshes) {
    for (const Primitive& primitive : mesh.primitives) {
      use_as_vertices(primitive.attributes);
      std::ranges::for_each(primitive.targets, use_as_vertices);
      if (primitive.indices == kNone) continue;
      Stored& indices = stored[primitive.indices];
      // The triangle codec may turn a triangle's corners, which only a plain list survives.
      const bool is_list = primitive.mode == Mode::triangles && !frozen[Kind::accessor][primitive.indices] &&
                           indices.accessor.stream.count % 3 == 0;
      indices.use = is_list && indices.use != Use::indices ? Use::triangles : Use::indices;
      indices.accessor.bounded = false;
    }
  }
  for (const Json& animation : document.animations) {
    for (const Json& sampler : animation["samplers"].items()) stored[sampler["input"].id()].accessor.bounded = true;
  }
  return stored;
}

void choose_storage(Stored& stored, bool meshopt) {
  const Stream stream = stored.accessor.stream;
  const size_t size = stream.format.size();
  stored.stride = stored.use == Use::vertices ? round_up(size, 4) : size;
  if (stored.accessor.packed || stored.is_placed) return;
  if (stored.accessor.sparse && stored.use < Use::triangles) {
    for (Id i = 0; i < stream.count; ++i) {
      if (std::any_of(stream.at(i), stream.at(i) + size, [](uint8_t byte) { return byte != 0; }))
        stored.changed.push_back(i);
    }
    stored.is_sparse = stored.changed.size() * (size + sizeof(Id)) < size * stream.count;
  }
  if (meshopt && !stored.is_sparse) stored.exponent = filter_exponent(stored.accessor);
  if (stored.exponent && !stored.accessor.has_finer_values)
    stored.accessor = snapped(stored.accessor, *stored.exponent);
}

void add_bounds(const Stream& stream, Json& json) {
  with_type(stream.format.component, [&]<class T>(T) {
    const size_t column_size = stream.format.size() / stream.format.columns;
    for (size_t k = 0; k < size_t{stream.format.width} * stream.format.columns; ++k) {
      const size_t offset = k / stream.format.width * column_size + k % stream.format.width * sizeof(T);
      T low = load<T>(stream.data + offset);
      T high = low;
      for (size_t i = 1; i < stream.count; ++i) {
        const T value = load<T>(stream.at(i) + offset);
        low = value < low ? value : low;
        high = value > high ? value : high;
      }
      if (!std::isfinite(static_cast<double>(low) + static_cast<double>(high))) fail("the data holds NaN or infinity");
      json.edit("min").edit_items().emplace_back(static_cast<double>(low));
      json.edit("max").edit_items().emplace_back(static_cast<double>(high));
    }
  });
}

Json describe(const Accessor& accessor) {
  const Stream& stream = accessor.stream;
  Json json = accessor.rest;
  json.edit("componentType") = static_cast<int>(stream.format.component);
  json.edit("type") = type_of(stream.format);
  if (!json.has("count")) json.edit("count") = stream.count;
  if (stream.format.normalized) json.edit("normalized") = true;
  if (accessor.bounded && stream.count > 0 && !json.has("min")) add_bounds(stream, json);
  return json;
}

Bytes with_stride(const Accessor& accessor, size_t stride) {
  const Stream& stream = accessor.stream;
  const size_t size = stream.format.size();
  if (stream.stride == stride && accessor.bytes.size() >= stride * stream.count) {
    return accessor.bytes.slice(0, stride * stream.count);
  }
  const Buffer buffer = Buffer::zeroed(stride * stream.count);
  for (size_t i = 0; i < stream.count; ++i) std::memcpy(buffer.data() + i * stride, stream.at(i), size);
  return buffer.share();
}

Json add_sparse(Layout& layout, const Stored& stored) {
  const Stream& stream = stored.accessor.stream;
  std::vector<uint8_t> values;
  for (const Id i : stored.changed) values.insert(values.end(), stream.at(i), stream.at(i) + stream.format.size());
  const Id indices = layout.add_view(Bytes::from(stored.changed));
  return Json::object(
      {{"count", stored.changed.size()},
       {"indices", Json::object({{"bufferView", indices}, {"componentType", static_cast<int>(Component::u32)}})},
       {"values", Json::object({{"bufferView", layout.add_view(Bytes::from(std::move(values)))}})}});
}

void fill_shelf(Shelf& shelf, const std::vector<Stored>& stored, const Document& document) {
  const Stored& first = stored[shelf.members.front()];
  for (const Id member : shelf.members) shelf.pieces.push_back(with_stride(stored[member].accessor, first.stride));
  const bool is_index = first.use >= Use::triangles;
  if (document.meshopt.empty() || (is_index ? first.stride == 1 : first.stride % 4 != 0)) return;
  MeshoptSettings settings{first.use == Use::triangles ? MeshoptMode::triangles : MeshoptMode::indices, first.exponent,
                           first.accessor.filter_bits, document.is_for_download};
  if (!is_index)
    settings.mode = first.is_octahedral() ? MeshoptMode::directions
                    : settings.bits > 0   ? MeshoptMode::rotations
                                          : MeshoptMode::attributes;
  if (first.is_octahedral() && settings.bits == 0) settings.bits = 8;
  const Bytes whole = OutputFile{{}, shelf.pieces}.joined();
  shelf.pieces = {encode_meshopt(whole.span(), first.stride, settings, shelf.packing)};
}

void add_shelf(Layout& layout, Shelf& shelf, const Stored& first, const std::string& meshopt) {
  Json view = Json::object({{"buffer", 0}, {"byteOffset", layout.size}, {"byteLength", shelf.size}});
  if (first.use == Use::vertices) view.edit("byteStride") = first.stride;
  if (first.use != Use::other) view.edit("target") = first.use == Use::vertices ? kVertexTarget : kIndexTarget;
  if (!shelf.packing.is_null()) {
    shelf.packing.edit("buffer") = 0;
    shelf.packing.edit("byteOffset") = layout.size;
    shelf.packing.edit("byteLength") = shelf.pieces.front().size();
    view.edit("buffer") = 1;
    view.edit("byteOffset") = layout.unpacked_size;
    edit_extension(view, meshopt) = std::move(shelf.packing);
    layout.unpacked_size += round_up(shelf.size, 8);
  }
  append_aligned(layout, std::move(shelf.pieces));
  layout.views.push_back(std::move(view));
}

/// Assigns each dense accessor its view and offset.
std::vector<Shelf> plan_shelves(const std::vector<Stored>& stored, Layout& layout) {
  const auto shelf_key = [&](Id i) {
    return hash_of(stored[i].use, stored[i].stride, stored[i].exponent.value_or(INT32_MAX), stored[i].is_octahedral(),
                   stored[i].accessor.filter_bits, stored[i].accessor.has_own_view ? i : kNone);
  };
  const Ids dense = ids_where(all_ids(stored.size()), [&](Id i) {
    return !stored[i].accessor.packed && !stored[i].is_placed && !stored[i].is_sparse &&
           stored[i].accessor.stream.count > 0;
  });
  std::vector<Shelf> shelves;
  for (const Ids& kind : group_by(dense, shelf_key)) {
    shelves.emplace_back();
    const std::vector<Ids> aliases = group_by(kind, [&](Id i) {
      const Stream& stream = stored[i].source;
      return hash_of(reinterpret_cast<uintptr_t>(stream.data), stream.count, stream.stride, stream.format.size());
    });
    for (const Ids& same : aliases) {
      const size_t size = stored[same.front()].stride * stored[same.front()].accessor.stream.count;
      if (shelves.back().size > 0 && shelves.back().size + size > kSharedViewSize) shelves.emplace_back();
      Shelf& shelf = shelves.back();
      for (const Id i : same) {
        layout.accessors[i].edit("bufferView") = layout.views.size() + shelves.size() - 1;
        if (shelf.size > 0) layout.accessors[i].edit("byteOffset") = shelf.size;
      }
      shelf.members.push_back(same.front());
      shelf.size += size;
    }
  }
  return shelves;
}

}  // namespace

Id Layout::add_view(const Bytes& bytes, Json rest) {
  rest.edit("buffer") = 0;
  rest.edit("byteOffset") = append_aligned(*this, {bytes.empty() ? zeros(1) : bytes});
  rest.edit("byteLength") = std::max<size_t>(bytes.size(), 1);  // no view may be empty
  return append(views, std::move(rest));
}

std::optional<Layout::Place> Layout::find_pinned(const Bytes& bytes) const {
  const auto after = pinned_views.upper_bound(bytes.data());
  if (bytes.empty() || after == pinned_views.begin()) return std::nullopt;
  const auto& [start, view] = *std::prev(after);
  const size_t offset = reinterpret_cast<uintptr_t>(bytes.data()) - reinterpret_cast<uintptr_t>(start);
  const auto length = static_cast<size_t>(views[view]["byteLength"].integer());
  return offset + bytes.size() <= length ? std::optional(Place{view, offset, bytes.size() == length}) : std::nullopt;
}

Layout lay_out(const Document& document) {
  Layout layout;
  // The views below a pinned one stay too, and their data need not be written twice.
  const Ids& pinned = document.foreign.pinned[Kind::view];
  for (Id view = 0; !pinned.empty() && view <= pinned.back(); ++view)
    layout.pinned_views[document.views[view].bytes.data()] = view;
  for (const View& view : document.views) {
    Json rest = view.rest;
    if (view.stride > 0) rest.edit("byteStride") = view.stride;
    layout.add_view(view.bytes, std::move(rest));
  }

  const bool meshopt = !document.meshopt.empty();
  std::vector<Stored> stored = find_uses(document);
  layout.accessors.resize(stored.size());
  parallel_for(stored.size(), 8, [&](size_t i) {
    const Stream& stream = stored[i].source;
    const std::optional<Layout::Place> place = layout.find_pinned(stored[i].accessor.bytes);
    stored[i].is_placed = place && !stored[i].accessor.packed && !stored[i].accessor.has_own_view &&
                          std::max<size_t>(document.views[place->view].stride, stream.format.size()) == stream.stride;
    choose_storage(stored[i], meshopt);
    layout.accessors[i] = describe(stored[i].accessor);
    if (!place || !stored[i].is_placed) return;
    layout.accessors[i].edit("bufferView") = place->view;
    if (place->offset > 0) layout.accessors[i].edit("byteOffset") = place->offset;
  });
  for (size_t i = 0; i < stored.size(); ++i) {
    if (stored[i].is_sparse && !stored[i].changed.empty())
      layout.accessors[i].edit("sparse") = add_sparse(layout, stored[i]);
  }

  std::vector<Shelf> shelves = plan_shelves(stored, layout);
  parallel_for(shelves.size(), meshopt ? 1 : 16, [&](size_t i) { fill_shelf(shelves[i], stored, document); });
  for (Shelf& shelf : shelves) add_shelf(layout, shelf, stored[shelf.members.front()], document.meshopt);
  return layout;
}

}  // namespace muster::gltf
