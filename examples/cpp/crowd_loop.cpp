// The crowd library inside a host's own loop: the host moves the units, and draws the lists its own way.

#include <iostream>
#include <muster/crowd.hpp>

namespace crowd = muster::crowd;

int main() {
  // A game would take this from muster::load_character("knight.baked.glb")->type().
  const std::array types = {crowd::Type{.is_baked = true, .radius = 2, .levels = 3, .errors = {0, 0.03F, 0.1F}}};
  crowd::Pool pool(100'000);
  for (int row = 0; row < 400; ++row) {
    for (int column = -125; column < 125; ++column)
      pool.spawn({.look = {.x = static_cast<float>(column), .z = static_cast<float>(-row)}});
  }
  crowd::Grid grid(pool);
  crowd::Lister lister(pool);

  // At the origin, looking along -z, with a quarter turn of view.
  const std::array<float, 16> view_projection = {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, -1, -1, 0, 0, -0.1F, 0};
  const crowd::View view{.frustum = crowd::frustum_of(view_projection)};
  crowd::Lists lists;
  for (int frame = 0; frame < 60; ++frame) {
    for (size_t slot = 0; slot < pool.high_water(); ++slot) {
      pool.z[slot] += 0.025F;
      pool.playback[slot].phase += 1000;
    }
    grid.rebuild();
    if (frame == 30) {
      grid.in_radius(0, -50, 5, [&](const crowd::Neighbour& unit) { return pool.despawn(pool.handle_of(unit.slot)); });
    }
    lists = lister.build(view, types);
  }
  // An engine copies each list into a vertex buffer, and makes it one instanced draw.
  for (const crowd::List& list : lists.lists)
    std::cout << "level " << int{list.level} << ": " << list.instances.size() << " instances\n";
  std::cout << lists.instances << " of " << pool.size() << " units in " << lists.lists.size() << " draws\n";
}
