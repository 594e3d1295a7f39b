#include "scene/reasons.hpp"

namespace muster::scene {

ReasonText describe(Reason reason) {
  switch (reason) {
    case Reason::none:
    case Reason::first: break;
    case Reason::scene: return {"scene", "in another scene", "remove the scenes that you do not show"};
    case Reason::moves:
      return {"moves", "under a node that moves or hides on its own",
              "give moving parts like materials and even scales, so that they can be one skin"};
    case Reason::skin: return {"skin", "follows another skin", "bind the parts to one skin"};
    case Reason::joints:
      return {"joints", "a skin of moving parts holds at most 64 joints, and no large still ones",
              "move fewer parts on their own"};
    case Reason::primitive_mode:
      return {"primitive-mode", "points, lines and triangles cannot share a draw",
              "remove the points and lines that you do not show"};
    case Reason::blending:
      return {"blending", "blended, and its order against other tints could show",
              "use fewer transparent materials, or MASK"};
    case Reason::alpha_mode:
      return {"cutout", "cutouts are drawn apart from opaque surfaces", "make the material OPAQUE if it has no holes"};
    case Reason::sides:
      return {"two-sided", "two-sided surfaces are drawn apart from one-sided ones",
              "use one setting for all materials"};
    case Reason::material:
      return {"material", "its material differs in more than textures and factors, or is animated",
              "use the same extensions and settings"};
    case Reason::attributes:
      return {"attributes", "it has other vertex attributes", "export the same attributes for every mesh"};
    case Reason::mirrored:
      return {"mirrored", "mirrored with a normal map, a skin or instances",
              "apply the negative scale before exporting"};
    case Reason::volume:
      return {"volume", "its volume material is drawn at another scale", "apply the scale before exporting"};
    case Reason::instanced:
      return {"instanced", "a repeated shape, which costs less instanced than merged", "pass --max-draws to merge it"};
    case Reason::texture_tiles:
      return {"texture-tiles", "texture tiles too often to unroll",
              "pass --cut-triangles, or raise --texture-budget and --page-size"};
    case Reason::texture_size:
      return {"texture-size", "texture is too large to share an atlas page", "raise --page-size"};
    case Reason::texture_budget:
      return {"texture-budget", "an atlas would cost more memory or bytes than the draw", "raise --texture-budget"};
    case Reason::texture_format:
      return {"texture-format", "texture is AVIF, 16-bit, remote, has a fallback or otherwise cannot be atlased",
              "optimize first and compress textures afterwards"};
    case Reason::texture_transform:
      return {"texture-transform", "its texture transforms cannot be baked into one UV set",
              "give all maps of a material one transform"};
    case Reason::texture_slots:
      return {"texture-slots", "its maps, filters or formats would make a shared atlas cost more than the draw",
              "raise --texture-budget, or use the same maps and filters"};
    case Reason::page: return {"page", "its textures fill another atlas page", "raise --page-size"};
    case Reason::cell: return {"cell", "in another cell, so that it can be culled", "raise --cell-size"};
    case Reason::kept: return {"kept", "kept by --keep", "narrow the pattern"};
    case Reason::kept_material:
      return {"kept-material", "its material is kept by --keep-material", "narrow the pattern"};
    case Reason::engine_name:
      return {"engine-name", "a game engine reads it by name, as a collider, navigation mesh or LOD",
              "pass --no-engine-names"};
    case Reason::coincident:
      return {"coincident", "its faces coincide with others, and the order of draws decides which show",
              "move the faces apart, or delete the hidden ones"};
    case Reason::morphs: return {"morphs", "has morph targets", "remove the targets that you do not use"};
    case Reason::variants: return {"variants", "has material variants", "export one variant"};
    case Reason::unknown_extension:
      return {"unknown-extension", "an extension that muster cannot merge is on it, or may point at it",
              "export without that extension"};
    case Reason::own_ids:
      return {"own-ids", "its feature ids or metadata are in a texture, or follow vertex order",
              "store them in a vertex attribute"};
    case Reason::instance_data: return {"instance-data", "already instanced, with data or mirroring per instance", ""};
    case Reason::degenerate:
      return {"degenerate", "empty, scaled to nothing, or missing the UVs that its material reads",
              "delete or repair it"};
    case Reason::stacked_glass:
      return {"stacked-glass", "layered with glass of another tint, so the viewer must sort it", "use one tint"};
    case Reason::copy_size:
      return {"copy-size", "a merged copy would cost more bytes than the draw, and it cannot be instanced",
              "give the copies one material, and no shear"};
    case Reason::merge_size:
      return {"merge-size", "it is so large that ids or colours on its vertices would cost more than the draw",
              "pass --compress, under which they cost little"};
    case Reason::batched:
      return {"batched", "already a batch that muster made", "optimize the source to try other options"};
    case Reason::switched_off:
      return {"switched-off", "the pass that would merge it is switched off", "leave out the --no-... option"};
  }
  return {"first", "a scene needs one draw", ""};
}

}  // namespace muster::scene
