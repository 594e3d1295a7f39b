#pragma once

#include "gltf/document.hpp"
#include "gltf/parse.hpp"
#include "gltf/uri.hpp"

namespace muster::gltf {

/// The JSON of a .glb or .gltf alone: no buffer or image is touched, and only the version is checked.
Parsed read_json(const Bytes& file);

/// A whole, checked asset: every accessor is decoded and in range, and every index points at something.
Document read(const Bytes& file, const Location& location);

Document read(const Path& path, const Path& root = {});

}  // namespace muster::gltf
