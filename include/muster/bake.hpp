#pragma once

// Turns an animated character into frames and LODs that can be instanced. See docs/bake.md.

#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "muster/character.hpp"
#include "muster/error.hpp"

namespace muster {

struct BakeOptions {
  /// Names or indices; empty takes every clip.
  std::vector<std::string> clips;
  /// 0 suits the rate to each clip: from its own, or 30, up to 120 where it turns fast, and down to 8 to fit the
  /// limits.
  double fps = 0;

  struct Moment {
    std::string clip;
    double seconds = 0;
  };
  /// If set, the result is a plain static model in this pose.
  std::optional<Moment> pose;

  /// The most memory that the frames may take.
  uint64_t max_bytes = uint64_t{256} << 20;
  /// URIs may reach anywhere under this folder; by default, only under the model's own.
  std::filesystem::path root;
  /// 0 uses every core.
  unsigned threads = 0;
};

/// Bakes a step at a time, so that a game can spread the work over frames.
class Baker {
 public:
  /// Takes the bytes of a .glb or .gltf, and keeps a copy. Throws Error, as `advance` may.
  Baker(std::span<const uint8_t> model, const BakeOptions& options = {});
  Baker(const std::filesystem::path& model, const BakeOptions& options = {});
  Baker(Baker&&) noexcept;
  Baker& operator=(Baker&&) noexcept;
  ~Baker();

  /// Takes steps until the budget is spent, and at least one. Returns whether the bake is done.
  bool advance(double budget_milliseconds);

  /// Finishes whatever is left.
  const Character& character();
  void write(const std::filesystem::path& output);
  /// Hands the character over without a copy.
  Character take() &&;

  struct State;

 private:
  std::unique_ptr<State> state_;
};

/// Bakes a file into a .glb or .gltf. Throws Error, and then leaves `output` as it was.
Character bake(const std::filesystem::path& input, const std::filesystem::path& output,
               const BakeOptions& options = {});

/// Nothing if the file is a model that `bake` did not write. Throws Error if it cannot be read.
std::optional<Character> load_character(const std::filesystem::path& baked);

}  // namespace muster
