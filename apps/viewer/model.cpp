#include "viewer/model.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "crowd/views.hpp"
#include "viewer_shaders.hpp"

namespace muster::viewer {
namespace {

constexpr size_t kShadowPipeline = 6;
constexpr vec4 kHighlight(1, 0.45F, 0.05F, 0.6F);

// An absent attribute reads one of these, with no stride.
constexpr std::array kDefaults = {vec4(0), vec4(1)};

size_t width_of(size_t attribute) { return attribute < 2 ? 3 : attribute < 4 ? 4 : 2; }

struct Deformed {
  vec3 position;
  vec3 normal;
  vec4 tangent;
};

Id default_scene(const gltf::Document& document) {
  if (document.scenes.empty()) fail("there is no scene to show");
  return document.root["scene"].id(0);
}

/// Hues a golden angle apart, so that neighbours differ.
vec4 colour_of_draw(size_t draw) {
  const double hue = 2.39996 * static_cast<double>(draw);
  const dvec3 colour = 0.5 + 0.45 * glm::cos(hue + dvec3(0, -2.094, 2.094));
  return {colour * colour * (1 - 0.13 * static_cast<double>(draw % 5)), 1};
}

}  // namespace

Model::Model(gpu::Gpu& gpu, const render::Host& host, VkCommandBuffer commands, const gltf::Document& document)
    : gpu_(gpu),
      subject_{.document = document, .reading = scene::Reading::decodable},
      contents_(subject_, default_scene(document)),
      scene_layout_(render::SceneSet::make_layout(gpu)) {
  list_draws();
  materials_.upload(gpu, commands);
  upload_shapes(commands);
  make_pipelines(host);
  gpu::barrier(commands, gpu::kTransfer, gpu::kEverything);
}

/// The pieces of a draw are in a row: by copy, then by run.
void Model::list_draws() {
  Numbering sources;
  const std::vector<scene::Piece>& pieces = contents_.pieces;
  for (Id first = 0, end = 0; first < pieces.size(); first = end) {
    const scene::Piece& piece = pieces[first];
    while (end < pieces.size() && pieces[end].node == piece.node && pieces[end].source == piece.source) ++end;
    if (!piece.is_visible) continue;
    const auto [shape, is_new] = sources.add(reinterpret_cast<uintptr_t>(piece.source));
    if (is_new) shapes_.push_back({piece.source, materials_.add(*piece.source->shader)});
    Draw& draw = draws_.emplace_back(shape, first, (end - first) / piece.source->runs.size(), moved_bytes_);
    draw.vertices = draw.transforms + draw.copies * sizeof(mat4);
    moved_bytes_ = draw.vertices + (piece.deforms ? piece.source->positions.count * sizeof(Deformed) : 0);
  }
}

void Model::upload_shapes(VkCommandBuffer commands) {
  const auto streams_of = [](const scene::PrimitiveData& source) {
    std::array<Stream, kAttributes> streams = {source.positions, source.normals, source.tangents, source.colours};
    for (size_t map = 0; map < kMaps; ++map) {
      const scene::Channel& channel = ModelMaterials::channel_of(*source.shader, map);
      if (channel.picture != nullptr) streams[kFirstUv + map] = source.uvs[channel.set];
    }
    return streams;
  };
  size_t size = sizeof(kDefaults);
  for (Shape& shape : shapes_) {
    const auto streams = streams_of(*shape.source);
    for (size_t i = 0; i < kAttributes; ++i) {
      const bool is_repeat = i > kFirstUv && streams[i].data == streams[kFirstUv].data;
      if (streams[i])
        shape.offsets[i] =
            is_repeat ? shape.offsets[kFirstUv] : std::exchange(size, size + 4 * width_of(i) * streams[i].count);
    }
    shape.first_index = size / 4;
    size += 4 * shape.source->count * static_cast<size_t>(shape.source->corner_count);
  }
  still_ = gpu_.buffer(size);
  const gpu::Staged staged = gpu_.stage(size);
  store(staged.data, kDefaults);
  parallel_for(shapes_.size(), 1, [&](size_t index) {
    Shape& shape = shapes_[index];
    const scene::PrimitiveData& source = *shape.source;
    const auto streams = streams_of(source);
    for (size_t i = 0; i < kAttributes; ++i) {
      for (size_t vertex = 0; vertex < streams[i].count; ++vertex) {
        const vec4 value = streams[i].get<4>(vertex);
        std::memcpy(staged.data + shape.offsets[i] + 4 * width_of(i) * vertex, &value, 4 * width_of(i));
      }
    }
    const size_t corners = static_cast<size_t>(source.corner_count);
    for (size_t i = 0; i < source.count; ++i) {
      const scene::Corners own = source.corners(i);
      for (const Id vertex : own) shape.bounds.add(dvec3(source.positions.get<3>(vertex)));
      std::memcpy(staged.data + 4 * (shape.first_index + i * corners), own.data(), 4 * corners);
    }
  });
  const VkBufferCopy all{staged.offset, 0, size};
  vkCmdCopyBuffer(commands, staged.buffer, still_.get(), 1, &all);
}

void Model::make_pipelines(const render::Host& host) {
  std::vector<gpu::VertexBuffer> buffers;
  buffers.reserve(kAttributes + 1);
  constexpr std::array kFormats = {VK_FORMAT_R32G32_SFLOAT, VK_FORMAT_R32G32B32_SFLOAT, VK_FORMAT_R32G32B32A32_SFLOAT};
  for (size_t i = 0; i < kAttributes; ++i) buffers.push_back({{kFormats[width_of(i) - 2]}});
  buffers.push_back({std::vector(4, VK_FORMAT_R32G32B32A32_SFLOAT), true});
  layout_ = std::make_unique<gpu::PipelineLayout>(gpu_, std::vector{scene_layout_.get(), materials_.layout->get()});
  constexpr std::array kTopologies = {VK_PRIMITIVE_TOPOLOGY_POINT_LIST, VK_PRIMITIVE_TOPOLOGY_LINE_LIST,
                                      VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST};
  for (size_t i = 0; i < kShadowPipeline; ++i) {
    pipelines_[i] = layout_->graphics({shaders::model_vert,
                                       shaders::model_frag,
                                       {host.colour_format, host.depth_format},
                                       buffers,
                                       {materials_.texture_count(), 0},
                                       kTopologies[i % 3],
                                       i >= 3});
  }
  pipelines_[kShadowPipeline] = layout_->graphics(
      {shaders::model_vert, {}, {.depth = host.shadow_format}, buffers, {materials_.texture_count(), 1}});
}

const scene::Piece& Model::piece_of(const Draw& draw, size_t copy) const {
  return contents_.pieces[draw.first_piece + copy * shapes_[draw.shape].source->runs.size()];
}

Aabb Model::place(const Draw& draw, const Posed& posed, uint8_t* moved) const {
  const scene::Piece& piece = piece_of(draw, 0);
  const scene::PrimitiveData& source = *piece.source;
  const gltf::Deformer& deformer = source.deformer;
  // A skin leaves its vertices in the scene's space, and a morph in its node's.
  const bool has_skin = deformer.has_skin(contents_.document.nodes[piece.node]);
  Aabb local = piece.deforms ? Aabb() : shapes_[draw.shape].bounds;
  for (Id vertex = 0; piece.deforms && vertex < source.positions.count; ++vertex) {
    const dmat4 skin =
        has_skin ? posed.placement * deformer.matrix(vertex, piece.node, dmat4(1), posed.pose) : dmat4(1);
    const auto morphed = [&](gltf::Deformer::Attribute attribute) {
      return deformer.morphed(attribute, vertex, piece.node, posed.pose);
    };
    Deformed out{transform_point(skin, morphed(gltf::Deformer::kPosition)), vec3(0), vec4(0)};
    if (source.normals) out.normal = glm::normalize(normal_matrix(skin) * morphed(gltf::Deformer::kNormal));
    if (source.tangents)
      out.tangent = {dmat3(skin) * morphed(gltf::Deformer::kTangent), source.tangents.get<4>(vertex).w};
    local.add(dvec3(out.position));
    if (moved != nullptr) store(moved + draw.vertices + vertex * sizeof(Deformed), out);
  }
  Aabb bounds;
  for (size_t copy = 0; copy < draw.copies; ++copy) {
    const dmat4 world =
        has_skin ? dmat4(1) : posed.placement * posed.pose.worlds[piece.node] * piece_of(draw, copy).local;
    bounds.add(transformed(local, world));
    if (moved != nullptr) store(moved + draw.transforms + copy * sizeof(mat4), mat4(world));
  }
  return bounds;
}

Aabb Model::rest_bounds() const {
  const Posed rest{contents_.still};
  Aabb bounds;
  for (const Draw& draw : draws_) bounds.add(place(draw, rest, nullptr));
  return bounds;
}

void Model::pose(VkCommandBuffer commands, Posed& posed) const {
  if (draws_.empty()) return;
  if (posed.moved.size == 0) posed.moved = gpu_.buffer(moved_bytes_);
  const gpu::Staged staged = gpu_.stage(moved_bytes_);
  posed.bounds.resize(draws_.size());
  parallel_for(draws_.size(), 1, [&](size_t i) { posed.bounds[i] = place(draws_[i], posed, staged.data); });
  const VkBufferCopy all{staged.offset, 0, moved_bytes_};
  gpu::barrier(commands, gpu::kEverything, gpu::kTransfer);
  vkCmdCopyBuffer(commands, staged.buffer, posed.moved.get(), 1, &all);
  gpu::barrier(commands, gpu::kTransfer, gpu::kEverything);
}

void Model::bind(VkCommandBuffer commands, const Draw& draw, const Posed& posed, const vec4& marking) const {
  const Shape& shape = shapes_[draw.shape];
  std::array<gpu::BoundVertices, kAttributes + 1> buffers;
  for (size_t i = 0; i < kAttributes; ++i) {
    buffers[i] = {still_.get(), 4 * width_of(i), shape.offsets[i]};
    if (shape.offsets[i] == 0) buffers[i] = {still_.get(), 0, i == kColour ? sizeof(vec4) : 0};
    if (i <= kTangent && piece_of(draw, 0).deforms)
      buffers[i] = {posed.moved.get(), sizeof(Deformed), draw.vertices + i * sizeof(vec3)};
  }
  buffers.back() = {posed.moved.get(), sizeof(mat4), draw.transforms};
  gpu::bind_vertices(commands, buffers);
  layout_->push(commands, ModelDraw{marking, shape.material, shape.source->corner_count == 3 ? 1U : 0U});
}

Model::Counts Model::draw(VkCommandBuffer commands, const render::SceneSet& scene, const render::Camera& camera,
                          const Posed& posed, const Manner& manner) const {
  const mat4 view_projection = render::view_projection_of(camera);
  const crowd::Frustum frustum = crowd::frustum_of(std::bit_cast<render::Matrix>(view_projection));
  // Opaque draws keep their order, and blended ones follow from the farthest.
  std::vector<std::pair<float, Id>> order;
  for (Id i = 0; i < draws_.size(); ++i) {
    const Shape& shape = shapes_[draws_[i].shape];
    const vec3 centre = posed.bounds[i].centre();
    const bool is_blended = materials_.is_blended(shape.material);
    if (manner.is_shadow && (is_blended || shape.source->corner_count < 3)) continue;
    if (crowd::reaches(frustum, std::bit_cast<crowd::Point>(centre),
                       static_cast<float>(glm::length(posed.bounds[i].size()) / 2)))
      order.emplace_back(is_blended ? -(view_projection * vec4(centre, 1)).w : -crowd::kNever, i);
  }
  std::ranges::sort(order);
  layout_->bind(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, {scene.get(), materials_.set.get()});
  vkCmdBindIndexBuffer(commands, still_.get(), 0, VK_INDEX_TYPE_UINT32);

  const gpu::Raster usual = render::raster_of(camera);
  std::optional<std::tuple<size_t, bool, bool>> last_state;
  const auto record = [&](const Draw& draw, const vec4& marking, bool blends, const scene::PrimitiveData::Run& run,
                          uint32_t first_copy, uint32_t copies) {
    const Shape& shape = shapes_[draw.shape];
    const auto corners = static_cast<size_t>(shape.source->corner_count);
    const size_t pipeline = manner.is_shadow ? kShadowPipeline : corners - 1 + (blends ? 3 : 0);
    const bool is_mirrored = mirrors(posed.pose.worlds[piece_of(draw, 0).node]);
    const std::tuple state(pipeline, is_mirrored, shape.source->shader->two_sided);
    if (std::exchange(last_state, state) != state) {
      const bool is_clockwise = (usual.front_face == VK_FRONT_FACE_CLOCKWISE) != is_mirrored;
      gpu::use(commands, pipelines_[pipeline],
               {usual.area, is_clockwise ? VK_FRONT_FACE_CLOCKWISE : VK_FRONT_FACE_COUNTER_CLOCKWISE, usual.depth_test,
                !blends, shape.source->shader->two_sided ? VK_CULL_MODE_NONE : VK_CULL_MODE_BACK_BIT});
    }
    bind(commands, draw, posed, marking);
    vkCmdDrawIndexed(commands, static_cast<uint32_t>(run.count * corners), copies,
                     static_cast<uint32_t>(shape.first_index + run.first * corners), 0, first_copy);
  };
  Counts counts{order.size()};
  for (const auto& [depth, index] : order) {
    const Draw& draw = draws_[index];
    const scene::PrimitiveData& source = *shapes_[draw.shape].source;
    record(draw, manner.colours_by_draw ? colour_of_draw(index) : vec4(0),
           !manner.colours_by_draw && materials_.is_blended(shapes_[draw.shape].material), {0, source.count}, 0,
           draw.copies);
    counts.triangles += source.corner_count == 3 ? source.count * draw.copies : 0;
  }
  for (const Id id : manner.highlighted) {
    const scene::Piece& piece = contents_.pieces[id];
    const Draw& draw = *std::prev(std::ranges::upper_bound(draws_, id, {}, &Draw::first_piece));
    record(draw, kHighlight, true, *piece.run, piece.instance == kNone ? 0 : piece.instance, 1);
  }
  return counts;
}

}  // namespace muster::viewer
