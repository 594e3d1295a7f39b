#pragma once

#include <gtest/gtest.h>
#include <map>

#include "base/error.hpp"
#include "gltf/extensions.hpp"
#include "muster/optimize.hpp"
#include "muster/verify.hpp"
#include "samples/builder.hpp"

namespace muster {

inline std::ostream& operator<<(std::ostream& out, const Json& json) { return out << json.dump(); }

namespace test {

using image::Encoding;
using samples::at;
using samples::Builder;
using samples::column;
using samples::facade;
using samples::paint;
using samples::panel;
using samples::Random;
using samples::Shape;

inline Json json(std::string_view source) { return Json::parse(source); }

struct Result {
  Bytes glb;
  gltf::Document document;
  Report report;

  uint64_t draws() const { return report.after.draws; }
  uint64_t draws_for(std::string_view reason) const;
  /// The row of the first table that has this name.
  Json row(std::string_view name, Id table = 0) const;
  /// Null if there is none.
  const gltf::Node* node(std::string_view name) const;
  const gltf::Primitive& primitive(size_t mesh = 0) const { return document.meshes.at(mesh).primitives.front(); }
};

/// Optimizes, and expects every promise that holds for any input: the same picture and picks, a reason for every
/// draw, the same bytes on one thread, and nothing for a second run to gain. Keeps the output for the Khronos
/// validator.
Result optimized(const Bytes& input, const Options& options = {});
inline Result optimized(const Builder& builder, const Options& options = {}) {
  return optimized(builder.glb(), options);
}

Verdict compared(const Bytes& before, const Bytes& after, const VerifyOptions& options = {});
std::string describe(const Verdict& verdict);
/// The distinct kinds of difference, in order, with spaces between.
std::string kinds_of(const Verdict& verdict);
/// Those that `verify` finds once a copy of the model has been changed.
std::string kinds_after(const Builder& builder, const std::function<void(Builder&)>& change);

/// Adds `count` nodes named part_N, 3 m apart.
void add_parts(Builder& builder, int count, const std::function<Id(int)>& mesh_of, Id parent = kNone);
/// A mesh with a material of its own colour.
Id painted(Builder& builder, Random& random, const Shape& shape, const Json& more = {});
/// Has no symmetry, so that a wrong turn or mirror shows.
Shape lopsided(int sides);
Shape inside_out(Shape shape);
/// A square of side 1 that faces +y, of `cells` x `cells` quads with UVs, lifted by a function of x and z.
Shape terrain(int cells, const std::function<float(float, float)>& height);
/// Makes a mesh bend between two new joints, across x = 0.5. Returns the second.
Id add_hinge(Builder& builder, Id node, const Shape& shape);

image::Pixels pixels_of(ivec2 size, const samples::Painter& painter);
/// Smooth, and of many hues.
vec4 clouds(int x, int y);
/// One panel with this picture.
Builder poster(Bytes picture, const Json& more = {});

/// An empty folder for the running test.
Path scratch();
void save(const Path& path, const Bytes& bytes);
void save(const Path& path, std::string_view content);
std::string content_of(const Path& path);
/// As a .gltf with its side files, or as a .glb.
void save(const Path& path, const Builder& builder);
void save_tileset(const Path& path, const std::vector<std::string>& uris, const Json& more = {});
/// The content of everything under a folder, by path.
std::map<std::string, std::string> files_in(const Path& folder);

/// The message of the Error that `body` throws; empty if it throws none.
std::string error_of(const std::function<void()>& body);

/// Empty if there is no corpus.
Path corpus();

}  // namespace test
}  // namespace muster

#define EXPECT_CONTAINS(whole, part) EXPECT_PRED_FORMAT2(::testing::IsSubstring, part, whole)
