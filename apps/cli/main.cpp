// The program needs no Vulkan: to draw, it hands its command line to a sibling that has the renderer.

#include "base/process.hpp"
#include "command_line.hpp"

int main(int count, char** arguments) {
  const auto hand_over = [&](const auto&...) -> muster::Json {
    muster::become_sibling("muster-stage", arguments);
    throw muster::Error("drawing needs the program muster-stage, which is not beside this one",
                        "build with MUSTER_RENDERER on; battle --no-draw runs without it");
  };
  return muster::cli::run(count, arguments, {hand_over, hand_over});
}
