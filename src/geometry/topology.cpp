#include "geometry/topology.hpp"

#include <meshoptimizer.h>

#include <algorithm>
#include <cstring>

namespace muster::geometry {
namespace {

Ids as_list(Ids source, Mode mode) {
  const size_t count = source.size();
  Ids list;
  switch (mode) {
    case Mode::points: return source;
    case Mode::lines: source.resize(count / 2 * 2); return source;
    case Mode::triangles: source.resize(count / 3 * 3); return source;
    case Mode::line_loop:
    case Mode::line_strip:
      for (size_t i = 1; i < count; ++i) list.insert(list.end(), {source[i - 1], source[i]});
      if (mode == Mode::line_loop && count > 1) list.insert(list.end(), {source.back(), source.front()});
      break;
    case Mode::triangle_strip:
      for (size_t i = 0; i + 2 < count; ++i)
        list.insert(list.end(), {source[i], source[i + 1 + i % 2], source[i + 2 - i % 2]});
      break;
    case Mode::triangle_fan:
      for (size_t i = 0; i + 2 < count; ++i) list.insert(list.end(), {source[i + 1], source[i + 2], source[0]});
      break;
  }
  return list;
}

// Work follows the index count, not the vertex count: thousands of primitives may share one vertex buffer.
void number_vertices(Topology& topology) {
  Ids& indices = topology.indices;
  Ids& vertices = topology.vertices;
  const auto [low, high] = std::ranges::minmax(indices);
  if (high - low > 8 * indices.size()) {
    vertices = indices;
    std::ranges::sort(vertices);
    vertices.erase(std::unique(vertices.begin(), vertices.end()), vertices.end());
    for (Id& index : indices) index = static_cast<Id>(std::ranges::lower_bound(vertices, index) - vertices.begin());
    return;
  }
  Ids local(size_t{high} - low + 1, kNone);
  for (const Id index : indices) local[index - low] = 0;
  vertices.reserve(std::min(local.size(), indices.size()));
  for (Id i = 0; i < local.size(); ++i) {
    if (local[i] == 0) local[i] = append(vertices, low + i);
  }
  if (low == 0 && vertices.size() == local.size()) return;
  for (Id& index : indices) index = local[index - low];
}

}  // namespace

Topology make_topology(const Stream& indices, size_t vertex_count, Mode mode) {
  Ids source = all_ids(indices ? indices.count : vertex_count);
  for (size_t i = 0; i < indices.count; ++i) source[i] = indices.index(i);
  Topology topology;
  topology.corners = mode == Mode::points ? 1 : mode < Mode::triangles ? 2 : 3;
  topology.indices = as_list(std::move(source), mode);
  if (!topology.indices.empty()) number_vertices(topology);
  return topology;
}

Topology make_topology(std::span<const Id> indices) {
  Topology topology{.indices = {indices.begin(), indices.end()}};
  if (!indices.empty()) number_vertices(topology);
  return topology;
}

Topology welded(const Topology& topology, std::span<const Stream> streams) {
  size_t width = 0;
  for (const Stream& stream : streams) width += stream.format.size();
  const size_t count = topology.vertices.size();
  std::vector<uint8_t> records(width * count);
  size_t offset = 0;
  for (const Stream& stream : streams) {
    const size_t size = stream.format.size();
    for (size_t i = 0; i < count; ++i) std::memcpy(&records[i * width + offset], stream.at(topology.vertices[i]), size);
    offset += size;
  }

  Topology result{topology.corners, {}, topology.indices};
  Numbering numbering(count);
  Ids numbers(count, kNone);
  for (Id& index : result.indices) {
    if (numbers[index] == kNone) {
      const auto [number, is_new] = numbering.add(hash_bytes({&records[index * width], width}));
      if (is_new) result.vertices.push_back(topology.vertices[index]);
      numbers[index] = number;
    }
    index = numbers[index];
  }
  return result;
}

Topology reordered(const Topology& topology) {
  Topology result = topology;
  if (topology.corners != 3) return result;
  const size_t count = topology.vertices.size();
  meshopt_optimizeVertexCache(result.indices.data(), topology.indices.data(), topology.indices.size(), count);
  meshopt_optimizeVertexFetch(result.vertices.data(), result.indices.data(), result.indices.size(),
                              topology.vertices.data(), count, sizeof(Id));
  return result;
}

}  // namespace muster::geometry
